//! A run in figures, in test cases and in one sentence.

use std::collections::{BTreeMap, BTreeSet};

use super::calls::{Call, request};
use super::examine::{content_types, text_of};
use crate::record::{CallStatistics, Examination, Failure, Finding, SubjectKind, TestRun};
use crate::secrets::Secrets;
use crate::tokens;
use crate::wording::{counted, grouped};

/// The tokens of the smallest context that the rule `openai-token-length` knows.
pub(crate) const SMALLEST_CONTEXT: usize = 128_000;

/// A step, a read or a skipped tool, as a test report lists it.
#[derive(Debug, Clone)]
pub(crate) struct TestCase {
    /// Unique in a run and stable between runs. Findings name it as their `step`.
    pub id: String,
    /// The tool, the prompt or the resource's URI.
    pub subject: String,
    /// The method and its parameters. Empty for a skipped tool.
    pub call: String,
    pub seconds: f64,
    pub skipped: Option<String>,
    /// The rules whose error this case showed, each with the kind of that finding's subject.
    errors: Vec<(&'static str, SubjectKind)>,
}

impl TestCase {
    /// Whether `finding` holds for this case. A fault of several steps is reported once, and names only one of them.
    pub(crate) fn shows(&self, finding: &Finding) -> bool {
        let subject = &finding.subject;
        finding.step.as_ref() == Some(&self.id)
            || self.errors.iter().any(|(rule, kind)| (*rule, *kind) == (&*finding.rule, subject.kind))
                && (subject.kind == SubjectKind::Server || subject.name == self.subject)
    }
}

pub(crate) fn call_statistics(run: &TestRun) -> CallStatistics {
    let mut statistics = CallStatistics { count: run.steps.len(), ..CallStatistics::default() };
    let mut output_tokens = Vec::new();
    for step in &run.steps {
        let (is_error, tokens, types) = match (&step.trace.examination, &step.tool_output) {
            (Some(facts), _) => (facts.is_error, facts.text.tokens, facts.content_types.clone()),
            (None, Some(output)) => (
                output["isError"] == true,
                tokens::count(&text_of(output, SubjectKind::Tool)),
                content_types(output, SubjectKind::Tool, &Secrets::default()),
            ),
            (None, None) => continue,
        };
        statistics.errors += usize::from(is_error);
        output_tokens.push(tokens);
        for (name, count) in types {
            let total = statistics.content_types.entry(name).or_default();
            *total = total.saturating_add(count);
        }
    }
    statistics.results = output_tokens.len();
    statistics.exceptions = statistics.count - statistics.results;
    statistics.output_tokens = output_tokens.into_iter().collect();
    let latencies: Vec<usize> = run.steps.iter().filter_map(|step| step.trace.latency_ms).collect();
    statistics.latency_ms = (!latencies.is_empty()).then(|| latencies.into_iter().collect());
    statistics
}

impl TestRun {
    pub(crate) fn cases(&self) -> Vec<TestCase> {
        let mut cases = Vec::new();
        for call in self.calls() {
            cases.push(TestCase {
                errors: errors_of(&call),
                subject: call.name.to_owned(),
                call: call.request(),
                seconds: call.trace.latency_ms.unwrap_or(0) as f64 / 1000.0,
                skipped: None,
                id: call.id,
            });
        }
        let skipped = |id: String, subject: &str, call: String, reason: &str| {
            let (subject, skipped) = (subject.to_owned(), Some(reason.to_owned()));
            TestCase { id, subject, call, seconds: 0.0, skipped, errors: Vec::new() }
        };
        for step in &self.unsent {
            let call = request(step.kind, &step.name, &step.arguments);
            cases.push(skipped(step.id.clone(), &step.name, call, step.reason.explanation()));
        }
        for tool in self.skipped_tools.iter().filter(|tool| !self.unsent.iter().any(|step| step.name == tool.name)) {
            cases.push(skipped(format!("{}/skipped", tool.name), &tool.name, String::new(), tool.reason.explanation()));
        }
        cases
    }

    /// Names between backticks are flags; the sentence holds no text of the server.
    pub(crate) fn coverage_line(&self) -> String {
        let calls = self.calls();
        let tool_calls = || calls.iter().filter(|call| call.kind == SubjectKind::Tool && !call.trace.unlisted);
        let called: BTreeSet<&str> = tool_calls().map(|call| call.name).collect();
        let only_declined = |name: &&&str| {
            let mut earnest = tool_calls().filter(|call| call.name == **name && call.is_in_earnest()).peekable();
            earnest.peek().is_some() && earnest.all(|call| call.is_honestly_declined())
        };
        let mut line = format!(
            "Exercised {} of {} in {}",
            grouped(called.len()),
            counted(called.len() + self.skipped_tools.len(), "tool"),
            counted(self.steps.len(), "call")
        );
        for kind in [SubjectKind::Resource, SubjectKind::Prompt] {
            let names: BTreeSet<&str> =
                self.reads.iter().filter(|it| it.kind == kind && !it.trace.unlisted).map(|it| &*it.name).collect();
            if !names.is_empty() {
                line += &format!(", {}", counted(names.len(), kind.noun()));
            }
        }
        match called.iter().filter(only_declined).count() {
            0 => {}
            declined => line += &format!("; {} declined every valid call", counted(declined, "tool")),
        }
        let mut skipped = BTreeMap::new();
        self.skipped_tools.iter().for_each(|tool| *skipped.entry(tool.reason).or_insert(0) += 1);
        for (reason, count) in skipped {
            line += &format!("; {} skipped ({})", grouped(count), reason.explanation());
        }
        line + "."
    }
}

fn errors_of(call: &Call) -> Vec<(&'static str, SubjectKind)> {
    let (failure, none) = (&call.trace.failure, Examination::default());
    let facts = call.trace.examination.as_ref().unwrap_or(&none);
    let is_malformed = facts.malformed.is_some() || matches!(failure, Some(Failure::Unreadable { .. }));
    let errors = [
        ("call-crash", call.kind, matches!(failure, Some(Failure::Crash { .. })) || call.trace.lost_after.is_some()),
        ("call-timeout", call.kind, matches!(failure, Some(Failure::Timeout { .. }))),
        ("malformed-result", call.kind, is_malformed),
        ("malformed-result", SubjectKind::Server, !facts.lacks.is_empty()),
        ("result-withheld", call.kind, call.is_withheld()),
        ("structured-content-missing", call.kind, facts.lacks_structured),
        ("structured-content-mismatch", call.kind, facts.mismatch.is_some() && !facts.is_error),
        ("openai-token-length", call.kind, facts.largest().tokens > SMALLEST_CONTEXT),
    ];
    errors.into_iter().filter(|(.., holds)| *holds).map(|(rule, kind, _)| (rule, kind)).collect()
}
