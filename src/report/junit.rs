//! JUnit XML: a case for each finding, each rule that found nothing, and each test step.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{Results, TOOL_NAME, digest, safe};
use crate::record::{Finding, Record, Severity, TestRun};
use crate::wording::shorten;

pub(super) fn report(results: &Results) -> Report {
    // Jenkins takes the last dot of a class name for the end of the package.
    let package = safe::line(&shorten(&results.context.category, 100)).replace('.', "_");
    let mut report = Report::new(TOOL_NAME);
    report.add_test_suite(suite(&package, rule_cases(results, &package)));
    for (server, record) in results.interviewed() {
        if let Some(test) = &record.interview.functional_test_scorecard {
            let class = format!(
                "{package}.{}tests",
                server.map(|name| safe::line(name).replace('.', "_") + " ").unwrap_or_default()
            );
            report.add_test_suite(suite(&class, step_cases(results, record, test, &class)));
        }
    }
    report.set_time(report.test_suites.iter().filter_map(|suite| suite.time).sum());
    report
}

fn suite(name: &str, cases: Vec<TestCase>) -> TestSuite {
    let mut suite = TestSuite::new(name);
    suite.set_time(cases.iter().filter_map(|case| case.time).sum()).add_test_cases(cases);
    suite
}

fn case(class: &str, name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(safe::line(name), status);
    case.set_classname(class).set_time(Duration::ZERO);
    case
}

/// Readers differ in whether they show the attribute or the text, so the message is in both.
fn explained(mut status: TestCaseStatus, message: &str, details: &str) -> TestCaseStatus {
    status.set_message(safe::line(message)).set_description(safe::lines(details));
    status
}

fn details(finding: &Finding) -> String {
    let place = digest::place(finding).map(|place| format!("\nAt {}", safe::line(&place))).unwrap_or_default();
    format!("{}: {}\n{}{place}", finding.severity, safe::line(&digest::message(finding)), safe::line(&finding.help))
}

fn failure(findings: &[&Finding], extra: &str) -> TestCaseStatus {
    let all: Vec<String> =
        findings.iter().map(|finding| details(finding)).chain((!extra.is_empty()).then(|| extra.to_owned())).collect();
    let message = findings.first().map(|first| digest::message(first)).unwrap_or_default();
    let mut status = explained(TestCaseStatus::non_success(NonSuccessKind::Failure), &message, &all.join("\n\n"));
    status.set_type(findings.first().map_or("", |first| &first.rule));
    status
}

fn rule_cases(results: &Results, package: &str) -> Vec<TestCase> {
    let record = &results.record;
    let class = |rule: &str| format!("{package}.{rule}");
    let mut cases = Vec::new();
    if let Some(cause) = &record.verdict.cause {
        let status = explained(
            TestCaseStatus::non_success(NonSuccessKind::Error),
            cause.lines().next().unwrap_or_default(),
            cause,
        );
        cases.push(case(&class("interview"), "the interview finishes", status));
    }
    for finding in &record.findings {
        // GitLab keeps only the first of two cases with one name.
        let name = format!(
            "{} {} {} [{}]",
            finding.subject.kind.noun(),
            shorten(&finding.subject.name, 100),
            shorten(&finding.pointer, 150),
            finding.fingerprint
        );
        let fails = results.context.fails(finding);
        let mut case =
            case(&class(&finding.rule), &name, if fails { failure(&[finding], "") } else { TestCaseStatus::success() });
        if !fails {
            case.set_system_out(details(finding));
        }
        cases.push(case);
    }
    cases.extend(record.passed.iter().map(|rule| case(&class(rule), rule, TestCaseStatus::success())));
    for skipped in record.not_run.iter().filter(|_| record.verdict.cause.is_none()) {
        cases.push(case(
            &class(&skipped.rule),
            &skipped.rule,
            explained(TestCaseStatus::skipped(), &skipped.reason, &skipped.reason),
        ));
    }
    // Jenkins fails a report with no case, as when every finding is suppressed.
    if cases.is_empty() {
        cases.push(case(&class("interview"), "the interview finishes", TestCaseStatus::success()));
    }
    cases
}

fn step_cases(results: &Results, record: &Record, test: &TestRun, class: &str) -> Vec<TestCase> {
    let is_red = |finding: &&Finding| {
        finding.step.is_some() && (finding.severity == Severity::Error || results.context.fails(finding))
    };
    let red: Vec<&Finding> = record.findings.iter().filter(is_red).collect();
    let cases = test.cases().into_iter().map(|step| {
        let own: Vec<&Finding> = red.iter().copied().filter(|finding| step.shows(finding)).collect();
        let status = match &step.skipped {
            _ if !own.is_empty() => failure(&own, &format!("The call: {}", safe::line(&step.call))),
            Some(reason) => explained(TestCaseStatus::skipped(), reason, reason),
            None => TestCaseStatus::success(),
        };
        let mut case = case(class, &step.id, status);
        case.set_time(Duration::try_from_secs_f64(step.seconds).unwrap_or_default());
        case
    });
    cases.collect()
}
