//! Making what a server sent fit to be kept: without secrets, and of a bounded size.

use serde_json::Value;

use super::examine::excerpt;
use crate::record::Failure;
use crate::secrets::Secrets;
use crate::wording::shorten;

/// About how many characters of one result are kept.
const KEPT: usize = 64_000;
/// No string is cut shorter than this, so types, names and URIs stay whole.
const SHORTEST_CUT: usize = 200;
/// How many of an object's fields are kept even when the room is used up.
const FIELDS_KEPT: usize = 8;
const LONGEST_FAILURE: usize = 4_000;

/// Redacts and cuts `value`, and says whether it was cut.
pub(super) fn result(value: &mut Value, secrets: &Secrets) -> bool {
    secrets.scrub_json(value);
    cut(value, &mut { KEPT })
}

pub(super) fn failure(mut failure: Failure, secrets: &Secrets) -> Failure {
    match &mut failure {
        Failure::ProtocolError { message: text, .. }
        | Failure::Http { detail: text, .. }
        | Failure::Crash { detail: text, .. }
        | Failure::Unreadable { detail: text }
        | Failure::Unfinished { detail: text } => *text = excerpt(text, LONGEST_FAILURE, secrets),
        Failure::Timeout { .. } => {}
    }
    failure
}

fn cut(value: &mut Value, room: &mut usize) -> bool {
    *room = room.saturating_sub(4);
    let mut was_cut = false;
    match value {
        Value::String(text) => {
            if let std::borrow::Cow::Owned(start) = shorten(text, (*room).max(SHORTEST_CUT)) {
                (*text, was_cut) = (start, true);
            }
            *room = room.saturating_sub(text.chars().count());
        }
        Value::Array(members) => members.retain_mut(|member| {
            let is_kept = *room > 0;
            was_cut |= !is_kept || cut(member, room);
            is_kept
        }),
        Value::Object(fields) => {
            // `isError` and `mimeType` may follow the text that took all the room.
            let mut spare = if *room > 0 { FIELDS_KEPT } else { 0 };
            fields.retain(|key, field| {
                let is_kept = key.len() <= KEPT && (*room > 0 || spare > 0);
                spare = spare.saturating_sub(usize::from(*room == 0));
                *room = room.saturating_sub(key.len());
                was_cut |= !is_kept || cut(field, room);
                is_kept
            });
        }
        _ => {}
    }
    was_cut
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_huge_result_keeps_its_shape() {
        let block = json!({ "text": "é".repeat(1_000_000), "type": "text" });
        let mut value = json!({ "content": [block, block], "structuredContent": vec![1; 99_999], "isError": true });
        assert!(result(&mut value, &Secrets::default()));
        assert!(value.to_string().chars().count() < KEPT + 1_000);
        assert_eq!((&value["content"][0]["type"], &value["isError"]), (&json!("text"), &json!(true)));
    }

    #[test]
    fn a_usual_result_is_kept_whole() {
        let whole =
            json!({ "content": [{ "type": "text", "text": "a".repeat(30_000) }], "structuredContent": [1, {}] });
        let mut value = whole.clone();
        assert!(!result(&mut value, &Secrets::default()));
        assert_eq!(value, whole);
    }
}
