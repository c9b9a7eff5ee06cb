//! Defaults and examples that their own schema refuses.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, json};

use crate::rules::prelude::*;
use crate::schema::{Validator, plainly_accepts};

/// The most defaults and examples of one schema that are checked. Each may cost a long validation.
const MAX_VALUES: usize = 2_000;
/// The same for those that need a validator.
const MAX_VALIDATED: usize = 200;

pub(super) static INVALID_DEFAULT: Rule = Rule {
    id: "invalid-default",
    summary: "A default or an example does not fit its own schema.",
    why: "Models copy defaults and examples, and the server then refuses the call. Python servers often declare \
          `name: str = None`, which gives a string whose default is `null`.",
    fix: "Change the value or the schema so that they agree.",
    example: Example::Parameter {
        bad: r#"{"type": "integer", "minimum": 1, "default": 0}"#,
        good: r#"{"type": "integer", "minimum": 1, "default": 1}"#,
    },
    check: Check::Schemas(invalid_default),
    ..Rule::BLANK
};

struct Sample<'s, 'a> {
    place: &'s Place<'a>,
    /// Its position among the examples; `None` for the default.
    position: Option<usize>,
    value: &'a Value,
}

fn invalid_default(schema: &Schema, report: &mut Report) {
    let defaults = schema.with("default").map(|(place, value)| Sample { place, position: None, value });
    let examples = schema.with("examples").flat_map(|(place, values)| {
        let values = values.as_array().into_iter().flatten().enumerate();
        values.map(move |(position, value)| Sample { place, position: Some(position), value })
    });
    let mut samples = defaults.chain(examples).filter(|sample| sample.place.in_use);
    let (mut refused, mut open) = (Vec::new(), Vec::new());
    for sample in samples.by_ref().take(MAX_VALUES) {
        match plainly_accepts(schema, sample.place, sample.value) {
            Some(true) => {}
            // OpenAPI's way to allow `null`, which common validators honour.
            _ if sample.value.is_null() && sample.place.schema["nullable"] == true => {}
            Some(false) => refused.push(sample),
            None => open.push(sample),
        }
    }
    if samples.next().is_some() || open.len() > MAX_VALIDATED {
        report.not_run("a schema has too many defaults and examples");
        open.truncate(MAX_VALIDATED);
    }
    if !open.is_empty() {
        refused.extend(refused_by_validator(schema, open, report));
    }
    for Sample { place, position, value } in refused {
        let (below, noun) =
            position.map_or(("/default".to_owned(), "default"), |at| (format!("/examples/{at}"), "example"));
        let fault = schema.fault(place, &below, format!("has the {noun} {}, which its schema refuses", shown(value)));
        report.add(if value.is_null() { fault.help("Allow `null` in the type, or remove the value.") } else { fault });
    }
}

/// One validator serves all samples: an object whose property `n` has the schema of sample `n`.
fn refused_by_validator<'s, 'a>(
    schema: &Schema,
    samples: Vec<Sample<'s, 'a>>,
    report: &mut Report,
) -> Vec<Sample<'s, 'a>> {
    const KEPT_AT: &str = "urn:mcp-interviewer:schema";
    let mut embedded = schema.root().schema.clone();
    let declared = embedded.as_object_mut().and_then(|root| root.remove("$schema"));
    let id = embedded["$id"].as_str().filter(|id| id.contains(':')).unwrap_or(KEPT_AT).trim_end_matches('#').to_owned();
    embedded[if schema.dialect == Some(Dialect::Draft4) { "id" } else { "$id" }] = json!(id);
    let reference = |(number, sample): (usize, &Sample)| {
        let pointer = schema.pointer(sample.place);
        let steps: Vec<String> =
            pointer.split('/').map(|step| utf8_percent_encode(step, NON_ALPHANUMERIC).to_string()).collect();
        (number.to_string(), json!({ "$ref": format!("{id}#{}", steps.join("/")) }))
    };
    let properties: Map<_, _> = samples.iter().enumerate().map(reference).collect();
    let mut wrapper = json!({ "properties": properties, "definitions": { "schema": embedded } });
    if let Some(declared) = declared {
        wrapper["$schema"] = declared;
    }
    let Ok(validator) = Validator::new(&wrapper) else {
        report.not_run("a schema with defaults or examples is too large or does not compile");
        return Vec::new();
    };
    let mut refused = Vec::new();
    for (number, sample) in samples.into_iter().enumerate() {
        match validator.first_violation(&json!({ number.to_string(): sample.value })) {
            Some(violation) if violation.undecided => {
                report.not_run("a default or an example is too costly to validate");
                break;
            }
            Some(_) => refused.push(sample),
            None => {}
        }
    }
    refused
}
