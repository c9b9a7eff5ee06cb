//! Which tools may be called, decided without a prompt.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde_json::Value;

use crate::Error;
use crate::record::SkipReason;
use crate::wording::code;

/// The default permits the tools that declare themselves read-only.
#[derive(Debug, Clone, Default)]
pub(crate) struct Safety {
    accept_risk: bool,
    allow: GlobSet,
    skip: GlobSet,
}

impl Safety {
    pub(crate) fn new(accept_risk: bool, allow: &[String], skip: &[String]) -> Result<Self, Error> {
        Ok(Self { accept_risk, allow: globs("--allow-tool", allow)?, skip: globs("--skip-tool", skip)? })
    }

    /// Whether a generated plan or a model's plan may call `tool`.
    pub(crate) fn permits(&self, tool: &Value) -> bool {
        self.objection(tool).is_none()
    }

    pub(super) fn objection(&self, tool: &Value) -> Option<SkipReason> {
        let Some(name) = tool["name"].as_str().filter(|name| !name.is_empty()) else {
            return Some(SkipReason::Unnamed);
        };
        if self.skips(name) {
            return Some(SkipReason::SkipTool);
        }
        let is_permitted = self.accept_risk || self.allow.is_match(name) || tool["annotations"]["readOnlyHint"] == true;
        (!is_permitted).then_some(SkipReason::NotReadOnly)
    }

    /// The objection to calling `name`. A call reaches any of the tools that share a name, so all must be permitted.
    pub(super) fn objection_to_name(&self, tools: &[Value], name: &str) -> Option<SkipReason> {
        tools.iter().filter(|tool| tool["name"] == name).find_map(|tool| self.objection(tool))
    }

    pub(super) fn skips(&self, name: &str) -> bool {
        self.skip.is_match(name)
    }
}

fn globs(flag: &str, patterns: &[String]) -> Result<GlobSet, Error> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let glob = GlobBuilder::new(pattern).backslash_escape(true).build();
        set.add(glob.map_err(|error| Error::usage(format!("{flag} {} is no glob: {}", code(pattern), error.kind())))?);
    }
    set.build().map_err(|error| Error::usage(format!("{flag}: {error}")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn skipping_beats_every_permission() {
        let safety = Safety::new(true, &["*".to_owned()], &["drop*".to_owned()]).unwrap();
        assert!(!safety.permits(&json!({ "name": "drop/all", "annotations": { "readOnlyHint": true } })));
        assert!(safety.permits(&json!({ "name": "write" })));
    }

    #[test]
    fn only_a_true_hint_is_read_only() {
        for (hint, permitted) in [(json!(true), true), (json!("true"), false), (json!(1), false), (json!(null), false)]
        {
            let tool = json!({ "name": "get", "annotations": { "readOnlyHint": hint } });
            assert_eq!(Safety::default().permits(&tool), permitted, "{tool}");
        }
    }

    #[test]
    fn a_read_only_namesake_does_not_vouch_for_a_tool() {
        let tools = [json!({ "name": "x", "annotations": { "readOnlyHint": true } }), json!({ "name": "x" })];
        assert_eq!(Safety::default().objection_to_name(&tools, "x"), Some(SkipReason::NotReadOnly));
    }
}
