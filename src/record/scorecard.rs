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

impl Score {
    pub(crate) fn failed(&self) -> bool {
        self.score == "fail"
    }

    /// Whether a model gave this score. The record holds a placeholder where none was asked.
    pub(crate) fn is_judged(&self) -> bool {
        *self != Self::default()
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

/// Gives a scorecard an iterator over its fields, so that a key cannot differ from the record's.
macro_rules! criteria {
    ($card:ty: $($key:ident),+) => {
        impl $card {
            /// Each criterion's key and score.
            pub(crate) fn criteria(&self) -> impl Iterator<Item = (&'static str, &Score)> {
                [$((stringify!($key), &self.$key)),+].into_iter()
            }
        }
    };
}

criteria!(NameScores: length, uniqueness, descriptiveness);
criteria!(DescriptionScores: length, parameters, examples);
criteria!(SchemaScores: complexity, parameters, optionals, constraints);
criteria!(
    StepScores: error_handling, error_type, no_silent_error, output_relevance, output_quality, schema_compliance,
    meets_expectations
);
criteria!(TestScores: meets_expectations, error_type);

impl ToolScorecard {
    /// Each part's key, with the key and score of each of its criteria.
    pub(crate) fn parts(&self) -> [(&'static str, Vec<(&'static str, &Score)>); 4] {
        [
            ("tool_name", self.tool_name.criteria().collect()),
            ("tool_description", self.tool_description.criteria().collect()),
            ("tool_input_schema", self.tool_input_schema.criteria().collect()),
            ("tool_output_schema", self.tool_output_schema.criteria().collect()),
        ]
    }

    /// Each criterion's key, as in `tool_name.length`, and its score.
    pub(crate) fn criteria(&self) -> impl Iterator<Item = (String, &Score)> {
        (self.parts().into_iter())
            .flat_map(|(part, scores)| scores.into_iter().map(move |(key, score)| (format!("{part}.{key}"), score)))
    }
}

/// What a run spent on its model. The tokens are those that the model reported.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct ModelUsage {
    /// Every request, with retries and repairs.
    pub requests: usize,
    pub input_tokens: usize,
    pub output_tokens: usize,
}
