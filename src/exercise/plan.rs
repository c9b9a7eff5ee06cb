//! What a test will do.

use serde_json::Value;

use super::Safety;
use crate::record::Interview;

#[derive(Debug, Clone, Default)]
pub(crate) struct Plan {
    pub overview: String,
    pub steps: Vec<PlannedStep>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct PlannedStep {
    /// The tool.
    pub name: String,
    pub arguments: Value,
    pub reason: String,
    /// In words, for a reader or a judge.
    pub expected_output: String,
}

impl PlannedStep {
    /// A tool call that may give any result. All of its text is literal.
    pub(crate) fn call(
        tool: impl Into<String>,
        arguments: Value,
        reason: impl Into<String>,
        expected_output: impl Into<String>,
    ) -> Self {
        Self { name: tool.into(), arguments, reason: reason.into(), expected_output: expected_output.into() }
    }
}

impl Plan {
    /// A model's plan, less its calls of tools that are not listed or not permitted. They are dropped here, and not
    /// only when the plan runs, because a saved plan counts as the user's own word.
    pub(crate) fn from_model(
        overview: String,
        mut steps: Vec<PlannedStep>,
        interview: &Interview,
        safety: &Safety,
    ) -> Self {
        steps.retain(|step| {
            interview.tools.iter().any(|tool| tool["name"] == step.name)
                && safety.objection_to_name(&interview.tools, &step.name).is_none()
        });
        Self { overview, steps }
    }
}
