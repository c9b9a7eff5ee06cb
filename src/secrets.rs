//! Keeping secrets out of every report, log and prompt, even when the server echoes them.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use aho_corasick::{AhoCorasick, MatchKind};
use regex::Regex;
use serde_json::Value;
use url::Url;

pub(crate) const REDACTED: &str = "[redacted]";

/// A shorter value may well occur in a server's text by chance, and scrubbing it would change
/// what is checked.
const SHORTEST_SCRUBBED: usize = 8;

/// The secrets of a run. Clones share one set, because tokens are learnt while the run goes on.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Arc<RwLock<Known>>);

#[derive(Default)]
struct Known {
    spellings: Vec<String>,
    finder: Option<AhoCorasick>,
}

impl Known {
    fn index(&mut self) {
        let finder = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&self.spellings).ok();
        self.finder = if self.spellings.is_empty() { None } else { finder() };
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secrets")
    }
}

impl Secrets {
    /// The values of the secret-looking variables of this process.
    pub(crate) fn from_environment() -> Self {
        let secrets = Self::default();
        for (name, value) in std::env::vars_os() {
            secrets.add_named(&name.to_string_lossy(), &value.to_string_lossy());
        }
        secrets
    }

    /// Adds a value that is known to be secret.
    pub(crate) fn add(&self, value: &str) {
        let value = value.trim();
        if may_occur_by_chance(value) {
            return;
        }
        // Servers echo values inside JSON text and inside URLs.
        let in_json = Value::from(value).to_string();
        let in_json = &in_json[1..in_json.len() - 1];
        let in_url: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        for spelling in [value, in_json, &in_json.replace('/', "\\/"), &in_url, &in_url.replace('+', "%20")] {
            if !known.spellings.iter().any(|held| held == spelling) {
                known.spellings.push(spelling.to_owned());
            }
        }
        known.index();
    }

    /// Forgets the values that are plain words and part of these names, such as a header's value
    /// `pull_requests` that chooses a set of tools. Scrubbing them would invent faults in the names.
    pub(crate) fn forget_words_of<'a>(&self, names: impl Iterator<Item = &'a str> + Clone) {
        let is_words = |text: &str| text.len() < 24 && text.chars().all(|c| c.is_ascii_lowercase() || "_-".contains(c));
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        known.spellings.retain(|spelling| !(is_words(spelling) && names.clone().any(|name| name.contains(spelling))));
        known.index();
    }

    /// Adds the value of a variable or a flag if its name looks secret, and the password of a URL.
    pub(crate) fn add_named(&self, name: &str, value: &str) {
        if is_secret_name(name) {
            self.add_credential(value);
        } else if let Some(password) = Url::parse(value).ok().as_ref().and_then(Url::password) {
            self.add_encoded(password);
        }
    }

    /// Adds a header's value, and the credential in it without its scheme or cookie name.
    pub(crate) fn add_credential(&self, value: &str) {
        self.add(value);
        if let Some((_, credential)) = value.trim().split_once(' ').filter(|(_, rest)| !rest.contains(' ')) {
            self.add(credential);
        }
        for (_, cookie) in value.split(';').filter_map(|pair| pair.split_once('=')) {
            self.add(cookie);
        }
    }

    /// Adds a URL's credentials and query values, and returns the URL without them.
    pub(crate) fn add_url(&self, url: &Url) -> String {
        let mut shown = url.clone();
        self.add_encoded(url.username());
        self.add_encoded(url.password().unwrap_or_default());
        if shown.set_username("").and(shown.set_password(None)).is_err() {
            tracing::trace!("the URL cannot hold credentials");
        }
        let names: Vec<String> = (url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty()))
            .map(|pair| {
                let (name, value) = pair.split_at(pair.find('=').map_or(0, |at| at + 1));
                self.add_encoded(value);
                format!("{name}{REDACTED}")
            })
            .collect();
        shown.set_query((!names.is_empty()).then(|| names.join("&")).as_deref());
        shown.set_fragment(None);
        shown.into()
    }

    /// Adds the secrets among a command's words, and returns the words without them.
    pub(crate) fn add_command(&self, words: &[String]) -> Vec<String> {
        let mut previous = "";
        let mut shown = Vec::new();
        for word in words {
            let follows_secret_flag = previous.starts_with('-') && !previous.contains('=') && is_secret_name(previous);
            shown.push(if follows_secret_flag && !word.starts_with("--") {
                self.add_credential(word);
                REDACTED.to_owned()
            } else {
                self.add_word(word)
            });
            previous = word;
        }
        shown.into_iter().map(|word| self.scrub(&word).into_owned()).collect()
    }

    fn add_word(&self, word: &str) -> String {
        if let Some(url) = Url::parse(word).ok().filter(|url| url.has_host() && !word.contains(' ')) {
            let is_plain = url.username().is_empty() && url.password().is_none() && url.query().is_none();
            return if is_plain { word.to_owned() } else { self.add_url(&url) };
        }
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
        match word.find(['=', ':']).map(|at| word.split_at(at + 1)) {
            Some((name, value)) if is_name(&name[..name.len() - 1]) && !value.is_empty() => {
                if !is_secret_name(name) {
                    return format!("{name}{}", self.add_word(value));
                }
                self.add_credential(value);
                format!("{name}{REDACTED}")
            }
            // A whole command in one word, as after `sh -c`.
            _ => match shlex::split(word).filter(|words| words.len() > 1) {
                Some(words) => {
                    let shown = self.add_command(&words);
                    if shown == words { word.to_owned() } else { shown.join(" ") }
                }
                None => word.to_owned(),
            },
        }
    }

    fn add_encoded(&self, value: &str) {
        self.add(value);
        self.add(&percent_encoding::percent_decode_str(value).decode_utf8_lossy());
    }

    pub(crate) fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let Some(finder) = known.finder.as_ref().filter(|finder| finder.is_match(text)) else {
            return text.into();
        };
        let mut scrubbed = String::new();
        finder.replace_all_with(text, &mut scrubbed, |_, _, out| {
            out.push_str(REDACTED);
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
            }
            _ => {}
        }
    }
}

/// Short values, and plain words such as the `postgres` that many test set-ups use as a password.
fn may_occur_by_chance(value: &str) -> bool {
    let is_one_word = value.len() <= 10 && value.chars().skip(1).all(|c| c.is_ascii_lowercase());
    value.len() < SHORTEST_SCRUBBED || is_one_word || matches!(value, "application/json" | "text/event-stream")
}

/// Whether a variable, flag or header of this name is likely to hold a secret.
pub(crate) fn is_secret_name(name: &str) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Z]?[a-z]+|[A-Z]+").expect("the pattern is valid"));
    const ENDINGS: [&str; 10] = [
        "token",
        "secret",
        "secrets",
        "password",
        "passwd",
        "passphrase",
        "apikey",
        "accesskey",
        "credential",
        "credentials",
    ];
    const WORDS: [&str; 13] = [
        "key",
        "keys",
        "pat",
        "pass",
        "auth",
        "authorization",
        "bearer",
        "cookie",
        "dsn",
        "jwt",
        "webhook",
        "headers",
        "signature",
    ];
    // These name where a secret is, or what kind it is, and not the secret itself.
    const POINTERS: [&str; 14] = [
        "file", "path", "dir", "sock", "type", "mode", "method", "name", "limit", "enabled", "endpoint", "host",
        "provider", "scope",
    ];
    let words: Vec<String> = WORD.find_iter(name).map(|word| word.as_str().to_lowercase()).collect();
    let is_secret = |word: &String| WORDS.contains(&word.as_str()) || ENDINGS.iter().any(|end| word.ends_with(end));
    let is_other_pwd = words.len() > 1 && words.last().is_some_and(|word| word == "pwd") && words[0] != "old";
    (is_other_pwd || words.iter().any(is_secret)) && !words.last().is_some_and(|word| POINTERS.contains(&word.as_str()))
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
             -H Authorization:[redacted] sh -c serve --secret [redacted] --port 80"
        );
        assert_eq!(secrets.scrub("abc t0ps3cret-value pw12345678 0123456789"), "abc [redacted] [redacted] [redacted]");
    }

    #[test]
    fn an_echo_inside_json_text_is_scrubbed() {
        let secrets = Secrets::default();
        secrets.add("line one\n\"line two\"");
        assert_eq!(secrets.scrub(r#"{"k":"line one\n\"line two\""}"#), r#"{"k":"[redacted]"}"#);
    }
}
