//! Dividing an assessment into the record of the run and, for a set, one record for each server.

use std::collections::{BTreeMap, HashSet};

use super::assess::{Assessment, Examined};
use super::{Input, Settings, statistics};
use crate::exercise;
use crate::locate::SourceTree;
use crate::record::{Compatibility, FORMAT_VERSION, Interview, NotRun, Record, ServerSummary, Statistics};
use crate::report::{Context, Results, links};
use crate::rules::Checked;
use crate::wording::code;

pub(super) fn results(mut assessment: Assessment, settings: &Settings, tree: &SourceTree) -> Results {
    let is_set =
        assessment.members.iter().any(|examined| examined.member.name.is_some()) || assessment.members.len() != 1;
    let everyone: Vec<&Examined> = assessment.members.iter().collect();
    let mut servers: Vec<(String, Record)> = Vec::new();
    for examined in everyone.iter().filter(|_| is_set) {
        let mut record = record(&assessment, &[examined], false, settings);
        let is_own = |server: &Option<String>| *server == examined.member.name;
        record.findings =
            assessment.sorted.findings.iter().filter(|finding| is_own(&finding.server)).cloned().collect();
        record.suppressed =
            assessment.sorted.suppressed.iter().filter(|it| is_own(&it.finding.server)).cloned().collect();
        record.mended.retain(|mended| is_own(&mended.server));
        record.changes.retain(|change| is_own(&change.server));
        record.token_change = None;
        servers.push((examined.member.key().to_owned(), concluded(record, settings)));
    }
    let mut top = record(&assessment, &everyone, true, settings);
    top.findings = std::mem::take(&mut assessment.sorted.findings);
    top.suppressed = std::mem::take(&mut assessment.sorted.suppressed);
    let mut top = concluded(top, settings);
    top.model_usage = settings.agenda.model.as_ref().map(crate::model::Model::usage);
    let summary = |(name, record): &(String, Record)| ServerSummary {
        name: name.clone(),
        verdict: record.verdict.clone(),
        statistics: record.statistics.clone(),
    };
    top.servers = is_set.then(|| servers.iter().map(summary).collect());

    let owners: Vec<&mut Record> =
        if is_set { servers.iter_mut().map(|(_, record)| record).collect() } else { vec![&mut top] };
    for (record, (examined, locations)) in
        owners.into_iter().zip(assessment.members.into_iter().zip(assessment.tool_locations))
    {
        record.interview = examined.member.conducted.interview;
        record.tool_locations = locations;
    }
    let context = Context {
        category: settings.output.category.clone().unwrap_or_else(|| assessment.whole.name.clone()),
        title: assessment.whole.name,
        fail_on: settings.policy.fail_on,
        saved_file: settings.input.saved_file().map(|path| tree.display_path(path)),
        source_links: links::from_environment(),
        notices: tree.cut_short().into_iter().collect(),
        is_diff: matches!(settings.input, Input::Diff(_)),
        new_baseline: None,
    };
    Results { record: top, servers, context }
}

/// The record of these members, as yet without findings and interview.
fn record(assessment: &Assessment, members: &[&Examined], is_top: bool, settings: &Settings) -> Record {
    let checks: Vec<&Checked> =
        members.iter().map(|examined| &examined.checked).chain(is_top.then_some(&assessment.set)).collect();
    let is_several = is_top && members.iter().any(|examined| examined.member.name.is_some());
    let causes: Vec<String> = (members.iter().map(|examined| &examined.member))
        .filter_map(|member| {
            let cause = settings.secrets.scrub(member.conducted.failure.as_deref()?);
            Some(if is_several { format!("server {}: {cause}", code(member.key())) } else { cause.into_owned() })
        })
        .collect();
    let tools: Vec<_> = members
        .iter()
        .flat_map(|it| it.member.conducted.interview.tools.iter().zip(it.tokens.iter().copied()))
        .collect();
    let test = members
        .first()
        .filter(|_| !is_several)
        .and_then(|it| it.member.conducted.interview.functional_test_scorecard.as_ref());

    let mut not_run: Vec<NotRun> = Vec::new();
    for skipped in
        checks.iter().flat_map(|checked| &checked.not_run).filter(|skipped| settings.policy.runs(&skipped.rule))
    {
        if !not_run.iter().any(|listed| listed.rule == skipped.rule) {
            not_run.push(skipped.clone());
        }
    }
    let mut seen: HashSet<&str> = not_run.iter().map(|skipped| skipped.rule.as_str()).collect();
    let ran = checks.iter().flat_map(|checked| &checked.ran).chain(assessment.gates.iter().filter(|_| is_top));
    let has_seen_all = members.iter().all(|examined| examined.member.conducted.has_catalog);
    let passed = ran
        .filter(|rule| has_seen_all && settings.policy.runs(rule) && seen.insert(rule))
        .map(|rule| (*rule).to_owned())
        .collect();
    Record {
        format_version: FORMAT_VERSION,
        verdict: settings.policy.verdict(&[], (!causes.is_empty()).then(|| causes.join("\n\n"))),
        statistics: Statistics { tools: statistics::of_tools(&tools), calls: test.map(exercise::call_statistics) },
        servers: None,
        interview: Interview::default(),
        model_usage: None,
        tool_locations: BTreeMap::new(),
        findings: Vec::new(),
        suppressed: Vec::new(),
        mended: assessment.mended.clone(),
        changes: assessment.comparison.as_ref().map(|comparison| comparison.changes.clone()).unwrap_or_default(),
        token_change: assessment
            .comparison
            .as_ref()
            .filter(|_| has_seen_all)
            .map(|comparison| comparison.tokens.clone()),
        compatibility: if has_seen_all { worst_fits(&checks) } else { Vec::new() },
        passed,
        not_run,
    }
}

/// Settles what depends on the record's findings.
fn concluded(mut record: Record, settings: &Settings) -> Record {
    let found = record.findings.iter().chain(record.suppressed.iter().map(|suppressed| &suppressed.finding));
    let fired: HashSet<&str> = found.map(|finding| finding.rule.as_str()).collect();
    record.passed.retain(|rule| !fired.contains(rule.as_str()));
    record.verdict = settings.policy.verdict(&record.findings, record.verdict.cause.take());
    record
}

fn worst_fits(checks: &[&Checked]) -> Vec<Compatibility> {
    let mut fits: Vec<Compatibility> = Vec::new();
    for fit in checks.iter().flat_map(|checked| &checked.compatibility) {
        match fits.iter_mut().find(|known| known.target == fit.target) {
            Some(known) => {
                known.status = known.status.max(fit.status);
                known.tools_affected += fit.tools_affected;
            }
            None => fits.push(fit.clone()),
        }
    }
    fits
}
