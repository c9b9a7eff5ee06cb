//! Validating an instance against a schema, once the schema is known to be tame.

use serde_json::Value;

use super::{Resolution, children, resolve};

/// The most schemas that one schema may stand for once its references are followed. A few hundred
/// bytes of doubling references stand for millions, and the validator would visit them all.
const MAX_EXPANDED_SCHEMAS: usize = 100_000;
const MAX_EXPANDED_DEPTH: usize = 256;
const MAX_REGEX_BACKTRACKS: usize = 100_000;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unusable {
    #[error("the schema expands to more than {MAX_EXPANDED_SCHEMAS} schemas or {MAX_EXPANDED_DEPTH} levels")]
    TooLarge,
    #[error("the schema does not compile: {0}")]
    Invalid(String),
}

/// Where an instance breaks a schema.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Violation {
    pub instance_pointer: String,
    pub schema_pointer: String,
    pub message: String,
}

pub(crate) struct Validator(jsonschema::Validator);

impl Validator {
    pub(crate) fn new(schema: &Value) -> Result<Self, Unusable> {
        spend(schema, schema, &mut Vec::new(), &mut { MAX_EXPANDED_SCHEMAS })?;
        jsonschema::options()
            .with_pattern_options(jsonschema::PatternOptions::fancy_regex().backtrack_limit(MAX_REGEX_BACKTRACKS))
            .build(schema)
            .map(Self)
            .map_err(|error| Unusable::Invalid(error.to_string()))
    }

    pub(crate) fn accepts(&self, instance: &Value) -> bool {
        self.0.is_valid(instance)
    }

    pub(crate) fn first_violation(&self, instance: &Value) -> Option<Violation> {
        self.0.validate(instance).err().map(|error| Violation {
            instance_pointer: error.instance_path().to_string(),
            schema_pointer: error.schema_path().to_string(),
            message: error.to_string(),
        })
    }
}

/// Takes one from `budget` for each schema that `schema` stands for. A cycle is followed once.
fn spend<'a>(
    root: &'a Value,
    schema: &'a Value,
    path: &mut Vec<&'a Value>,
    budget: &mut usize,
) -> Result<(), Unusable> {
    if path.iter().any(|ancestor| std::ptr::eq(*ancestor, schema)) {
        return Ok(());
    }
    *budget = budget.checked_sub(1).filter(|_| path.len() < MAX_EXPANDED_DEPTH).ok_or(Unusable::TooLarge)?;
    path.push(schema);
    if let Some(Resolution::Found { schema, .. }) = schema["$ref"].as_str().map(|target| resolve(root, target)) {
        spend(root, schema, path, budget)?;
    }
    for child in children(schema, "") {
        if !matches!(child.keyword, "$defs" | "definitions") {
            spend(root, child.schema, path, budget)?;
        }
    }
    path.pop();
    Ok(())
}
