//! Secrets in a catalog.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Hit, search_texts};
use crate::rules::prelude::*;
use crate::secrets::{REDACTED, is_secret_name};

/// Each kind of key, by a pattern with no group of its own.
const KINDS: [(&str, &str); 9] = [
    ("an AWS access key", r"\bAKIA[A-Z2-7]{16}\b"),
    ("a GitHub token", r"\bgh[pousr]_[A-Za-z0-9]{36}\b|\bgithub_pat_\w{40,}"),
    ("a GitLab token", r"\bglpat-[\w-]{20,}"),
    ("an API key", r"\bsk-(?:ant|proj|svcacct)-[\w-]{40,}|\bsk-[A-Za-z0-9]{48}\b"),
    ("a Google API key", r"\bAIza[\w-]{35}"),
    ("a Slack token", r"\bxox[bpa]-\d{8,}-[A-Za-z0-9-]{20,}"),
    ("a Stripe key", r"\b[sr]k_live_[A-Za-z0-9]{24,}"),
    ("an npm token", r"\bnpm_[A-Za-z0-9]{36}\b"),
    ("a private key", r"PRIVATE KEY-----\s+[A-Za-z0-9+/]{60,}"),
];
const SHORTEST_KEY: usize = 20;

pub(super) static EXPOSED_SECRET: Rule = Rule {
    id: "exposed-secret",
    severity: Warning,
    summary: "A description or a default holds what looks like a secret.",
    why: "The catalog goes to every client, and from there to a model's provider. This rule knows the formats of a few \
          common keys, and random-looking defaults of parameters named like `api_key`; reading a default from the \
          environment puts it into the schema. Obvious samples are left alone, and the finding never repeats the value.",
    fix: "Revoke the secret, and let the server read it from its environment when the tool is called.",
    example: Example::Input {
        bad: r#"{"type": "object", "properties": {"api_key": {"type": "string", "default": "q7Rk2vXw9LmT4zBn8HsJ5cYd"}}}"#,
        good: r#"{"type": "object", "properties": {"api_key": {"type": "string", "default": "your-api-key"}}}"#,
    },
    check: Check::Server(|server, report| {
        search_texts(server, report, known_key);
        for schema in server.schemas(report) {
            for (place, default) in schema.with("default") {
                let Some(default) = default.as_str().filter(|default| known_key(default).is_none()) else { continue };
                let is_opaque = || default.chars().all(|c| c.is_ascii_alphanumeric() || "_-+=".contains(c));
                // The interview has already replaced the secrets that it knows from its own environment.
                if (default == REDACTED || (is_opaque() && has_random_word(default)))
                    && place.name().is_some_and(names_credential)
                {
                    report.add(schema.fault(place, "/default", "has what looks like a secret as its default"));
                }
            }
        }
    }),
    ..Rule::BLANK
};

/// Keys and tokens also name things that are public: a project, a page of results, a coin.
fn names_credential(name: &str) -> bool {
    let lower = name.to_ascii_lowercase().replace(['_', '-'], "");
    let endings = ["apikey", "accesskey", "privatekey", "secretkey", "secret", "password"];
    let tokens = ["apitoken", "accesstoken", "authtoken", "bearertoken", "refreshtoken", "bottoken"];
    is_secret_name(name) && endings.iter().chain(&tokens).any(|ending| lower.ends_with(ending))
}

fn has_random_word(text: &str) -> bool {
    let is_mixed =
        |word: &str| word.contains(|c: char| c.is_ascii_digit()) && word.contains(|c: char| c.is_ascii_alphabetic());
    text.len() >= SHORTEST_KEY
        && text.split(['_', '-']).any(|word| word.len() >= 12 && is_mixed(word))
        && !is_sample(text)
}

fn is_sample(key: &str) -> bool {
    let lower = key.to_ascii_lowercase();
    ["example", "xxxx", "12345", "abcde", "00000", "your", "sample", "dummy"].iter().any(|mark| lower.contains(mark))
        || key.bytes().collect::<HashSet<_>>().len() < 10
}

fn known_key(text: &str) -> Option<Hit> {
    static KEYS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("(?-u)({})", KINDS.map(|(_, pattern)| pattern).join(")|("))).expect("the pattern is valid")
    });
    if text.len() < SHORTEST_KEY || !KEYS.is_match(text.as_bytes()) {
        return None;
    }
    let key = KEYS.captures_iter(text.as_bytes()).find(|key| !is_sample(&String::from_utf8_lossy(&key[0])))?;
    let (kind, _) = KINDS[key.iter().skip(1).position(|group| group.is_some())?];
    Some((format!("has what looks like {kind}"), Warning))
}
