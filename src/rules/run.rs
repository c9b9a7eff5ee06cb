//! Running the rules and gathering what they say.

use std::collections::BTreeSet;

use super::{Check, Options, Report, Target, all};
use crate::record::{Compatibility, Finding, Fit, Interview, NotRun, Subject, SubjectKind, revision};

/// What the rules made of a server or of a set.
#[derive(Debug, Default)]
pub(crate) struct Checked {
    /// In the order of the rules, then of the catalog.
    pub findings: Vec<Finding>,
    /// The rules that applied and ran to their end, with findings or without.
    pub ran: Vec<&'static str>,
    pub not_run: Vec<NotRun>,
    pub compatibility: Vec<Compatibility>,
}

/// An interview, as a rule sees it.
pub(super) struct Server<'a> {
    pub interview: &'a Interview,
    /// The protocol revision to judge by.
    pub revision: &'a str,
    /// The tokens of each tool.
    pub tool_tokens: &'a [usize],
}

impl Server<'_> {
    pub(super) fn subject(&self) -> Subject {
        self.interview.server_subject()
    }
}

/// One server of a set: its configured name, its interview and the tokens of each tool.
pub(super) type Member<'a> = (&'a str, &'a Interview, &'a [usize]);

/// Runs every rule about one server that applies to the selected targets.
pub(crate) fn check(interview: &Interview, tool_tokens: &[usize], options: &Options) -> Checked {
    let asked = options.protocol.as_deref().filter(|asked| revision::KNOWN.contains(asked));
    let revision = asked.filter(|_| interview.protocol_version().is_none()).unwrap_or(interview.revision());
    let server = Server { interview, revision, tool_tokens };
    let reports = all().filter(|rule| rule.applies_to(&options.targets)).filter_map(|rule| {
        let mut report = Report::new(rule, options);
        match rule.check {
            Check::Server(check) => check(&server, &mut report),
            Check::Set(_) | Check::Policy => return None,
        }
        Some(report)
    });
    gather(reports.collect(), interview.tools.len(), options)
}

/// Runs the rules about what only a set of servers shows.
pub(crate) fn check_set(servers: &[Member], options: &Options) -> Checked {
    let reports = all().filter(|rule| rule.applies_to(&options.targets)).filter_map(|rule| {
        let Check::Set(check) = rule.check else { return None };
        let mut report = Report::new(rule, options);
        check(servers, &mut report);
        Some(report)
    });
    gather(reports.collect(), servers.iter().map(|(_, interview, _)| interview.tools.len()).sum(), options)
}

fn gather(reports: Vec<Report>, tool_count: usize, options: &Options) -> Checked {
    let compatibility = options.targets.iter().map(|target| compatibility(target, &reports, tool_count)).collect();
    let mut checked = Checked { compatibility, ..Checked::default() };
    for report in reports {
        match report.not_run {
            Some(reason) => checked.not_run.push(NotRun { rule: report.rule.id.to_owned(), reason }),
            None if report.applied => checked.ran.push(report.rule.id),
            None => {}
        }
        checked.findings.extend(report.findings.into_iter().map(|(finding, _)| finding));
    }
    checked
}

fn compatibility(target: Target, reports: &[Report], tool_count: usize) -> Compatibility {
    let (mut status, mut tools, mut all_tools) = (Fit::Works, BTreeSet::new(), false);
    for (finding, fits) in reports.iter().flat_map(|report| &report.findings) {
        for (_, fit) in fits.iter().filter(|(broken, fit)| *broken == target && *fit != Fit::Works) {
            status = status.max(*fit);
            match finding.subject.kind {
                SubjectKind::Tool => drop(tools.insert((&finding.server, finding.subject.index))),
                SubjectKind::Server => all_tools |= *fit == Fit::Refused,
                _ => {}
            }
        }
    }
    let tools_affected = if all_tools { tool_count } else { tools.len() };
    Compatibility { target: target.id().to_owned(), status, tools_affected }
}
