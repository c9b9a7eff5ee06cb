//! What differs between two interviews, and what a baseline accepts.

use serde::{Deserialize, Serialize};

use super::{Severity, Subject};

/// One difference.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Change {
    pub impact: Impact,
    pub subject: Subject,
    pub pointer: String,
    pub message: String,
    /// For a rewording: the old and the new text, as lines that start with `-`, `+` or a space.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text_diff: Option<String>,
    /// The configured name of the server, in a run over several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// Tells apart the changes at one place. It enters a fingerprint, so it never holds wording.
    #[serde(skip)]
    pub aspect: &'static str,
}

/// What a change does to callers. The order is from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Impact {
    Safe,
    Risky,
    Breaking,
}

/// The token cost of the tools before and after.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct TokenChange {
    pub before: usize,
    pub after: usize,
    /// The tools that moved most, largest move first.
    pub tools: Vec<ToolTokenChange>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct ToolTokenChange {
    pub name: String,
    pub before: usize,
    pub after: usize,
}

/// A finding as a baseline remembers it: nothing that depends on wording or lines.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Accepted {
    pub rule: String,
    pub severity: Severity,
    pub subject: Subject,
    #[serde(default)]
    pub pointer: String,
    #[serde(default)]
    pub targets: Vec<String>,
    pub fingerprint: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
}
