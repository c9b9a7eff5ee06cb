//! The servers of this run against those of a baseline.

use std::cmp::Reverse;

use super::assess::Examined;
use crate::baseline::Baseline;
use crate::diff;
use crate::policy::fingerprint;
use crate::record::{Change, Finding, Impact, Subject, SubjectKind, TokenChange};
use crate::wording::code;

#[derive(Clone, Default)]
pub(super) struct Comparison {
    pub changes: Vec<Change>,
    pub findings: Vec<Finding>,
    pub tokens: TokenChange,
}

/// `is_whole` says that a server which only the baseline has was removed, and not just left out.
pub(super) fn compare(old: &Baseline, members: &[Examined], is_whole: bool) -> Comparison {
    let mut comparison = Comparison::default();
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for Examined { member, tokens, .. } in members.iter().filter(|examined| examined.member.conducted.has_catalog) {
        let new = &member.conducted.interview;
        let qualified = |(tool, tokens): (String, usize)| match &member.name {
            Some(server) => (format!("{server}/{tool}"), tokens),
            None => (tool, tokens),
        };
        let names = new.entries(SubjectKind::Tool).map(|(subject, _)| subject.name);
        after.extend(names.zip(tokens.iter().copied()).map(qualified));
        let changes = match old.servers.get(member.key()) {
            Some(old) => {
                before.extend(diff::tokens_before(old, new).into_iter().map(qualified));
                diff::compare(old, new)
            }
            None => vec![server_change(member.key(), Impact::Safe, "was added")],
        };
        comparison.add(changes, member.name.as_deref());
    }
    let is_gone = |name: &&String| is_whole && !members.iter().any(|examined| examined.member.key() == *name);
    for name in old.servers.keys().filter(is_gone) {
        let tools = diff::tokens_before(&old.servers[name], &old.servers[name]);
        before.extend(tools.into_iter().map(|(tool, tokens)| (format!("{name}/{tool}"), tokens)));
        comparison.add(vec![server_change(name, Impact::Breaking, "was removed")], Some(name));
    }
    comparison.changes.sort_by_key(|change| Reverse(change.impact));
    comparison.tokens = diff::token_change(&before, &after);
    comparison
}

impl Comparison {
    fn add(&mut self, mut changes: Vec<Change>, server: Option<&str>) {
        changes.iter_mut().for_each(|change| change.server = server.map(str::to_owned));
        let mut findings = diff::findings(&changes);
        fingerprint::assign(&mut findings, None);
        self.findings.extend(findings);
        self.changes.extend(changes);
    }
}

fn server_change(name: &str, impact: Impact, what: &str) -> Change {
    let message = format!("The server {} {what}.", code(name));
    Change {
        impact,
        subject: Subject::server(name),
        pointer: String::new(),
        message,
        text_diff: None,
        server: None,
        aspect: "server",
    }
}
