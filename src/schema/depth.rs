//! How many levels of parameters a schema has.

use std::collections::HashMap;

use serde_json::Value;

use super::{Resolution, children, resolve};

const MAX_STEPS_DOWN: usize = 256;

/// The levels of parameters, following `$ref`: 0 is none and 1 is flat. A cycle counts once.
pub(crate) fn depth(schema: &Value) -> usize {
    levels(schema, schema, &mut HashMap::new(), 0)
}

fn levels(root: &Value, schema: &Value, known: &mut HashMap<*const Value, usize>, steps: usize) -> usize {
    if let Some(levels) = known.get(&std::ptr::from_ref(schema)) {
        return *levels;
    }
    if steps > MAX_STEPS_DOWN {
        return 0;
    }
    known.insert(schema, 0);
    let mut most = match schema["$ref"].as_str().map(|reference| resolve(root, reference)) {
        Some(Resolution::Found { schema, .. }) => levels(root, schema, known, steps + 1),
        _ => 0,
    };
    for child in children(schema, "") {
        if !matches!(child.keyword, "$defs" | "definitions" | "not" | "if") {
            most = most.max(usize::from(child.keyword == "properties") + levels(root, child.schema, known, steps + 1));
        }
    }
    known.insert(schema, most);
    most
}
