//! A functional test as it ran, under the keys of the Python tool.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{StepScores, TestScores};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct TestRun {
    #[serde(flatten)]
    pub scores: TestScores,
    #[serde(flatten)]
    pub requests: ServerRequests,
    /// An overview of the plan.
    pub plan: String,
    /// The tool calls, in order.
    pub steps: Vec<Step>,
}

/// One tool call.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Step {
    #[serde(flatten)]
    pub scores: StepScores,
    /// The result, if there was one.
    pub tool_output: Option<Value>,
    /// Why there was no result.
    pub exception: Option<String>,
    #[serde(flatten)]
    pub requests: ServerRequests,
    pub justification: String,
    pub expected_output: String,
    pub tool_name: String,
    pub tool_arguments: Value,
}

/// How often the server turned to the client.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct ServerRequests {
    pub sampling_requests: usize,
    pub elicitation_requests: usize,
    pub list_roots_requests: usize,
    pub logging_requests: usize,
}

/// Why a tool was not called.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum SkipReason {
    NotReadOnly,
    SkipTool,
    Unnamed,
}
