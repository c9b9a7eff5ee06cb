//! From interviews to records: rules, changes, policy and places. No server, model or clock.

use std::collections::{BTreeMap, HashSet};

use super::compare::{Comparison, compare};
use super::earlier::Earlier;
use super::gather::Member;
use super::place::Placer;
use super::{Input, Settings, records};
use crate::baseline::Baseline;
use crate::locate::SourceTree;
use crate::policy::{self, Cost, Ignore, Sorted, fingerprint};
use crate::record::{Accepted, Finding, Interview, Location, Subject};
use crate::report::Results;
use crate::rules::{self, Checked};
use crate::tokens;

/// A server after the rules have seen it. Its findings have moved on to the policy.
pub(super) struct Examined {
    pub member: Member,
    pub tokens: Vec<usize>,
    pub checked: Checked,
}

/// All that was concluded, before it is divided into records.
pub(super) struct Assessment {
    pub members: Vec<Examined>,
    /// What only the set shows.
    pub set: Checked,
    pub whole: Subject,
    pub sorted: Sorted,
    pub mended: Vec<Accepted>,
    pub comparison: Option<Comparison>,
    /// The policy's own rules that had something to judge.
    pub gates: Vec<&'static str>,
    pub tool_locations: Vec<BTreeMap<String, Location>>,
}

/// The results, and the text of the new baseline if one is to be written.
pub(super) fn assess(
    settings: &Settings,
    members: Vec<Member>,
    earlier: &Earlier,
    tree: &SourceTree,
) -> (Results, Option<String>) {
    let policy = &settings.policy;
    let mut members: Vec<Examined> = members.into_iter().map(|member| examine(settings, member)).collect();
    let mut set = examine_set(settings, &members);
    let mut sorted = Sorted::default();
    for checked in members.iter_mut().map(|examined| &mut examined.checked).chain([&mut set]) {
        policy.admit(std::mem::take(&mut checked.findings), &mut sorted);
    }

    let is_whole = !matches!(settings.input, Input::Set { is_whole: false, .. });
    let is_finished = members.iter().all(|examined| examined.member.conducted.failure.is_none());
    let updates = is_finished && settings.baseline.as_ref().is_some_and(|baseline| baseline.update);
    let (mut accepted, mended) = carry_over(settings, earlier, &members, &set, &sorted);
    let mut new_baseline = None;
    if updates {
        let current: HashSet<&str> = sorted.all().map(|finding| finding.fingerprint.as_str()).collect();
        accepted.retain(|known| !current.contains(known.fingerprint.as_str()));
        accepted.extend(sorted.findings.iter().filter_map(policy::acceptable));
        new_baseline = Some(next_baseline(earlier, &members, &accepted, is_whole).render());
    }
    sorted.accept(&accepted);

    let mut comparison = earlier.baseline.as_ref().map(|old| compare(old, &members, is_whole));
    let gating = comparison.as_mut().filter(|_| !updates);
    let in_baseline = gating.as_ref().map(|comparison| comparison.tokens.before);
    policy.admit(gating.map(|comparison| std::mem::take(&mut comparison.findings)).unwrap_or_default(), &mut sorted);
    let comparison = earlier.at_ref.as_ref().map(|old| compare(old, &members, is_whole)).or(comparison);

    let whole = match (&settings.input, members.as_slice()) {
        (Input::Set { file, .. }, _) => Subject::server(&file.file_name().unwrap_or_default().to_string_lossy()),
        (_, [only]) => only.member.conducted.interview.server_subject(),
        _ => Subject::server("servers"),
    };
    let gates = [
        ("breaking-change", in_baseline.is_some()),
        ("risky-change", in_baseline.is_some()),
        ("token-growth", in_baseline.is_some() && policy.max_token_growth.is_some()),
        ("token-budget", policy.max_tokens.is_some()),
        ("warning-budget", policy.max_warnings.is_some()),
    ];
    let gates: Vec<&str> =
        gates.into_iter().filter(|(_, applies)| *applies && is_finished).map(|(rule, _)| rule).collect();
    let ran: HashSet<&str> =
        members.iter().map(|it| &it.checked).chain([&set]).flat_map(|it| &it.ran).chain(&gates).copied().collect();
    let is_diff = matches!(settings.input, Input::Diff(_));
    let was_judged = |ignore: &Ignore| {
        is_finished
            && is_whole
            && !is_diff
            && ignore.rules.as_ref().is_none_or(|rules| rules.iter().any(|rule| ran.contains(rule)))
    };
    let now = members.iter().flat_map(|examined| &examined.tokens).sum();
    policy.conclude(&mut sorted, &whole, Cost { now, in_baseline }, was_judged);

    let placer = Placer::new(settings, tree, &members);
    let suppressed = sorted.suppressed.iter_mut().map(|suppressed| &mut suppressed.finding);
    sorted.findings.iter_mut().chain(suppressed).for_each(|finding| placer.place(finding));
    let tool_locations = placer.tool_locations();
    drop(placer);
    let assessment = Assessment { members, set, whole, sorted, mended, comparison, gates, tool_locations };
    (records::results(assessment, settings, tree), new_baseline)
}

fn examine(settings: &Settings, member: Member) -> Examined {
    let interview = &member.conducted.interview;
    let tokens = if interview.tools.is_empty() { Vec::new() } else { tokens::of_tools(&interview.tools) };
    let is_checked = member.conducted.has_catalog && !matches!(settings.input, Input::Diff(_));
    let checked =
        if is_checked { check(settings, interview, &tokens, member.name.clone()) } else { Checked::default() };
    Examined { member, tokens, checked }
}

fn check(settings: &Settings, interview: &Interview, tokens: &[usize], server_name: Option<String>) -> Checked {
    let options = rules::Options { server_name, ..settings.rules.clone() };
    let mut checked = rules::check(interview, tokens, &options);
    checked.findings.iter_mut().for_each(|finding| finding.server.clone_from(&options.server_name));
    fingerprint::assign(&mut checked.findings, Some(interview));
    checked
}

fn examine_set(settings: &Settings, members: &[Examined]) -> Checked {
    if !matches!(settings.input, Input::Set { .. }) {
        return Checked::default();
    }
    let listed = members.iter().filter(|examined| examined.member.conducted.has_catalog);
    let listed: Vec<_> =
        listed.map(|it| (it.member.key(), &it.member.conducted.interview, it.tokens.as_slice())).collect();
    let mut checked = rules::check_set(&listed, &settings.rules);
    fingerprint::assign(&mut checked.findings, None);
    // With a server missing, what the set rules found is true, but they have not seen everything.
    if listed.len() < members.len() {
        checked.ran.clear();
    }
    checked
}

/// Divides the baseline's findings into those that are still accepted and those that are mended.
/// One that this run had no chance to see again stays accepted.
fn carry_over(
    settings: &Settings,
    earlier: &Earlier,
    members: &[Examined],
    set: &Checked,
    sorted: &Sorted,
) -> (Vec<Accepted>, Vec<Accepted>) {
    let Some(baseline) = &earlier.baseline else { return Default::default() };
    let mut accepted = baseline.accepted.clone();
    if let Some(old) = baseline.servers.get("").filter(|_| earlier.lacks_findings) {
        let mut then = Sorted::default();
        settings.policy.admit(check(settings, old, &tokens::of_tools(&old.tools), None).findings, &mut then);
        accepted.extend(then.findings.iter().filter_map(policy::acceptable));
    }
    let current: HashSet<&str> = sorted.all().map(|finding: &Finding| finding.fingerprint.as_str()).collect();
    let is_whole_set = matches!(settings.input, Input::Set { is_whole: true, .. });
    accepted.into_iter().partition(|known| {
        let examined = members.iter().find(|examined| examined.member.name == known.server);
        let saw = |checked: &Checked| {
            let is_selected = |target: &String| checked.compatibility.iter().any(|fit| fit.target == *target);
            checked.ran.contains(&known.rule.as_str())
                && (known.targets.is_empty() || known.targets.iter().any(is_selected))
        };
        let was_judged = examined.is_some_and(|examined| saw(&examined.checked))
            || is_whole_set && (saw(set) || examined.is_none() && known.server.is_some());
        current.contains(known.fingerprint.as_str()) || !(was_judged && settings.policy.runs(&known.rule))
    })
}

fn next_baseline(earlier: &Earlier, members: &[Examined], accepted: &[Accepted], is_whole: bool) -> Baseline {
    // Servers that `--only` left out keep their part of the file.
    let mut servers =
        earlier.baseline.as_ref().filter(|_| !is_whole).map(|old| old.servers.clone()).unwrap_or_default();
    servers.extend(
        members.iter().map(|Examined { member, .. }| (member.key().to_owned(), member.conducted.interview.clone())),
    );
    Baseline { servers, accepted: accepted.to_vec() }
}
