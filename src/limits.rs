//! How much a server or a file may make us hold. `docs/limits.md` states the same figures.

use serde_json::Value;

/// The bytes of one message, of one server's whole catalog, and of a saved file's compact JSON.
pub(crate) const MAX_BYTES: usize = 32 << 20;

/// The JSON values in one message, and in one server's whole catalog. Parsed, a value takes up to
/// 300 bytes however short its text, so bytes alone do not bound memory.
pub(crate) const MAX_VALUES: usize = 1_000_000;

/// The pages of one list.
pub(crate) const MAX_PAGES: usize = 1_000;

/// The entries of one list.
pub(crate) const MAX_ENTRIES: usize = 20_000;

/// How many request timeouts all the pages of one list may take together.
pub(crate) const TIMEOUTS_PER_LIST: u32 = 10;

/// Whether JSON text holds more than `limit` values, judged without parsing it.
pub(crate) fn has_more_values_than(json: &[u8], limit: usize) -> bool {
    if json.len() <= limit {
        return false;
    }
    let (mut values, mut in_string, mut escaped) = (0, false, false);
    for byte in json {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = in_string,
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => values += 1,
            _ => {}
        }
    }
    values > limit
}

/// A running total of parsed JSON.
#[derive(Default)]
pub(crate) struct Weight {
    values: usize,
    bytes: usize,
}

impl Weight {
    pub(crate) fn add(&mut self, value: &Value) {
        self.values += 1;
        match value {
            Value::String(text) => self.bytes += text.len(),
            Value::Array(members) => members.iter().for_each(|member| self.add(member)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    self.bytes += key.len();
                    self.add(field);
                }
            }
            _ => {}
        }
    }

    pub(crate) fn is_over(&self) -> bool {
        self.values > MAX_VALUES || self.bytes > MAX_BYTES
    }
}

pub(crate) fn size_limit_text() -> String {
    format!("{} MiB or {} JSON values", MAX_BYTES >> 20, crate::wording::grouped(MAX_VALUES))
}
