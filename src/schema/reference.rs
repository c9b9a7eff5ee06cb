//! Where a `$ref` leads.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::Document;
use super::walk::is_schema;

#[derive(Debug, Clone)]
pub(crate) enum Resolution<'a> {
    /// A place in the same document; the pointer starts at its root.
    Found { schema: &'a Value, pointer: String },
    /// A place in the same document that does not exist.
    Dangling,
    /// Another document, which is never fetched.
    Remote,
}

/// Where a reference that is written at the root leads. One by anchor or `$id` costs a walk of the
/// whole schema; a [`Document`] resolves all of them in one.
pub(crate) fn resolve<'a>(root: &'a Value, reference: &str) -> Resolution<'a> {
    if let ("", fragment) = split(reference)
        && is_pointer(&fragment)
    {
        return follow(root, String::new(), fragment);
    }
    let document = Document::new(root);
    Names::of(&document).resolve(&document, 0, reference)
}

/// A reference as written in a [`Document`].
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reference<'a> {
    /// `$ref`, `$dynamicRef` or `$recursiveRef`. The last two are taken at face value.
    pub keyword: &'a str,
    pub text: &'a str,
    pub link: Link,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Link {
    /// The index of a place.
    To(usize),
    Dangling,
    Remote,
}

fn is_reference(keyword: &str) -> bool {
    matches!(keyword, "$ref" | "$dynamicRef" | "$recursiveRef")
}

/// Resolves every reference, and adds the schemas that only a reference leads to.
pub(super) fn link(document: &mut Document) {
    if !document.keywords().any(|(_, keyword, _)| is_reference(keyword)) {
        return;
    }
    let names = Names::of(document);
    let mut by_address: HashMap<*const Value, usize> = HashMap::new();
    let mut next = 0;
    while let Some(&(from, keyword, value)) = document.keywords.get(next) {
        next += 1;
        let Some(text) = value.as_str().filter(|_| is_reference(keyword)) else { continue };
        let unlisted = &document.places[by_address.len()..];
        by_address.extend(unlisted.iter().map(|place| (std::ptr::from_ref(place.schema), place.index)));
        let known = |schema: &Value| by_address.get(&std::ptr::from_ref(schema)).copied();
        let link = match names.find(document, from, text) {
            Found::Place(index) => Link::To(index),
            Found::Below { schema, base, fragment } => Link::To(known(schema).unwrap_or_else(|| {
                let index = document.places.len();
                document.add_tree(schema, document.pointer(&document[base]) + &fragment, known);
                index
            })),
            Found::Dangling => Link::Dangling,
            Found::Remote => Link::Remote,
        };
        document.places[from].references.push(Reference { keyword, text, link });
    }
}

enum Found<'a> {
    Place(usize),
    /// At the pointer `fragment` below the place `base`.
    Below {
        schema: &'a Value,
        base: usize,
        fragment: String,
    },
    Dangling,
    Remote,
}

/// The places that an `$id` or an anchor names.
struct Names<'a> {
    /// By the whole `$id`, and by its last segment, which is what a relative reference gives.
    resources: HashMap<&'a str, usize>,
    /// By the resource that they are in.
    anchors: HashMap<(usize, &'a str), usize>,
    /// The resource that each place is in.
    bases: Vec<usize>,
}

impl<'a> Names<'a> {
    fn of(document: &Document<'a>) -> Self {
        let mut names = Self { resources: HashMap::new(), anchors: HashMap::new(), bases: Vec::new() };
        let mut is_resource = vec![false; document.places.len()];
        let ids = || document.keywords().filter(|(_, keyword, _)| matches!(*keyword, "$id" | "id"));
        for (place, keyword, id) in ids() {
            let Some(id) = id.as_str().map(|id| id.split('#').next().unwrap_or(id)).filter(|id| !id.is_empty()) else {
                continue;
            };
            is_resource[place.index] |= keyword == "$id";
            names.resources.insert(id, place.index);
            names.resources.entry(last_segment(id)).or_insert(place.index);
        }
        for place in document.places() {
            let inherited = place.parent.filter(|_| !is_resource[place.index]).map(|parent| names.bases[parent]);
            names.bases.push(inherited.unwrap_or(if is_resource[place.index] { place.index } else { 0 }));
        }
        for (place, keyword, value) in document.keywords() {
            let anchor = match keyword {
                "$anchor" | "$dynamicAnchor" => value.as_str(),
                "$id" | "id" => value.as_str().and_then(|id| id.strip_prefix('#')),
                _ => None,
            };
            if let Some(anchor) = anchor {
                names.anchors.entry((names.bases[place.index], anchor)).or_insert(place.index);
            }
        }
        names
    }

    fn find(&self, document: &Document<'a>, from: usize, reference: &str) -> Found<'a> {
        let (resource, fragment) = split(reference);
        // Generators that put an `$id` on a nested schema still mean the root by `#`, and the
        // providers read it so.
        let bases = if resource.is_empty() {
            [self.bases.get(from).copied().unwrap_or(0), 0]
        } else {
            let relative = || self.resources.get(last_segment(resource)).filter(|_| !resource.contains(':'));
            match self.resources.get(resource).or_else(relative) {
                Some(&base) => [base; 2],
                None => return Found::Remote,
            }
        };
        let below = |base: usize| {
            if is_pointer(&fragment) {
                let schema = document[base].schema.pointer(&fragment).filter(|target| is_schema(target))?;
                Some(Found::Below { schema, base, fragment: fragment.clone() })
            } else {
                self.anchors.get(&(base, fragment.as_str())).map(|&index| Found::Place(index))
            }
        };
        bases.into_iter().find_map(below).unwrap_or(Found::Dangling)
    }

    fn resolve(&self, document: &Document<'a>, from: usize, reference: &str) -> Resolution<'a> {
        let at = |index: usize, fragment| follow(document[index].schema, document.pointer(&document[index]), fragment);
        match self.find(document, from, reference) {
            Found::Place(index) => at(index, String::new()),
            Found::Below { base, fragment, .. } => at(base, fragment),
            Found::Dangling => Resolution::Dangling,
            Found::Remote => Resolution::Remote,
        }
    }
}

fn follow(base: &Value, base_pointer: String, fragment: String) -> Resolution<'_> {
    match base.pointer(&fragment).filter(|target| is_schema(target)) {
        Some(schema) => Resolution::Found { schema, pointer: base_pointer + &fragment },
        None => Resolution::Dangling,
    }
}

/// The document that a reference names, and its decoded fragment.
fn split(reference: &str) -> (&str, String) {
    let (resource, fragment) = reference.split_once('#').unwrap_or((reference, ""));
    (resource, percent_decode_str(fragment).decode_utf8_lossy().into_owned())
}

fn is_pointer(fragment: &str) -> bool {
    fragment.is_empty() || fragment.starts_with('/')
}

fn last_segment(uri: &str) -> &str {
    uri.rsplit('/').next().unwrap_or(uri)
}
