//! The fields that the protocol defines for each entry of a catalog. Other fields are allowed.

use serde_json::Value;

use crate::record::SubjectKind;
use crate::rules::view::shown;
use crate::schema::pointer_to;
use crate::wording::code;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Text,
    Flag,
    Number,
    Fraction,
    OneOf(&'static [&'static str]),
    List(&'static Shape),
    /// Groups of fields, since entries share some.
    Object(&'static [&'static [Field]]),
}

pub(super) struct Field {
    name: &'static str,
    shape: Shape,
    is_required: bool,
}

const fn required(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, is_required: true }
}

const fn optional(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, is_required: false }
}

use Shape::{Flag, Fraction, List, Number, Object, OneOf, Text};

const ANY_OBJECT: Shape = Object(&[]);
const NAMED: &[Field] = &[required("name", Text), optional("title", Text), optional("description", Text)];
const ICON: Shape = Object(&[&[
    required("src", Text),
    optional("mimeType", Text),
    optional("sizes", List(&Text)),
    optional("theme", OneOf(&["light", "dark"])),
]]);
const ICONS: &[Field] = &[optional("icons", List(&ICON))];
const META: &[Field] = &[optional("_meta", ANY_OBJECT)];
const ANNOTATIONS: Shape = Object(&[&[
    optional("audience", List(&OneOf(&["user", "assistant"]))),
    optional("priority", Fraction),
    optional("lastModified", Text),
]]);
const READABLE: &[Field] = &[optional("mimeType", Text), optional("annotations", ANNOTATIONS)];
const HINTS: Shape = Object(&[&[
    optional("title", Text),
    optional("readOnlyHint", Flag),
    optional("destructiveHint", Flag),
    optional("idempotentHint", Flag),
    optional("openWorldHint", Flag),
]]);
const EXECUTION: Shape = Object(&[&[optional("taskSupport", OneOf(&["forbidden", "optional", "required"]))]]);
const ARGUMENT: Shape = Object(&[NAMED, &[optional("required", Flag)]]);
const LIST_CHANGED: &[Field] = &[optional("listChanged", Flag)];
const CAPABILITIES: Shape = Object(&[&[
    optional("tools", Object(&[LIST_CHANGED])),
    optional("prompts", Object(&[LIST_CHANGED])),
    optional("resources", Object(&[LIST_CHANGED, &[optional("subscribe", Flag)]])),
    optional("logging", ANY_OBJECT),
    optional("completions", ANY_OBJECT),
    optional("experimental", ANY_OBJECT),
    optional("extensions", ANY_OBJECT),
    optional("tasks", ANY_OBJECT),
]]);
const IMPLEMENTATION: Shape = Object(&[NAMED, ICONS, &[required("version", Text), optional("websiteUrl", Text)]]);

// The schemas of a tool have rules of their own.
const TOOL: Shape = Object(&[NAMED, ICONS, META, &[optional("annotations", HINTS), optional("execution", EXECUTION)]]);
const RESOURCE: Shape = Object(&[NAMED, ICONS, META, READABLE, &[required("uri", Text), optional("size", Number)]]);
const TEMPLATE: Shape = Object(&[NAMED, ICONS, META, READABLE, &[required("uriTemplate", Text)]]);
const PROMPT: Shape = Object(&[NAMED, ICONS, META, &[optional("arguments", List(&ARGUMENT))]]);
const SERVER: Shape = Object(&[&[
    required("protocolVersion", Text),
    required("capabilities", CAPABILITIES),
    required("serverInfo", IMPLEMENTATION),
    optional("instructions", Text),
]]);

/// A field that is missing or of the wrong kind.
pub(super) struct Misfit {
    /// To the field, or to its parent if it is missing.
    pub pointer: String,
    pub missing: Option<&'static str>,
    /// Completes "the tool …".
    pub predicate: String,
    pub help: String,
}

pub(super) fn misfits(kind: SubjectKind, entry: &Value) -> Vec<Misfit> {
    let shape = match kind {
        SubjectKind::Server => SERVER,
        SubjectKind::Tool => TOOL,
        SubjectKind::Resource => RESOURCE,
        SubjectKind::ResourceTemplate => TEMPLATE,
        SubjectKind::Prompt => PROMPT,
    };
    let mut found = Vec::new();
    shape.compare(entry, "", false, &mut found);
    found
}

impl Shape {
    fn compare(self, value: &Value, pointer: &str, is_optional: bool, found: &mut Vec<Misfit>) {
        let path = |pointer: &str| code(&pointer[1..].replace('/', "."));
        match (self, value) {
            (Text, Value::String(_)) | (Flag, Value::Bool(_)) | (Number, Value::Number(_)) => {}
            (Fraction, _) if value.as_f64().is_some_and(|number| (0.0..=1.0).contains(&number)) => {}
            (OneOf(words), Value::String(word)) if words.contains(&word.as_str()) => {}
            (List(shape), Value::Array(items)) => {
                // The items of one list go wrong alike, so the first bad one stands for all.
                let before = found.len();
                for (index, item) in items.iter().enumerate() {
                    if found.len() == before {
                        shape.compare(item, &format!("{pointer}/{index}"), false, found);
                    }
                }
            }
            (Object(groups), Value::Object(present)) => {
                for field in groups.iter().copied().flatten() {
                    let inner = || pointer_to(pointer, field.name);
                    match present.get(field.name) {
                        Some(value) => field.shape.compare(value, &inner(), !field.is_required, found),
                        None if field.is_required => found.push(Misfit {
                            pointer: pointer.to_owned(),
                            missing: Some(field.name),
                            predicate: format!("has no {}", path(&inner())),
                            help: format!("Add `{}`, as {}.", field.name, field.shape.describe()),
                        }),
                        None => {}
                    }
                }
            }
            _ => found.push(Misfit {
                pointer: pointer.to_owned(),
                missing: None,
                predicate: match pointer {
                    "" => format!("is {}, not an object", shown(value)),
                    _ => format!("has {} as its {}, not {}", shown(value), path(pointer), self.describe()),
                },
                help: match value {
                    Value::Null if is_optional => "Leave an optional field out instead of sending `null`.".to_owned(),
                    _ => format!("Send {}.", self.describe()),
                },
            }),
        }
    }

    fn describe(self) -> String {
        match self {
            Text => "a string".to_owned(),
            Flag => "`true` or `false`".to_owned(),
            Number => "a number".to_owned(),
            Fraction => "a number from 0 to 1".to_owned(),
            OneOf(words) => words.iter().map(|word| code(word)).collect::<Vec<_>>().join(" or "),
            List(_) => "a list".to_owned(),
            Object(_) => "an object".to_owned(),
        }
    }
}
