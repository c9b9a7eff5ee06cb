//! The variables of the environment that a plan uses, and their way back from a value to `${NAME}`.
//!
//! `Secrets` leaves short values alone, because they occur in a catalog by chance. In the answers to a plan that sent
//! them they are most likely an echo, and the name in their place loses nothing if they are not.

use std::collections::{BTreeMap, HashSet};

use regex::{Captures, Regex};
use serde_json::Value;

use super::{Plan, template};

/// Anything shorter is in every text.
const SHORTEST_HIDDEN: usize = 3;

#[derive(Default)]
pub(in crate::exercise) struct Variables {
    /// By each spelling of a value, its reference.
    references: BTreeMap<String, String>,
    finder: Option<Regex>,
}

impl Variables {
    pub fn of(plan: &Plan) -> Self {
        let (mut captured, mut values) = (HashSet::new(), Vec::new());
        for step in &plan.steps {
            let names = template::references(&step.templates()).into_iter().flatten();
            let names = names.filter(|name| !captured.contains(name));
            values.extend(names.filter_map(|name| Some((std::env::var(&name).ok()?, name))));
            captured.extend(step.capture.keys().cloned());
        }
        Self::new(values)
    }

    fn new(values: Vec<(String, String)>) -> Self {
        let mut references = BTreeMap::new();
        for (value, name) in values.into_iter().filter(|(value, _)| value.trim().chars().count() >= SHORTEST_HIDDEN) {
            let in_json = Value::from(&*value).to_string();
            let in_url = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
            for spelling in [in_json[1..in_json.len() - 1].to_owned(), in_url, value] {
                references.insert(spelling, format!("${{{name}}}"));
            }
        }
        // Backwards, a value comes before those that it starts with.
        let patterns: Vec<String> = references.keys().rev().map(|spelling| pattern_of(spelling)).collect();
        Self { finder: Regex::new(&patterns.join("|")).ok().filter(|_| !patterns.is_empty()), references }
    }

    pub fn hide(&self, text: &str) -> String {
        let Some(finder) = &self.finder else { return text.to_owned() };
        finder.replace_all(text, |found: &Captures| self.references.get(&found[0]).cloned().unwrap_or_default()).into()
    }

    pub fn hide_in(&self, value: &mut Value) {
        match value {
            _ if self.finder.is_none() => {}
            Value::String(text) => *text = self.hide(text),
            Value::Number(number) => {
                if let Some(reference) = self.references.get(&number.to_string()) {
                    *value = reference.as_str().into();
                }
            }
            Value::Array(members) => members.iter_mut().for_each(|member| self.hide_in(member)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.hide_in(field)),
            _ => {}
        }
    }
}

/// A plain word or number counts only where it stands alone: the `1234` in `912345` is something else.
fn pattern_of(spelling: &str) -> String {
    let is_plain =
        spelling.bytes().all(|it| it.is_ascii_alphabetic()) || spelling.bytes().all(|it| it.is_ascii_digit());
    if is_plain { format!(r"(?-u:\b){spelling}(?-u:\b)") } else { regex::escape(spelling) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_hidden_where_it_is_unmistakable() {
        let values = [("s\"3!", "PW"), ("1234", "PIN"), ("1234-5", "CARD"), ("1", "PAGE")];
        let variables = Variables::new(values.map(|(value, name)| (value.to_owned(), name.to_owned())).into());
        let mut echo = json!([r#"xs"3! s\"3! s%223%21"#, "1234, 912345, 1234-5", 1234, 1]);
        variables.hide_in(&mut echo);
        assert_eq!(echo, json!(["x${PW} ${PW} ${PW}", "${PIN}, 912345, ${CARD}", "${PIN}", 1]));
    }
}
