//! A run in figures, in test cases and in one sentence.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::calls::{Call, Ending, request};
use super::examine::{content_types, text_of};
use crate::record::{CallStatistics, Failure, SubjectKind, TestRun};
use crate::secrets::Secrets;
use crate::tokens;
use crate::wording::{counted, grouped};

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
    /// The id of an earlier case that failed in the same way. A fault is reported once, with its first step, so the
    /// findings that name that case hold for this one too.
    pub fails_like: Option<String>,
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
        let mut first_with_fault = HashMap::new();
        let mut cases = Vec::new();
        for call in self.calls() {
            let first = shared_fault(&call).map(|fault| first_with_fault.entry(fault).or_insert(call.id.clone()));
            cases.push(TestCase {
                fails_like: first.filter(|first| **first != call.id).cloned(),
                subject: call.name.to_owned(),
                call: call.request(),
                seconds: call.trace.latency_ms.unwrap_or(0) as f64 / 1000.0,
                skipped: None,
                id: call.id,
            });
        }
        let skipped = |id: String, subject: &str, call: String, reason: &str| {
            let (subject, skipped) = (subject.to_owned(), Some(reason.to_owned()));
            TestCase { id, subject, call, seconds: 0.0, skipped, fails_like: None }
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
        let tool_calls = || calls.iter().filter(|call| call.kind == SubjectKind::Tool);
        let called: BTreeSet<&str> = tool_calls().map(|call| call.name).collect();
        let only_declined = |name: &&&str| {
            let mut earnest = tool_calls().filter(|call| call.name == **name && call.is_in_earnest()).peekable();
            earnest.peek().is_some() && earnest.all(|call| call.ending() == Ending::Declined)
        };
        let mut line = format!(
            "Exercised {} of {} in {}",
            grouped(called.len()),
            counted(called.len() + self.skipped_tools.len(), "tool"),
            counted(self.steps.len(), "call")
        );
        for kind in [SubjectKind::Resource, SubjectKind::Prompt] {
            let names: BTreeSet<&str> = self.reads.iter().filter(|it| it.kind == kind).map(|it| &*it.name).collect();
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

/// What the calls that share one finding have in common: the subject, where it matters, and the kind of fault.
fn shared_fault<'a>(call: &Call<'a>) -> Option<(SubjectKind, &'a str, &'static str)> {
    let facts = call.trace.examination.as_ref();
    let fault = match &call.trace.failure {
        Some(Failure::Crash { .. }) => "crash",
        Some(Failure::Timeout { .. }) => "timeout",
        Some(Failure::Unreadable { .. }) => "malformed",
        Some(_) => return None,
        None if facts?.malformed.is_some() => "malformed",
        None if facts?.mismatch.is_some() && !facts?.is_error => "mismatch",
        None if facts?.lacks_structured => "unstructured",
        None if !facts?.lacks.is_empty() => return Some((call.kind, "", "lacks")),
        None => return None,
    };
    Some((call.kind, call.name, fault))
}
