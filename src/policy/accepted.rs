//! Which findings a baseline can accept, and for how long.

use crate::record::{Accepted, Finding};

/// Accepting one of these would switch a gate off for good: they are measured against the baseline,
/// the configuration or the user's plan, or say that nothing was checked.
const NEVER_ACCEPTED: [&str; 9] = [
    "breaking-change",
    "risky-change",
    "token-budget",
    "token-growth",
    "warning-budget",
    "unused-ignore",
    "expectation-failed",
    "empty-server",
    "nothing-tested",
];

/// `finding` as a baseline stores it, unless it is of a kind that is never accepted.
pub(crate) fn acceptable(finding: &Finding) -> Option<Accepted> {
    (!NEVER_ACCEPTED.contains(&finding.rule.as_str())).then(|| Accepted {
        rule: finding.rule.clone(),
        severity: finding.severity,
        subject: finding.subject.clone(),
        pointer: finding.pointer.clone(),
        targets: finding.targets.clone(),
        fingerprint: finding.fingerprint.clone(),
        server: finding.server.clone(),
    })
}

/// A known finding gates again once it has become worse.
pub(crate) fn is_known(finding: &Finding, known: &Accepted) -> bool {
    !NEVER_ACCEPTED.contains(&finding.rule.as_str())
        && finding.severity <= known.severity
        && finding.targets.iter().all(|target| known.targets.contains(target))
}
