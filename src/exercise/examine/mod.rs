//! Taking the facts about a result while it is whole. Rules read these facts, so they judge a saved record, in
//! which results are redacted and cut, just as they judged the live run.

mod failure;
mod formats;
mod image;
mod shape;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::record::{Examination, Mismatch, Size, SubjectKind, revision};
use crate::schema::{Validator, Violation};
use crate::secrets::Secrets;
use crate::tokens;
use crate::wording::shorten;

/// The first revision with `outputSchema`, `structuredContent` and resource links.
const STRUCTURED_SINCE: &str = "2025-06-18";

/// How many different content types, and types of image, are noted of one result.
const MOST_NAMES: usize = 16;

/// What a result answers.
pub(super) struct Question<'a> {
    pub kind: SubjectKind,
    pub arguments: &'a Value,
    /// The listed tool, or `null`.
    pub tool: &'a Value,
    pub revision: &'a str,
}

pub(super) fn examine(result: &Value, question: &Question, secrets: &Secrets) -> Examination {
    let Question { kind, arguments, tool, revision } = *question;
    let is_error = kind == SubjectKind::Tool && result["isError"] == true;
    let structured = result.get("structuredContent").filter(|_| kind == SubjectKind::Tool);
    let mut examination = Examination {
        is_error,
        bytes: result.to_string().len(),
        text: size(&text_of(result, kind)),
        structured: structured.map(|value| size(&value.to_string())),
        content_types: content_types(result, kind, secrets),
        images: image::measure(blocks(result, kind), secrets),
        malformed: shape::first_fault(result, kind, revision, secrets).err(),
        ..Examination::default()
    };
    if revision::is_stateless(revision) && result.is_object() {
        examination.lacks = shape::lacking_fields(result, kind);
    }
    if kind == SubjectKind::Tool && !is_error {
        let first_text = blocks(result, kind).find_map(|block| block["text"].as_str());
        let failure = first_text.filter(|text| failure::is_reported_by(text, arguments));
        examination.plain_failure = failure.map(|text| excerpt(text.trim(), 200, secrets));
    }
    let promises_structure = tool["outputSchema"].is_object() && revision >= STRUCTURED_SINCE;
    examination.lacks_structured = promises_structure && !is_error && structured.is_none() && result.is_object();
    // Where the revision demands an object, anything else is malformed, and that is all there is to mend.
    let is_well_formed = |value: &&Value| value.is_object() || revision::is_stateless(revision);
    if let Some(value) = structured.filter(|_| promises_structure).filter(is_well_formed) {
        match Validator::new(&tool["outputSchema"]).map(|validator| validator.first_violation(value)) {
            Ok(Some(violation)) if violation.undecided => examination.unchecked = true,
            Ok(Some(violation)) => examination.mismatch = Some(mismatch(violation, value, secrets)),
            Ok(None) => {
                let strict = Validator::asserting(&tool["outputSchema"], formats::ASSERTED).ok();
                let violation = strict.and_then(|strict| strict.first_violation(value)).filter(|it| !it.undecided);
                examination.format_mismatch = violation.map(|violation| mismatch(violation, value, secrets));
            }
            Err(_) => examination.unchecked = true,
        }
    }
    examination
}

/// Redacted first, since a secret that is cut in two is no longer found.
pub(super) fn excerpt(text: &str, limit: usize, secrets: &Secrets) -> String {
    shorten(&secrets.scrub(text), limit).into_owned()
}

fn size(text: &str) -> Size {
    Size { tokens: tokens::count(text), characters: text.chars().count() }
}

/// The content blocks of a tool's result or a prompt, or the contents of a resource.
fn blocks(result: &Value, kind: SubjectKind) -> impl Iterator<Item = &Value> {
    let members = result[shape::list_key(kind)].as_array().into_iter().flatten();
    members.map(move |member| if kind == SubjectKind::Prompt { &member["content"] } else { member })
}

/// The text blocks and the embedded text resources.
pub(super) fn texts(result: &Value, kind: SubjectKind) -> impl Iterator<Item = &str> {
    blocks(result, kind).filter_map(|block| block["text"].as_str().or(block["resource"]["text"].as_str()))
}

pub(super) fn text_of(result: &Value, kind: SubjectKind) -> String {
    texts(result, kind).collect()
}

pub(super) fn content_types(result: &Value, kind: SubjectKind, secrets: &Secrets) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for name in blocks(result, kind).filter_map(|block| block["type"].as_str()) {
        let name = excerpt(name, 40, secrets);
        if counts.len() < MOST_NAMES || counts.contains_key(&name) {
            *counts.entry(name).or_default() += 1;
        }
    }
    counts
}

fn mismatch(violation: Violation, value: &Value, secrets: &Secrets) -> Mismatch {
    // The message quotes the value, which may be long enough to push the cause out of sight.
    let quoted = value.pointer(&violation.instance_pointer).map(Value::to_string).unwrap_or_default();
    let message = match violation.message.strip_prefix(&quoted) {
        Some(cause) => format!("{}{cause}", excerpt(&quoted, 40, secrets)),
        None => violation.message,
    };
    Mismatch {
        pointer: excerpt(&violation.instance_pointer, 200, secrets),
        schema_pointer: violation.schema_pointer,
        message: excerpt(&message, 200, secrets),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::exercise::generate::tests::{any_json, seeded};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_result_without_its_list_is_malformed_whatever_else_it_holds(result in any_json(), schema in any_json()) {
            for kind in [SubjectKind::Tool, SubjectKind::Resource, SubjectKind::Prompt] {
                let tool = json!({ "outputSchema": schema });
                let question = Question { kind, arguments: &schema, tool: &tool, revision: revision::STATELESS };
                let is_malformed = |result| examine(result, &question, &Secrets::default()).malformed.is_some();
                prop_assert!(is_malformed(&result) || result[shape::list_key(kind)].is_array());
                let listed = json!({ shape::list_key(kind): [result], "structuredContent": result });
                prop_assert!(is_malformed(&listed) || result.is_object());
            }
        }
    }
}
