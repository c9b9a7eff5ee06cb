//! The one walk over the places where a schema can nest.

use serde_json::Value;

use super::pointer_to;

/// Keywords whose value is a schema, or a list of schemas.
const HOLD_SCHEMAS: [&str; 16] = [
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "contentSchema",
];

/// Keywords whose value maps names to schemas.
const MAP_TO_SCHEMAS: [&str; 6] =
    ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];

/// A schema, as written at one place.
#[derive(Debug, Clone)]
pub(crate) struct Node<'a> {
    /// An object or a boolean.
    pub schema: &'a Value,
    pub pointer: String,
    /// The keyword that holds this schema; empty for the root.
    pub keyword: &'a str,
    /// The schema's name under a keyword such as `properties`.
    pub name: Option<&'a str>,
}

/// The schemas written directly inside `schema`, which stands at `pointer`.
pub(crate) fn children<'a>(schema: &'a Value, pointer: &str) -> Vec<Node<'a>> {
    let mut nodes = Vec::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let keyword = keyword.as_str();
        let mut push = |schema: &'a Value, pointer: String, name: Option<&'a str>| {
            if schema.is_object() || schema.is_boolean() {
                nodes.push(Node { schema, pointer, keyword, name });
            }
        };
        if MAP_TO_SCHEMAS.contains(&keyword) {
            let holder = format!("{pointer}/{keyword}");
            for (name, schema) in value.as_object().into_iter().flatten() {
                push(schema, pointer_to(&holder, name), Some(name));
            }
        } else if HOLD_SCHEMAS.contains(&keyword) {
            match value {
                Value::Array(members) => {
                    for (index, schema) in members.iter().enumerate() {
                        push(schema, format!("{pointer}/{keyword}/{index}"), None);
                    }
                }
                schema => push(schema, format!("{pointer}/{keyword}"), None),
            }
        }
    }
    nodes
}

/// Every schema written in `root`, in document order. References are not followed, so each place
/// is visited once.
pub(crate) fn walk<'a>(root: &'a Value, pointer: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let mut pending = vec![Node { schema: root, pointer: pointer.to_owned(), keyword: "", name: None }];
    std::iter::from_fn(move || {
        let node = pending.pop()?;
        pending.extend(children(node.schema, &node.pointer).into_iter().rev());
        Some(node)
    })
}
