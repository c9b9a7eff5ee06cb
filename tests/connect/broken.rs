//! Any server, however broken, ends the run with the right code and the cause.

use serde_json::{Value, json};

use crate::common::{Project, tool};
use crate::{TRANSPORTS, Transport, doing, incidents, interview_over};

const STREAMS: [Transport; 3] = [Transport::Stdio, Transport::Events, Transport::OldSse];

#[track_caller]
fn listing_fails(transports: &[Transport], actions: Value, timeout: &str, cause: &str) {
    for transport in transports {
        let run = interview_over(*transport, &doing("tools/list", actions.clone()), &["--timeout", timeout])
            .exits(3)
            .says(cause);
        assert!(run.record["verdict"]["cause"].as_str().unwrap().contains(cause));
    }
}

fn answer_with(tools: &str) -> Value {
    json!({ "raw": format!(r#"{{"jsonrpc":"2.0","id":$ID,"result":{{"tools":[{tools}]}}}}"#) })
}

#[test]
fn a_program_that_is_missing() {
    Project::new().run(&["no-such-program --flag"]).exits(3).says("`no-such-program --flag`").says("not found");
}

#[test]
fn an_exit_shows_the_status_and_the_end_of_stderr() {
    let dying =
        json!([{ "stderr": "first\n", "times": 50 }, { "stderr": "Error: DATABASE_URL is not set" }, { "exit": 7 }]);
    for script in [json!({ "start": dying }), doing("tools/list", dying.clone())] {
        Project::new()
            .interview(&script, &[])
            .exits(3)
            .says("exited with status 7")
            .says("| Error: DATABASE_URL is not set");
    }
    listing_fails(&[Transport::Events, Transport::Json], json!({ "exit": 1 }), "30", "connection was dropped");
}

#[test]
fn silence() {
    listing_fails(&TRANSPORTS, json!({ "hang": true }), "0.5", "no answer in 0.5 s");
    let mute = json!({ "on": { "server/discover": { "hang": true }, "initialize": { "hang": true } } });
    for transport in STREAMS {
        interview_over(transport, &mute, &["--startup-timeout", "1"])
            .exits(3)
            .says("no answer in 1 s")
            .says("--startup-timeout");
    }
}

#[test]
fn endless_dribbling() {
    listing_fails(&TRANSPORTS, json!({ "forever": [{ "bytes": " " }, { "sleep": 20 }] }), "0.5", "no answer in 0.5 s");
}

#[test]
fn an_endless_line_or_event() {
    listing_fails(
        &TRANSPORTS,
        json!({ "forever": { "bytes": "x", "times": 1 << 20 } }),
        "60",
        "past the limit of 32 MiB",
    );
    let data_lines = json!({ "forever": { "bytes": format!("data: {}\n", "x".repeat(1 << 20)) } });
    listing_fails(&[Transport::Events, Transport::OldSse], data_lines, "60", "past the limit of 32 MiB");
}

#[test]
fn a_small_message_of_very_many_values() {
    listing_fails(
        &[Transport::Stdio, Transport::Json],
        answer_with(&format!("{}0", "0,".repeat(600_000))),
        "60",
        "500,000 JSON values",
    );
}

#[test]
fn endless_floods() {
    let floods = [
        json!({ "notify": "notifications/message" }),
        json!({ "raw": r#"{"jsonrpc":"2.0","id":"s","method":"ping"}"# }),
    ];
    for flood in floods {
        listing_fails(&STREAMS, json!({ "forever": flood }), "0.5", "no answer in 0.5 s");
    }
    listing_fails(
        &[Transport::Stdio],
        json!({ "forever": { "stderr": "noise", "times": 1000 } }),
        "0.5",
        "no answer in 0.5 s",
    );
    listing_fails(
        &[Transport::Stdio],
        json!({ "forever": { "raw": "noise" } }),
        "0.5",
        "no MCP message to stdout: `noise`",
    );
}

#[test]
fn cursors_that_repeat_or_never_end() {
    let page = |cursor| json!({ "result": { "tools": [tool("get_hours")], "nextCursor": cursor } });
    listing_fails(&TRANSPORTS, page("same"), "30", r#"the cursor `"same"` twice"#);
    listing_fails(&[Transport::Stdio, Transport::Json], page("$N"), "30", "limit of 1,000 pages");
    listing_fails(&[Transport::Stdio], json!([{ "sleep": 50 }, page("$N")]), "0.5", "10 times --timeout");
    listing_fails(
        &[Transport::Stdio],
        json!({ "result": { "tools": vec![0; 20_001] } }),
        "30",
        "limit of 20,000 entries",
    );
}

#[test]
fn wrong_or_missing_ids() {
    listing_fails(
        &TRANSPORTS,
        json!({ "raw": r#"{"jsonrpc":"2.0","id":999,"result":{"tools":[]}}"# }),
        "60",
        "an id that was never sent",
    );
    listing_fails(
        &[Transport::Stdio, Transport::Json],
        json!({ "raw": r#"{"jsonrpc":"2.0","result":{"tools":[]}}"# }),
        "60",
        "without an id",
    );
}

#[test]
fn faults_that_leave_the_meaning_clear_are_findings() {
    let described = |text: &str| {
        answer_with(&format!(
            r#"{{"name":"get_hours","description":"{text}","inputSchema":{{"type":"object","properties":{{}}}}}}"#
        ))
    };
    let plain =
        |frame: &str| json!({ "raw": frame.replace("TOOLS", &json!({ "tools": [tool("get_hours")] }).to_string()) });
    for (actions, fault) in [
        (described("caf$BAD"), "is not valid UTF-8"),
        (described(r"cut \\ud83d \ud83d\ude00 \ud83d"), "holds half of a surrogate pair"),
        (plain(r#"{"id":$ID,"result":TOOLS}"#), r#"lacks "jsonrpc": "2.0""#),
        (plain(r#"{"jsonrpc":"2.0","id":"$ID","result":TOOLS}"#), "gives a numeric id back as a string"),
        (plain(r#"{"jsonrpc":"2.0","id":$ID,"result":TOOLS,"error":null}"#), "has both a result and an error"),
    ] {
        for transport in TRANSPORTS {
            let run = interview_over(transport, &doing("tools/list", actions.clone()), &[]).exits(1);
            assert_eq!((incidents(&run), &run.record["statistics"]["tools"]["count"]), (vec![fault], &json!(1)));
        }
    }
}

#[test]
fn answers_that_nobody_asked_for_are_findings() {
    let twice = doing("initialize", json!([{ "default": true }, { "default": true }]));
    assert_eq!(incidents(&Project::new().interview(&twice, &[]).exits(1)), ["answers a request a second time"]);
    let chatty =
        doing("notifications/initialized", json!({ "error": { "code": -32601, "message": "Method not found" } }));
    assert_eq!(incidents(&Project::new().interview(&chatty, &[]).exits(1)), ["answers a notification"]);
}

#[test]
fn answers_that_cannot_be_read() {
    listing_fails(&TRANSPORTS, answer_with(r#"{"name":"a","inputSchema":{"maximum":NaN}}"#), "60", "JSON has no NaN");
    listing_fails(&TRANSPORTS, answer_with(&("[".repeat(10_000) + &"]".repeat(10_000))), "60", "limit of 128 levels");
    listing_fails(&[Transport::Stdio], json!({ "result": { "tools": null } }), "60", "no `tools` array");
}

#[test]
fn a_description_of_two_million_spaces() {
    let mut blank = tool("get_hours");
    blank["description"] = "a$SPACES(2000000)b".into();
    let run = Project::new().interview(&json!({ "tools": [blank] }), &[]).exits(0);
    assert!(run.record["statistics"]["tools"]["tokens"].as_u64().unwrap() > 10_000);
}
