//! Keeping secrets out of every report, log and prompt, even when the server echoes them.

mod gather;
mod looks;

use std::borrow::Cow;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use aho_corasick::{AhoCorasick, MatchKind};
use serde_json::Value;

pub(crate) use looks::{SHORTEST_KEY, is_sample, is_secret_name, kind_of_key};

pub(crate) const REDACTED: &str = "[redacted]";

/// Stands for a secret in a well-known format, so that a rule can still tell that one was published.
pub(crate) const REDACTED_KEY: &str = "[redacted key]";

/// The secrets of a run. Clones share one set, because tokens are learnt while the run goes on.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Arc<RwLock<Known>>);

#[derive(Default)]
struct Known {
    /// What to look for, and what to put in its place.
    spellings: Vec<(String, String)>,
    /// Names and values that are too short to be looked for apart.
    pairs: Vec<(String, String)>,
    /// Built when it is first needed after a change.
    finder: std::sync::OnceLock<Option<AhoCorasick>>,
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secrets")
    }
}

impl Secrets {
    fn read(&self) -> RwLockReadGuard<'_, Known> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut Known)) {
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        change(&mut known);
        known.spellings.sort();
        known.spellings.dedup();
        known.finder.take();
    }

    /// Adds a value that is known to be secret.
    pub(crate) fn add(&self, value: &str) {
        let value = value.trim();
        if looks::may_occur_by_chance(value) {
            return;
        }
        // Servers echo values inside JSON text, as each library writes it, and inside URLs.
        let in_json = Value::from(value).to_string();
        let in_json = &in_json[1..in_json.len() - 1];
        let escaped = |unit: u16| {
            u8::try_from(unit)
                .ok()
                .filter(u8::is_ascii)
                .map_or_else(|| format!("\\u{unit:04x}"), |byte| char::from(byte).into())
        };
        let in_ascii_json: String = in_json.encode_utf16().map(escaped).collect();
        let in_url: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        let spellings =
            [value, in_json, &in_ascii_json, &in_json.replace('/', "\\/"), &in_url, &in_url.replace('+', "%20")];
        let shown = if kind_of_key(value).is_some() { REDACTED_KEY } else { REDACTED };
        self.change(|known| known.spellings.extend(spellings.map(|spelling| (spelling.to_owned(), shown.to_owned()))));
    }

    /// Beside its own name, as in a listing of the environment, no value is there by chance.
    fn add_beside_name(&self, name: &str, value: &str) {
        if value.is_empty() || name.starts_with('-') || !looks::may_occur_by_chance(value) {
            return;
        }
        let forms = |value: &str| {
            [format!("{name}={value}"), format!("\"{name}\": \"{value}\""), format!("\"{name}\":\"{value}\"")]
        };
        self.change(|known| {
            known.spellings.extend(forms(value).into_iter().zip(forms(REDACTED)));
            known.pairs.push((name.to_owned(), value.to_owned()));
        });
    }

    /// Forgets the values that are plain words and part of one of these names, such as a header's
    /// value `pull_requests` that chooses a set of tools. Scrubbing them would invent faults.
    pub(crate) fn forget_words_of(&self, names: impl FnOnce() -> Vec<String>) {
        if self.read().spellings.iter().any(|(spelling, _)| looks::is_made_of_words(spelling)) {
            let names = names().join("\n");
            self.change(|known| {
                known.spellings.retain(|(spelling, _)| !(looks::is_made_of_words(spelling) && names.contains(spelling)))
            });
        }
    }

    pub(crate) fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let known = self.read();
        let finder = known.finder.get_or_init(|| {
            let spellings = known.spellings.iter().map(|(spelling, _)| spelling);
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(spellings).ok()
        });
        let Some(finder) = finder.as_ref().filter(|finder| !known.spellings.is_empty() && finder.is_match(text)) else {
            return text.into();
        };
        let mut scrubbed = String::new();
        finder.replace_all_with(text, &mut scrubbed, |found, _, out| {
            out.push_str(&known.spellings[found.pattern().as_usize()].1);
            true
        });
        scrubbed.into()
    }

    /// Scrubs every string and key in `value`.
    pub(crate) fn scrub_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Cow::Owned(scrubbed) = self.scrub(text) {
                    *text = scrubbed;
                }
            }
            Value::Array(members) => members.iter_mut().for_each(|member| self.scrub_json(member)),
            Value::Object(fields) => {
                if fields.keys().any(|key| matches!(self.scrub(key), Cow::Owned(_))) {
                    let old = std::mem::take(fields);
                    fields.extend(old.into_iter().map(|(key, field)| (self.scrub(&key).into_owned(), field)));
                }
                fields.values_mut().for_each(|field| self.scrub_json(field));
                for (name, value) in &self.read().pairs {
                    if let Some(field) = fields.get_mut(name).filter(|field| *field == value) {
                        *field = REDACTED.into();
                    }
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_judged_by_their_words() {
        for name in ["GITHUB_TOKEN", "--api-key", "apiKey", "PGPASSWORD", "MYSQL_PWD", "Authorization:", "GH_PAT"] {
            assert!(is_secret_name(name), "{name}");
        }
        for name in
            ["PATH", "PWD", "OLDPWD", "GIT_AUTHOR_NAME", "SSH_AUTH_SOCK", "--token-file", "MAX_TOKENS", "KEYMAP"]
        {
            assert!(!is_secret_name(name), "{name}");
        }
    }

    #[test]
    fn a_command_is_shown_without_its_secrets() {
        let secrets = Secrets::default();
        let words = shlex::split(
            "run -e API_KEY=abc --token t0ps3cret-value --env=DB_PASSWORD=x postgres://me:pw12345678@db/x \
             -H 'Authorization: Bearer 0123456789' sh -c 'serve --secret q' --port 80",
        );
        assert_eq!(
            secrets.add_command(&words.unwrap()).join(" "),
            "run -e API_KEY=[redacted] --token [redacted] --env=DB_PASSWORD=[redacted] postgres://db/x \
             -H [redacted] sh -c serve --secret [redacted] --port 80"
        );
        assert_eq!(secrets.scrub("abc t0ps3cret-value pw12345678 0123456789"), "abc [redacted] [redacted] [redacted]");
    }

    #[test]
    fn an_echo_inside_json_text_is_scrubbed() {
        let secrets = Secrets::default();
        secrets.add("line one\n\"line two\"");
        assert_eq!(secrets.scrub(r#"{"k":"line one\n\"line two\""}"#), r#"{"k":"[redacted]"}"#);
    }

    #[test]
    fn secrets_inside_a_word_or_a_value_are_found() {
        for word in [
            r#"{"apiKey": "Zq81xVb77LmN", "port": 1}"#,
            "Server=db;Uid=sa;Password=Zq81xVb77LmN",
            "API_TOKEN=Zq81xVb77LmN mcp-server-shop",
            "API_KEYS=other,Zq81xVb77LmN",
            "https://example.invalid/?token=Zq81xVb77LmN",
            r#"{"Authorization": "Bearer Zq81xVb77LmN"}"#,
        ] {
            let (in_command, in_variable) = (Secrets::default(), Secrets::default());
            assert!(!in_command.add_command(&[word.to_owned()])[0].contains("Zq81"), "{word}");
            in_variable.add_named("SETTINGS", &word.replace("other,", ""));
            for secrets in [in_command, in_variable] {
                assert_eq!(secrets.scrub("mcp-server-shop Zq81xVb77LmN"), "mcp-server-shop [redacted]", "{word}");
            }
        }
    }

    #[test]
    fn a_short_value_is_scrubbed_beside_its_name_only() {
        let secrets = Secrets::default();
        secrets.add_named("DB_PASSWORD", "sesame");
        secrets.add_named("API_KEY", "sésame-ouvre-42");
        assert_eq!(
            secrets.scrub(r#"sesame DB_PASSWORD=sesame {"DB_PASSWORD": "sesame"} s\u00e9same-ouvre-42"#),
            r#"sesame DB_PASSWORD=[redacted] {"DB_PASSWORD": "[redacted]"} [redacted]"#
        );
        let mut structured = serde_json::json!({ "DB_PASSWORD": "sesame", "seed": "sesame" });
        secrets.scrub_json(&mut structured);
        assert_eq!(structured, serde_json::json!({ "DB_PASSWORD": "[redacted]", "seed": "sesame" }));
    }
}
