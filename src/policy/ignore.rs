//! The user's word that some findings do not matter.

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;

use crate::record::{Finding, Location, Precision, Severity, Subject, SubjectKind};
use crate::wording::code;

pub(crate) const UNUSED_IGNORE: &str = "unused-ignore";

/// A glob over names.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub(crate) struct Pattern(#[cfg_attr(test, schemars(with = "String"))] GlobMatcher);

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(glob: String) -> Result<Self, Self::Error> {
        GlobBuilder::new(&glob).backslash_escape(true).build().map(|glob| Self(glob.compile_matcher()))
    }
}

/// Each part that is given must match.
pub(crate) struct Ignore {
    /// The id, code or group as the user wrote it, and the rules that it stands for.
    pub rule_name: Option<String>,
    pub rules: Option<Vec<&'static str>>,
    pub subject: Option<Pattern>,
    pub server: Option<Pattern>,
    pub reason: String,
    /// Its line in the configuration file; `None` for a flag.
    pub line: Option<usize>,
}

impl Ignore {
    pub(super) fn matches(&self, finding: &Finding) -> bool {
        let is_entry = finding.subject.kind != SubjectKind::Server;
        self.rules.as_ref().is_none_or(|rules| rules.contains(&finding.rule.as_str()))
            && self.subject.as_ref().is_none_or(|names| is_entry && names.0.is_match(&finding.subject.name))
            && self
                .server
                .as_ref()
                .is_none_or(|names| finding.server.as_ref().is_some_and(|name| names.0.is_match(name)))
    }

    /// The location has only its line; the caller knows the file.
    pub(super) fn as_unused(&self, whole: &Subject) -> Option<Finding> {
        let glob = |pattern: &Option<Pattern>| pattern.as_ref().map(|pattern| pattern.0.glob().to_string());
        let parts = [("of", self.rule_name.clone()), ("for", glob(&self.subject)), ("on", glob(&self.server))];
        let what: String =
            parts.iter().filter_map(|(word, name)| Some(format!(" {word} {}", code(name.as_ref()?)))).collect();
        let message = format!("The ignore{what} matches no finding.");
        Some(Finding {
            location: Some(Location {
                path: String::new(),
                line: self.line?,
                precision: Precision::Fallback,
                excerpt: None,
            }),
            discriminator: parts.map(|(_, name)| name.unwrap_or_default()).join("\n"),
            ..Finding::new(
                UNUSED_IGNORE,
                Severity::Note,
                whole.clone(),
                message,
                "Remove it from the configuration file.",
            )
        })
    }
}
