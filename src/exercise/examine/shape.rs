//! Whether a result has the shape that the spoken revision gives it.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde_json::Value;

use super::{STRUCTURED_SINCE, excerpt};
use crate::record::{SubjectKind, revision};
use crate::secrets::Secrets;
use crate::wording::code;

const AUDIO_SINCE: &str = "2025-03-26";

pub(super) fn list_key(kind: SubjectKind) -> &'static str {
    match kind {
        SubjectKind::Resource => "contents",
        SubjectKind::Prompt => "messages",
        _ => "content",
    }
}

/// As lenient as `atob`, with which the TypeScript SDK checks binary data.
pub(super) fn decode_base64(text: &str) -> Option<Vec<u8>> {
    let lenient = GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true);
    let compact: Vec<u8> = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    GeneralPurpose::new(&base64::alphabet::STANDARD, lenient).decode(compact).ok()
}

/// The fields that a stateless server must add to this result and did not.
pub(super) fn lacking_fields(result: &Value, kind: SubjectKind) -> Vec<String> {
    let is_cached = kind == SubjectKind::Resource;
    let faults = [
        ("resultType", result["resultType"] != "complete"),
        ("ttlMs", is_cached && !result["ttlMs"].as_f64().is_some_and(|ttl| ttl >= 0.0)),
        ("cacheScope", is_cached && !matches!(result["cacheScope"].as_str(), Some("public" | "private"))),
    ];
    faults.into_iter().filter(|(_, is_faulty)| *is_faulty).map(|(field, _)| field.to_owned()).collect()
}

/// The error is a clause, such as "`/content/0/text` is missing".
pub(super) fn first_fault(result: &Value, kind: SubjectKind, revision: &str, secrets: &Secrets) -> Result<(), String> {
    let result = Part { value: Some(result), pointer: String::new(), secrets };
    result.must_be(OBJECT)?;
    result.get("_meta").may_be(OBJECT)?;
    for member in result.get(list_key(kind)).members()? {
        member.must_be(OBJECT)?;
        match kind {
            SubjectKind::Resource => check_contents(&member)?,
            SubjectKind::Prompt => {
                member.get("role").must_be(ROLE)?;
                check_block(&member.get("content"), revision)?;
            }
            _ => check_block(&member, revision)?,
        }
    }
    if kind == SubjectKind::Prompt {
        result.get("description").may_be(STRING)?;
    }
    if kind == SubjectKind::Tool {
        result.get("isError").may_be(("a boolean", Value::is_boolean))?;
        if revision >= STRUCTURED_SINCE && !revision::is_stateless(revision) {
            result.get("structuredContent").may_be(OBJECT)?;
        }
    }
    Ok(())
}

fn check_block(block: &Part, revision: &str) -> Result<(), String> {
    block.must_be(OBJECT)?;
    let kind = block.get("type");
    kind.must_be(STRING)?;
    match kind.value.and_then(Value::as_str).unwrap_or_default() {
        "text" => block.get("text").must_be(STRING)?,
        media @ ("image" | "audio") if media == "image" || revision >= AUDIO_SINCE => {
            block.get("data").must_be(BASE64)?;
            block.get("mimeType").must_be(STRING)?;
        }
        "resource" => check_contents(&block.get("resource"))?,
        "resource_link" if revision >= STRUCTURED_SINCE => {
            ["uri", "name"].iter().try_for_each(|key| block.get(key).must_be(STRING))?;
            ["title", "description", "mimeType"].iter().try_for_each(|key| block.get(key).may_be(STRING))?;
        }
        _ => return Err(kind.is_not(&format!("a content type of protocol {revision}"))),
    }
    let annotations = block.get("annotations");
    annotations.may_be(OBJECT)?;
    annotations.get("priority").may_be(PRIORITY)?;
    annotations.get("audience").may_be(ROLES)
}

fn check_contents(contents: &Part) -> Result<(), String> {
    contents.must_be(OBJECT)?;
    contents.get("uri").must_be(STRING)?;
    contents.get("mimeType").may_be(STRING)?;
    let (text, blob) = (contents.get("text"), contents.get("blob"));
    match (text.value, blob.value) {
        (None, None) => Err(format!("{} has neither `text` nor `blob`", code(&contents.pointer))),
        (Some(Value::String(_)), _) | (_, None) => text.must_be(STRING),
        _ => blob.must_be(BASE64),
    }
}

/// A kind of value: its name and its test.
type Kind = (&'static str, fn(&Value) -> bool);

const OBJECT: Kind = ("an object", Value::is_object);
const STRING: Kind = ("a string", Value::is_string);
const BASE64: Kind = ("base64", |value| value.as_str().and_then(decode_base64).is_some());
const ROLE: Kind = ("`user` or `assistant`", |value| matches!(value.as_str(), Some("user" | "assistant")));
const ROLES: Kind = ("a list of roles", |value| value.as_array().is_some_and(|roles| roles.iter().all(ROLE.1)));
const PRIORITY: Kind = ("a number from 0 to 1", |value| value.as_f64().is_some_and(|it| (0.0..=1.0).contains(&it)));

/// A place in a result.
struct Part<'a> {
    value: Option<&'a Value>,
    pointer: String,
    secrets: &'a Secrets,
}

impl Part<'_> {
    fn get(&self, key: &str) -> Self {
        Self { value: self.value.and_then(|value| value.get(key)), pointer: format!("{}/{key}", self.pointer), ..*self }
    }

    fn members(&self) -> Result<impl Iterator<Item = Self>, String> {
        let members = self.value.and_then(Value::as_array).ok_or_else(|| self.is_not("a list"))?;
        let part =
            |(index, member)| Self { value: Some(member), pointer: format!("{}/{index}", self.pointer), ..*self };
        Ok(members.iter().enumerate().map(part))
    }

    fn must_be(&self, (name, test): Kind) -> Result<(), String> {
        if self.value.is_some_and(test) { Ok(()) } else { Err(self.is_not(name)) }
    }

    fn may_be(&self, kind: Kind) -> Result<(), String> {
        self.value.map_or(Ok(()), |_| self.must_be(kind))
    }

    fn is_not(&self, wanted: &str) -> String {
        let place = if self.pointer.is_empty() { "it".to_owned() } else { code(&self.pointer) };
        match self.value {
            Some(value) => format!("{place} is {}, not {wanted}", code(&excerpt(&value.to_string(), 40, self.secrets))),
            None => format!("{place} is missing"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fault(kind: SubjectKind, revision: &str, result: Value) -> Option<String> {
        first_fault(&result, kind, revision, &Secrets::default()).err()
    }

    #[test]
    fn the_first_fault_of_a_block_is_named() {
        let cases = [
            (json!("hi"), r#"`/content/0` is `"hi"`, not an object"#),
            (json!({ "text": "hi" }), "`/content/0/type` is missing"),
            (json!({ "type": "text", "text": 5 }), "`/content/0/text` is `5`, not a string"),
            (json!({ "type": "image", "data": "data:,a" }), r#"`/content/0/data` is `"data:,a"`, not base64"#),
            (json!({ "type": "audio", "data": "YQ\n" }), "`/content/0/mimeType` is missing"),
            (json!({ "type": "resource_link", "uri": "a:b" }), "`/content/0/name` is missing"),
            (
                json!({ "type": "resource", "resource": { "uri": "a:b" } }),
                "`/content/0/resource` has neither `text` nor `blob`",
            ),
            (
                json!({ "type": "text", "text": "", "annotations": { "priority": 2 } }),
                "`/content/0/annotations/priority` is `2`, not a number from 0 to 1",
            ),
        ];
        for (block, expected) in cases {
            assert_eq!(fault(SubjectKind::Tool, "2025-11-25", json!({ "content": [block] })).unwrap(), expected);
        }
    }

    #[test]
    fn the_revision_decides_what_is_allowed() {
        let allowed = |result: Value| revision::KNOWN.map(|it| fault(SubjectKind::Tool, it, result.clone()).is_none());
        let audio = json!({ "type": "audio", "data": "", "mimeType": "audio/wav" });
        assert_eq!(allowed(json!({ "content": [audio] })), [false, true, true, true, true]);
        let link = json!({ "type": "resource_link", "uri": "a:b", "name": "b" });
        assert_eq!(allowed(json!({ "content": [link] })), [false, false, true, true, true]);
        assert_eq!(allowed(json!({ "content": [], "structuredContent": [1] })), [true, true, false, false, true]);
    }
}
