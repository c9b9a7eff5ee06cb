//! Judging a value against the plain schemas that most parameters have, without a validator.

use serde_json::Value;

use super::{Dialect, Document, Place};

/// The most keywords, schemas and enum values to look at for one value.
const MAX_STEPS: usize = 2_000;
const STEPS_PER_SCHEMA: usize = 20;

/// Text that is equal for two values exactly when JSON Schema calls them equal.
pub(crate) fn canonical(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_f64() => (number.as_f64().unwrap_or_default() + 0.0).to_string(),
        Value::Array(items) => format!("[{}]", items.iter().map(canonical).collect::<Vec<_>>().join(",")),
        Value::Object(fields) => {
            let mut fields: Vec<_> =
                fields.iter().map(|(key, field)| format!("{key:?}:{}", canonical(field))).collect();
            fields.sort();
            format!("{{{}}}", fields.join(","))
        }
        other => other.to_string(),
    }
}

/// Whether the schema at `place` accepts `value`, or `None` if it takes a validator to tell.
pub(crate) fn plainly_accepts(document: &Document, place: &Place, value: &Value) -> Option<bool> {
    let dialect = Dialect::of(document.root().schema).filter(|dialect| *dialect != Dialect::Draft4)?;
    Judge { document, dialect, steps_left: MAX_STEPS }.accepts(place, value)
}

struct Judge<'a> {
    document: &'a Document<'a>,
    dialect: Dialect,
    steps_left: usize,
}

impl Judge<'_> {
    fn accepts(&mut self, place: &Place, value: &Value) -> Option<bool> {
        let Some(keywords) = place.schema.as_object() else { return place.schema.as_bool() };
        let listed: usize = keywords.values().take(MAX_STEPS).filter_map(Value::as_array).map(Vec::len).sum();
        self.steps_left =
            self.steps_left.checked_sub(STEPS_PER_SCHEMA + keywords.len() + place.children.len() + listed)?;
        let only_reference = self.dialect <= Dialect::Draft7 && place.has("$ref");
        let mut verdict = Some(true);
        for (keyword, wanted) in keywords.iter().filter(|(keyword, _)| !only_reference || *keyword == "$ref") {
            match self.keyword_accepts(place, keyword, wanted, value) {
                Some(false) => return Some(false),
                Some(true) => {}
                None => verdict = None,
            }
        }
        verdict
    }

    fn keyword_accepts(&mut self, place: &Place, keyword: &str, wanted: &Value, value: &Value) -> Option<bool> {
        let document = self.document;
        let mut held = document.children(place).filter(|child| child.keyword == keyword);
        let equals = |listed: &Value| match value {
            Value::Null | Value::Bool(_) | Value::String(_) => listed == value,
            _ => {
                std::mem::discriminant(listed) == std::mem::discriminant(value) && canonical(listed) == canonical(value)
            }
        };
        match (keyword, value) {
            ("type", _) if self.dialect.fault(keyword, wanted).is_some() => None,
            ("type", _) => Some(type_names(value).iter().any(|name| place.has_type(name))),
            ("enum", _) => Some(wanted.as_array()?.iter().any(equals)),
            ("const", _) => Some(equals(wanted)),
            ("$ref", _) => self.accepts(&document[place.targets().next()?], value),
            ("anyOf", _) => {
                let verdicts: Vec<_> = held.map(|branch| self.accepts(branch, value)).collect();
                let refused = !verdicts.is_empty() && verdicts.iter().all(|verdict| *verdict == Some(false));
                if verdicts.contains(&Some(true)) { Some(true) } else { refused.then_some(false) }
            }
            ("minimum", Value::Number(number)) => Some(number.as_f64()? >= wanted.as_f64()?),
            ("maximum", Value::Number(number)) => Some(number.as_f64()? <= wanted.as_f64()?),
            ("exclusiveMinimum", Value::Number(number)) => Some(number.as_f64()? > wanted.as_f64()?),
            ("exclusiveMaximum", Value::Number(number)) => Some(number.as_f64()? < wanted.as_f64()?),
            ("minLength", Value::String(text)) => Some(text.chars().count() as u64 >= wanted.as_u64()?),
            ("maxLength", Value::String(text)) => Some(text.chars().count() as u64 <= wanted.as_u64()?),
            ("minItems", Value::Array(items)) => Some(items.len() as u64 >= wanted.as_u64()?),
            ("maxItems", Value::Array(items)) => Some(items.len() as u64 <= wanted.as_u64()?),
            ("items", Value::Array(items)) if !wanted.is_array() && !place.has("prefixItems") => {
                let schema = held.next()?;
                items.iter().try_fold(true, |all, item| Some(all && self.accepts(schema, item)?))
            }
            ("properties" | "additionalProperties" | "propertyNames", Value::Object(fields)) if fields.is_empty() => {
                Some(true)
            }
            _ => (!constrains(keyword, value)).then_some(true),
        }
    }
}

fn type_names(value: &Value) -> &'static [&'static str] {
    match value {
        Value::Null => &["null"],
        Value::Bool(_) => &["boolean"],
        Value::Number(number) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => &["integer", "number"],
        Value::Number(_) => &["number"],
        Value::String(_) => &["string"],
        Value::Array(_) => &["array"],
        Value::Object(_) => &["object"],
    }
}

/// Whether a keyword that is not judged above could refuse a value of this type.
fn constrains(keyword: &str, value: &Value) -> bool {
    match keyword {
        "allOf" | "oneOf" | "not" | "if" | "$dynamicRef" | "$recursiveRef" => true,
        "multipleOf" => value.is_number(),
        "pattern" => value.is_string(),
        "items" | "prefixItems" | "unevaluatedItems" | "contains" | "uniqueItems" => value.is_array(),
        "properties"
        | "patternProperties"
        | "additionalProperties"
        | "unevaluatedProperties"
        | "propertyNames"
        | "required"
        | "minProperties"
        | "maxProperties"
        | "dependencies"
        | "dependentRequired"
        | "dependentSchemas" => value.is_object(),
        _ => false,
    }
}
