//! Hints that cannot all be true.

use crate::rules::prelude::*;

const DESTROYING: [&str; 4] = ["delete", "destroy", "purge", "erase"];
/// Words that make a tool about a deletion, not one that deletes.
const ABOUT: [&str; 10] = ["preview", "dry", "check", "plan", "status", "impact", "history", "log", "info", "help"];

pub(super) static CONTRADICTORY_HINTS: Rule = Rule {
    id: "contradictory-hints",
    severity: Warning,
    summary: "A tool claims to be read-only and also to destroy.",
    why: "Clients run read-only tools without asking. A read-only tool whose name starts with `delete` or the like is a \
          warning. Both `readOnlyHint` and `destructiveHint` set is a note: the protocol ignores the second then, and \
          some SDKs set it by default.",
    fix: "Set `readOnlyHint` to `false` if the tool changes anything, and otherwise `destructiveHint` to `false`.",
    sources: &[sources::MCP_SCHEMA],
    example: Example::Tool {
        bad: r#"{"name": "delete_station", "annotations": {"readOnlyHint": true, "destructiveHint": true}}"#,
        good: r#"{"name": "delete_station", "annotations": {"readOnlyHint": false, "destructiveHint": true}}"#,
    },
    check: Check::Tool(|tool, report| {
        let hints = &tool.json["annotations"];
        if hints["readOnlyHint"] != true {
            return;
        }
        let name = tool.name.unwrap_or_default();
        let (verb, lower) = (first_word(name).to_ascii_lowercase(), name.to_ascii_lowercase());
        if DESTROYING.contains(&verb.as_str()) && !ABOUT.iter().any(|word| lower.contains(word)) {
            let fault =
                tool.fault("/annotations/readOnlyHint", format!("is marked read-only, but its name says `{verb}`"));
            report.add(fault.help("Set `readOnlyHint` to `false`, or rename the tool if it changes nothing."));
        } else if hints["destructiveHint"] == true {
            report.add(
                tool.fault("/annotations/destructiveHint", "is marked both read-only and destructive").severity(Note),
            );
        }
    }),
    ..Rule::BLANK
};

/// The first word of a name in snake case, camel case or capitals.
fn first_word(name: &str) -> &str {
    let is_in_capitals = !name.contains(|c: char| c.is_ascii_lowercase());
    let ends_word = |(offset, c): &(usize, char)| {
        !c.is_ascii_alphabetic() || (*offset > 0 && c.is_ascii_uppercase() && !is_in_capitals)
    };
    name.char_indices().find(ends_word).map_or(name, |(end, _)| &name[..end])
}
