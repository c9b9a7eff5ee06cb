//! Where a `$ref` leads.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::walk;

#[derive(Debug, Clone)]
pub(crate) enum Resolution<'a> {
    /// A place in the same document; the pointer starts at its root.
    Found { schema: &'a Value, pointer: String },
    /// A place in the same document that does not exist.
    Dangling,
    /// Another document, which is never fetched.
    Remote,
}

pub(crate) fn resolve<'a>(root: &'a Value, reference: &str) -> Resolution<'a> {
    let (document, fragment) = reference.split_once('#').unwrap_or((reference, ""));
    let (base, base_pointer) = if document.is_empty() {
        (root, String::new())
    } else {
        let names_document = |id: &str| {
            let id = id.trim_end_matches('#');
            id == document || id.strip_suffix(document).is_some_and(|start| start.ends_with('/'))
        };
        match walk(root, "").find(|node| node.schema["$id"].as_str().is_some_and(names_document)) {
            Some(node) => (node.schema, node.pointer),
            None => return Resolution::Remote,
        }
    };
    let fragment = percent_decode_str(fragment).decode_utf8_lossy();
    let found = if fragment.is_empty() || fragment.starts_with('/') {
        base.pointer(&fragment).map(|schema| (schema, format!("{base_pointer}{fragment}")))
    } else {
        let draft_7_anchor = format!("#{fragment}");
        walk(base, &base_pointer)
            .find(|node| {
                node.schema["$anchor"] == *fragment
                    || node.schema["$dynamicAnchor"] == *fragment
                    || node.schema["$id"] == draft_7_anchor
            })
            .map(|node| (node.schema, node.pointer))
    };
    found.map_or(Resolution::Dangling, |(schema, pointer)| Resolution::Found { schema, pointer })
}
