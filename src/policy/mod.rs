//! From raw findings to a verdict: the choice of rules, severities, ignores, the baseline and the
//! budgets, each applied once and here.

mod accepted;
mod budget;
pub(crate) mod fingerprint;
mod ignore;

use std::cmp::Reverse;
use std::collections::HashMap;

pub(crate) use accepted::{acceptable, is_known};
pub(crate) use budget::{Cost, Growth};
pub(crate) use ignore::{Ignore, Pattern, UNUSED_IGNORE};

use crate::record::{Accepted, Finding, Outcome, Severity, Subject, Suppressed, Suppressor, Verdict};
use crate::rules;

pub(crate) struct Policy {
    /// The rules of `--constraints`.
    pub only: Option<Vec<&'static str>>,
    /// The configured severity of a rule; `None` is `off`.
    pub levels: HashMap<&'static str, Option<Severity>>,
    pub ignores: Vec<Ignore>,
    /// `None` is `never`.
    pub fail_on: Option<Severity>,
    pub max_warnings: Option<usize>,
    pub max_tokens: Option<usize>,
    pub max_token_growth: Option<Growth>,
}

#[derive(Default)]
pub(crate) struct Sorted {
    pub findings: Vec<Finding>,
    pub suppressed: Vec<Suppressed>,
    /// For each ignore, whether it matched anything.
    used_ignores: Vec<bool>,
}

impl Policy {
    pub(crate) fn runs(&self, rule: &str) -> bool {
        let is_chosen = |only: &Vec<&str>| only.contains(&rule) || rules::find(rule).is_some_and(|rule| rule.always_on);
        self.only.as_ref().is_none_or(is_chosen) && self.levels.get(rule).is_none_or(Option::is_some)
    }

    /// Drops the findings of rules that do not run, sets severities, and sets the ignored aside.
    pub(crate) fn admit(&self, findings: Vec<Finding>, sorted: &mut Sorted) {
        sorted.used_ignores.resize(self.ignores.len(), false);
        for mut finding in findings {
            let matching: Vec<usize> =
                (0..self.ignores.len()).filter(|index| self.ignores[*index].matches(&finding)).collect();
            matching.iter().for_each(|index| sorted.used_ignores[*index] = true);
            if !self.runs(&finding.rule) {
                continue;
            }
            finding.severity = self.levels.get(finding.rule.as_str()).copied().flatten().unwrap_or(finding.severity);
            match matching.first() {
                Some(index) => {
                    sorted.suppressed.push(Suppressed {
                        finding,
                        by: Suppressor::Ignore,
                        reason: self.ignores[*index].reason.clone(),
                    });
                }
                None => sorted.findings.push(finding),
            }
        }
    }

    /// Adds the findings about the run as a whole, and puts the worst first. `was_judged` tells
    /// whether an ignore had the chance to match.
    pub(crate) fn conclude(
        &self,
        sorted: &mut Sorted,
        whole: &Subject,
        cost: Cost,
        was_judged: impl Fn(&Ignore) -> bool,
    ) {
        let admit = |mut findings: Vec<Finding>, sorted: &mut Sorted| {
            fingerprint::assign(&mut findings, None);
            self.admit(findings, sorted);
        };
        admit(budget::tokens(self, whole, cost), sorted);
        let unused =
            self.ignores.iter().zip(&sorted.used_ignores).filter(|(ignore, is_used)| !**is_used && was_judged(ignore));
        admit(unused.filter_map(|(ignore, _)| ignore.as_unused(whole)).collect(), sorted);
        admit(budget::warnings(self, whole, count(&sorted.findings, Severity::Warning)).into_iter().collect(), sorted);
        sorted.findings.sort_by_key(|finding| Reverse(finding.severity));
    }

    pub(crate) fn verdict(&self, findings: &[Finding], cause: Option<String>) -> Verdict {
        let fails = findings.iter().any(|finding| self.fail_on.is_some_and(|threshold| finding.severity >= threshold));
        Verdict {
            outcome: match cause {
                Some(_) => Outcome::Incomplete,
                None if fails => Outcome::Fail,
                None => Outcome::Pass,
            },
            errors: count(findings, Severity::Error),
            warnings: count(findings, Severity::Warning),
            notes: count(findings, Severity::Note),
            cause,
        }
    }
}

impl Sorted {
    /// Sets aside the findings that the baseline knows.
    pub(crate) fn accept(&mut self, accepted: &[Accepted]) {
        let by_fingerprint: HashMap<&str, &Accepted> =
            accepted.iter().map(|known| (known.fingerprint.as_str(), known)).collect();
        let is_accepted = |finding: &mut Finding| {
            by_fingerprint.get(finding.fingerprint.as_str()).is_some_and(|known| is_known(finding, known))
        };
        let known = self.findings.extract_if(.., is_accepted);
        let reason = "It is in the baseline.";
        self.suppressed.extend(known.map(|finding| Suppressed {
            finding,
            by: Suppressor::Baseline,
            reason: reason.to_owned(),
        }));
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().chain(self.suppressed.iter().map(|suppressed| &suppressed.finding))
    }
}

fn count(findings: &[Finding], severity: Severity) -> usize {
    findings.iter().filter(|finding| finding.severity == severity).count()
}
