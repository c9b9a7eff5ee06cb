//! Which findings a baseline can accept, and for how long.

use crate::record::{Accepted, Finding};

/// These are measured against the baseline or the configuration, so accepting one would switch
/// its gate off for good.
const NEVER_ACCEPTED: [&str; 6] =
    ["breaking-change", "risky-change", "token-budget", "token-growth", "warning-budget", "unused-ignore"];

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
