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
        let starts_with = |verb: &&str| {
            name.split_at_checked(verb.len()).is_some_and(|(start, rest)| {
                start.eq_ignore_ascii_case(verb) && !rest.starts_with(|c: char| c.is_ascii_lowercase())
            })
        };
        let lower = name.to_ascii_lowercase();
        if let Some(verb) =
            DESTROYING.into_iter().find(starts_with).filter(|_| !ABOUT.iter().any(|word| lower.contains(word)))
        {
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
