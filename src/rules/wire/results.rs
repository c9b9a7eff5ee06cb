//! The fields around a list or a discovery, and the revision that the server speaks.

use std::collections::{HashMap, HashSet};

use super::{observed, server_fault};
use crate::record::{Envelope, revision};
use crate::rules::prelude::*;

/// A field of a result: its name, whether it must be there, what it must be, and the test for that.
type Field = (&'static str, bool, &'static str, fn(&Value) -> bool);

const ANY_REVISION: [Field; 2] =
    [("nextCursor", false, "a string", Value::is_string), ("_meta", false, "an object", Value::is_object)];
const STATELESS: [Field; 3] = [
    ("resultType", true, "`\"complete\"`", |value| value == "complete"),
    ("ttlMs", true, "a whole number of milliseconds, zero or more", |value| {
        value.as_f64().is_some_and(|number| number >= 0.0 && number.fract() == 0.0)
    }),
    ("cacheScope", true, "`\"public\"` or `\"private\"`", |value| value == "public" || value == "private"),
];
const DISCOVERY: Field = ("supportedVersions", true, "a list of protocol revisions", |value| {
    value.as_array().is_some_and(|versions| versions.iter().all(Value::is_string))
});

pub(super) static MALFORMED_LIST_RESULT: Rule = Rule {
    id: "malformed-list-result",
    severity: Error,
    summary: "The result of a list or of `server/discover` lacks a field or has a wrong one.",
    why: "From 2026-07-28 these results must carry `resultType`, `ttlMs` and `cacheScope`, with one scope for all pages \
          of a list, and clients refuse them otherwise. In every revision `nextCursor` is a string or absent, never \
          `null`.",
    fix: "Send each field as the protocol's schema defines it.",
    limits: &[Limit::new(Mcp, Forbids, sources::MCP_SCHEMA)],
    sources: &[sources::MCP_CACHING, bug_report("https://github.com/browseros-ai/BrowserOS/issues/2504", "2026-09-01")],
    example: Example::Interview {
        bad: r#"{
          "initialize_result": {"protocolVersion": "2026-07-28"},
          "observed": {"envelopes": [{"method": "tools/list", "result": {"resultType": "complete"}}]}
        }"#,
        good: r#"{
          "initialize_result": {"protocolVersion": "2026-07-28"},
          "observed": {"envelopes": [
            {"method": "tools/list", "result": {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}}
          ]}
        }"#,
    },
    check: Check::Server(malformed_list_result),
    ..Rule::BLANK
};

fn malformed_list_result(server: &Server, report: &mut Report) {
    let Some(observed) = observed(server, report) else { return };
    let is_stateless = revision::is_stateless(server.revision);
    let (mut reported, mut scopes) = (HashSet::new(), HashMap::new());
    for Envelope { method, result } in &observed.envelopes {
        let mut add = |field: &'static str, what: String, help: String| {
            if reported.insert((method, field)) {
                let fault = server_fault(server, format!("answered {} {what}", code(method)));
                report.add(fault.help(help).discriminator(format!("{method} {field}")));
            }
        };
        let mut fields = ANY_REVISION.to_vec();
        if is_stateless {
            fields.extend(STATELESS.into_iter().chain((method == "server/discover").then_some(DISCOVERY)));
        }
        for (field, is_required, wanted, fits) in fields {
            let help = format!("Send `{field}` as {wanted}{}.", if is_required { "" } else { ", or leave it out" });
            match result.get(field) {
                Some(value) if !fits(value) => add(field, format!("with {} as `{field}`", shown(value)), help),
                None if is_required => add(field, format!("without `{field}`"), help),
                _ => {}
            }
        }
        if let Some(scope) = result["cacheScope"].as_str().filter(|_| is_stateless)
            && *scopes.entry(method).or_insert(scope) != scope
        {
            add(
                "cacheScope",
                "with pages that differ in `cacheScope`".to_owned(),
                "Give all pages one scope.".to_owned(),
            );
        }
    }
}

pub(super) static OLDER_PROTOCOL: Rule = Rule {
    id: "older-protocol",
    summary: "The server does not speak protocol 2026-07-28 yet.",
    why: "That revision replaces `initialize` and sessions with requests that stand alone. Clients that know both fall \
          back, at the cost of a round trip; a client that knows only the new one cannot connect.",
    fix: "Update to an SDK that speaks 2026-07-28 as well as the older revisions.",
    sources: &[sources::MCP_VERSIONING],
    example: Example::Interview {
        bad: r#"{"initialize_result": {"protocolVersion": "2025-11-25"}, "observed": {"probed": true}}"#,
        good: r#"{"initialize_result": {"protocolVersion": "2026-07-28"}, "observed": {"probed": true}}"#,
    },
    check: Check::Server(|server, report| {
        let Some(observed) = observed(server, report) else { return };
        let spoken = server.interview.protocol_version().unwrap_or(server.revision);
        if observed.supported_versions.iter().map(String::as_str).chain([spoken]).any(revision::is_stateless) {
            return;
        }
        if observed.probed {
            let predicate = format!("speaks protocol {}, but not yet {}", code(spoken), revision::STATELESS);
            report.add(server_fault(server, predicate).at("/protocolVersion"));
        } else {
            report.not_run("the server was not asked for 2026-07-28");
        }
    }),
    ..Rule::BLANK
};
