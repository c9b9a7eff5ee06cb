//! A model's judgements, under the keys of the Python tool.

use serde::{Deserialize, Serialize};

/// The judgement of one criterion.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Score {
    pub justification: String,
    /// `pass`, `fail` or `N/A`; for `error_type`, the kind of error or `N/A`.
    pub score: String,
}

impl Default for Score {
    fn default() -> Self {
        Self { justification: "No score generated".to_owned(), score: "N/A".to_owned() }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct ToolScorecard {
    pub tool_name: NameScores,
    pub tool_description: DescriptionScores,
    pub tool_input_schema: SchemaScores,
    pub tool_output_schema: SchemaScores,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct NameScores {
    pub length: Score,
    pub uniqueness: Score,
    pub descriptiveness: Score,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct DescriptionScores {
    pub length: Score,
    pub parameters: Score,
    pub examples: Score,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct SchemaScores {
    pub complexity: Score,
    pub parameters: Score,
    pub optionals: Score,
    pub constraints: Score,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct StepScores {
    pub error_handling: Score,
    pub error_type: Score,
    pub no_silent_error: Score,
    pub output_relevance: Score,
    pub output_quality: Score,
    pub schema_compliance: Score,
    pub meets_expectations: Score,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct TestScores {
    pub meets_expectations: Score,
    pub error_type: Score,
}
