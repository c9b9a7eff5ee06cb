//! Counting o200k tokens, offline.

use serde_json::{Map, Value};

/// The tokenizer overflows its stack on a very long run of one kind of character, so text is cut
/// inside runs longer than this. No real word comes close, so real counts are exact.
const LONGEST_RUN: usize = 4096;

/// Starts loading the tokenizer, so that it is ready when the server has answered.
pub(crate) fn preload() {
    std::thread::spawn(tiktoken_rs::o200k_base_singleton);
}

pub(crate) fn count(text: &str) -> usize {
    let tokenizer = tiktoken_rs::o200k_base_singleton();
    let kind = |c: char| (c.is_whitespace(), c.is_alphanumeric());
    let (mut total, mut start, mut run, mut last) = (0, 0, 0, kind(' '));
    for (offset, character) in text.char_indices() {
        run = if kind(character) == last { run + 1 } else { 0 };
        last = kind(character);
        if run == LONGEST_RUN {
            total += tokenizer.count_ordinary(&text[start..offset]);
            (start, run) = (offset, 0);
        }
    }
    total + tokenizer.count_ordinary(&text[start..])
}

/// The tokens of the compact JSON of a tool's name, description and input schema, in that order.
pub(crate) fn of_tool(tool: &Value) -> usize {
    let shown: Map<String, Value> = ["name", "description", "inputSchema"]
        .into_iter()
        .filter_map(|key| Some((key.to_owned(), tool.get(key)?.clone())))
        .collect();
    count(&Value::Object(shown).to_string())
}

/// `of_tool` for each tool, on all cores.
pub(crate) fn of_tools(tools: &[Value]) -> Vec<usize> {
    use rayon::prelude::*;
    tools.par_iter().map(of_tool).collect()
}
