//! The sections about the functional test.

use super::{Page, code, json_block, paragraph, spread_table, table};
use crate::wording::{grouped, shorten};

const NO_TEST: &str = "No tool was called; `--test` does that.";

pub(super) fn call_statistics(page: &Page) -> String {
    let Some(calls) = &page.record.statistics.calls else { return paragraph(NO_TEST) };
    let counts = [calls.count, calls.results, calls.errors, calls.exceptions].map(grouped);
    let spreads = [("Output tokens", calls.output_tokens)]
        .into_iter()
        .chain(calls.latency_ms.map(|latency| ("Latency (ms)", latency)));
    let types = calls.content_types.iter().map(|(name, count)| [code(&shorten(name, 100)), grouped(*count)]);
    table(["Calls", "Results", "Errors", "Exceptions"], [counts])
        + &spread_table(spreads)
        + &table(["Content type", "Blocks"], types)
}

pub(super) fn functional_tests(page: &Page) -> String {
    let Some(test) = &page.record.interview.functional_test_scorecard else { return paragraph(NO_TEST) };
    let mut text = paragraph(&test.coverage_line()) + &paragraph(&test.plan);
    for (index, step) in test.steps.iter().enumerate() {
        text.push_str(&format!("### {}. {}\n\n", index + 1, code(&shorten(&step.tool_name, 200))));
        text.push_str(&page.details("Arguments", &json_block(&step.tool_arguments)));
        text.extend(step.tool_output.as_ref().map(|output| page.details("Result", &json_block(output))));
        text.extend(step.exception.as_deref().map(paragraph));
    }
    text
}
