//! Telling a text that reports a failure from one that only mentions errors.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// How failures start. A stack trace counts only near the top, since a log or a file may well quote one.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        \A [\s*❌⚠️🚨]* (?:
            (?i: (?: (?: internal | server | api | http | mcp | tool | unexpected | fatal ) \x20 ){0,2}
                error (?: \x20 -?\d{3,5} )? \** : \s )
          | [\w.]* [a-z] (?: Error | Exception ) : \s
          | Exception : \s
          | panic : \s
          | (?: An | an ) \x20 (?: unexpected \x20 )? error \x20 occurred \b
          | Error \x20 (?: executing | calling | fetching | getting | reading | retrieving | listing | searching
                | loading | creating | updating | deleting | connecting | running | querying ) \b [^\n]{0,120} : \s
          | Failed \x20 to \x20 [^\n]{1,120} : \s
          | (?: [^\n]* \n ){0,2} (?:
                Traceback \x20 \(most \x20 recent \x20 call \x20 last\)
              | goroutine \x20 \d+ \x20 \[
              | thread \x20 '[^\n]*' [^\n]* \x20 panicked \x20 at
            )
          | (?: [^\n]* \n ){1,2} [\x20\t]+ at \x20 [^\n]* \. [a-z]{1,5} : (?: line \x20 )? \d+
        )"#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub(super) fn is_reported_by(text: &str, arguments: &Value) -> bool {
    (FAILURE.is_match(text) || is_error_object(text)) && !asks_for_errors(arguments)
}

/// JSON that holds an error and no data.
fn is_error_object(text: &str) -> bool {
    let Ok(Value::Object(fields)) = serde_json::from_str(text) else { return false };
    let has_error = match fields.get("error") {
        Some(Value::String(error)) => !error.is_empty(),
        Some(Value::Object(error)) => error.contains_key("message"),
        _ => false,
    };
    let describes_it =
        |key: &String| ["error", "message", "code", "status", "details", "success", "ok"].contains(&&**key);
    has_error
        && fields.keys().all(describes_it)
        && !["success", "ok"].iter().any(|key| fields.get(*key) == Some(&true.into()))
}

/// A tool that echoes, searches logs or shows a sample error was told to give such text.
fn asks_for_errors(arguments: &Value) -> bool {
    match arguments {
        Value::String(text) => {
            let text = text.to_lowercase();
            ["error", "exception", "traceback", "panic", "failed"].iter().any(|word| text.contains(word))
        }
        Value::Array(members) => members.iter().any(asks_for_errors),
        Value::Object(fields) => fields.values().any(asks_for_errors),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn failures_are_recognised() {
        for text in [
            "Error: no such shop",
            "❌ **Error**: no such shop",
            "API error 401: bad key",
            "TypeError: Cannot read properties of undefined",
            "java.lang.NullPointerException: shop",
            "Error executing tool hours: 'shop'",
            "Failed to open the database: locked",
            "It broke.\nTraceback (most recent call last):\n  File \"a.py\", line 1",
            "boom\n    at hours (/srv/index.js:10:5)",
            "thread 'main' panicked at src/main.rs:2:5:",
            r#"{"success": false, "error": "no such shop"}"#,
        ] {
            assert!(is_reported_by(text, &json!({ "shop": "example" })), "{text}");
            assert!(!is_reported_by(text, &json!({ "levels": ["Error"] })), "{text}");
        }
    }

    #[test]
    fn text_about_errors_is_no_failure() {
        for text in [
            "No error was found.",
            "Errors: 0, warnings: 2",
            "Error handling in Rust: a guide",
            "Error rate: 0.1%",
            "The build log:\nstep 1\nstep 2\nError: missing semicolon\n    at parse (/srv/a.js:1:1)",
            "We open\n  at shop.com 10:30",
            r#"{"error": null, "status": "done"}"#,
            r#"{"job": 7, "error": "out of memory"}"#,
        ] {
            assert!(!is_reported_by(text, &json!({})), "{text}");
        }
    }
}
