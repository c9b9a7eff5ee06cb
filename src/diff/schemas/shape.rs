//! One level of a schema with its spelling taken away: references followed, `allOf` merged, and
//! `anyOf`, `oneOf` and lists of types turned into alternatives.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;

use crate::schema::{Resolution, pointer_to, resolve};

const MOST_ALTERNATIVES: usize = 2048;
/// The longest chain of references and combinators on one level.
const LONGEST_CHAIN: usize = 48;

/// The comparison ran out of steps or of depth.
pub(super) struct CutShort;

/// A schema and the place where it is written.
#[derive(Clone)]
pub(super) struct Part<'a> {
    pub schema: &'a Value,
    pub pointer: Rc<str>,
}

impl<'a> Part<'a> {
    pub(super) fn member(&self, key: &str) -> Option<Self> {
        Some(Self { schema: self.schema.get(key)?, pointer: pointer_to(&self.pointer, key).into() })
    }

    pub(super) fn element(&self, index: usize) -> Option<Self> {
        Some(Self { schema: self.schema.get(index)?, pointer: format!("{}/{index}", self.pointer).into() })
    }

    pub(super) fn elements(&self) -> impl Iterator<Item = Self> {
        (0..).map_while(|index| self.element(index))
    }
}

/// Schemas that all apply to one value. None at all accepts anything.
pub(super) type Parts<'a> = Vec<Part<'a>>;

#[derive(Default)]
pub(super) struct Shape<'a> {
    /// A value must fit one of these.
    pub alternatives: Vec<Parts<'a>>,
    /// Every schema of any alternative, outermost first.
    pub parts: Parts<'a>,
    /// The number of members of each `oneOf`.
    pub one_of: Vec<usize>,
    /// References that lead nowhere, or to another document.
    pub unresolved: Vec<&'a str>,
}

/// A whole schema, and the work that may still be spent on it.
pub(super) struct Document<'a> {
    pub root: Part<'a>,
    targets: HashMap<&'a str, Option<Part<'a>>>,
    size: usize,
    steps_left: usize,
}

impl<'a> Document<'a> {
    /// `steps` should grow with the size of the schemas, so that a catalog takes linear time.
    pub(super) fn new(schema: &'a Value, pointer: &str, steps: usize) -> Self {
        let root = Part { schema, pointer: pointer.into() };
        Self { root, targets: HashMap::new(), size: size(schema), steps_left: steps }
    }

    pub(super) fn spend(&mut self, steps: usize) -> Result<(), CutShort> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(CutShort)?;
        Ok(())
    }

    pub(super) fn shape(&mut self, parts: &[Part<'a>]) -> Result<Shape<'a>, CutShort> {
        let mut shape = Shape::default();
        let mut alternatives = vec![Vec::new()];
        for part in parts {
            let own = self.expand(part, &mut Vec::new(), &mut shape)?;
            alternatives = self.combine(&alternatives, &own)?;
        }
        shape.one_of.sort_unstable();
        shape.unresolved.sort_unstable();
        Ok(Shape { alternatives, ..shape })
    }

    fn expand(
        &mut self,
        part: &Part<'a>,
        chain: &mut Vec<&'a Value>,
        shape: &mut Shape<'a>,
    ) -> Result<Vec<Parts<'a>>, CutShort> {
        if part.schema == false {
            return Ok(Vec::new());
        }
        let in_chain = chain.iter().any(|outer| std::ptr::eq(*outer, part.schema));
        let Some(keywords) = part.schema.as_object().filter(|_| !in_chain) else { return Ok(vec![Vec::new()]) };
        if chain.len() == LONGEST_CHAIN {
            return Err(CutShort);
        }
        self.spend(1 + keywords.len())?;
        chain.push(part.schema);
        shape.parts.push(part.clone());
        let mut also: Parts = part.member("allOf").iter().flat_map(Part::elements).collect();
        if let Some(reference) = part.schema["$ref"].as_str() {
            match self.target(reference)? {
                Some(target) => also.push(target),
                None => shape.unresolved.push(reference),
            }
        }
        let mut alternatives = vec![vec![part.clone()]];
        for other in also {
            let own = self.expand(&other, chain, shape)?;
            alternatives = self.combine(&alternatives, &own)?;
        }
        for keyword in ["anyOf", "oneOf"] {
            let Some(list) = part.member(keyword).filter(|list| list.schema.is_array()) else { continue };
            let mut choices = Vec::new();
            for member in list.elements() {
                choices.extend(self.expand(&member, chain, shape)?);
            }
            if keyword == "oneOf" {
                shape.one_of.push(list.elements().count());
            }
            alternatives = self.combine(&alternatives, &choices)?;
        }
        chain.pop();
        Ok(alternatives)
    }

    /// The alternatives of a value that must fit one of `left` and one of `right`.
    fn combine(&mut self, left: &[Parts<'a>], right: &[Parts<'a>]) -> Result<Vec<Parts<'a>>, CutShort> {
        if left.len() * right.len() > MOST_ALTERNATIVES {
            return Err(CutShort);
        }
        let mut both = Vec::new();
        for (left, right) in left.iter().flat_map(|left| right.iter().map(move |right| (left, right))) {
            self.spend(1 + left.len() + right.len())?;
            both.push([&left[..], right].concat());
        }
        Ok(both)
    }

    fn target(&mut self, reference: &'a str) -> Result<Option<Part<'a>>, CutShort> {
        if let Some(known) = self.targets.get(reference) {
            return Ok(known.clone());
        }
        // Anything but a pointer is found by walking the whole document.
        self.spend(if reference.starts_with("#/") { 1 } else { self.size / 8 })?;
        let target = match resolve(self.root.schema, reference) {
            Resolution::Found { schema, pointer } => {
                Some(Part { schema, pointer: format!("{}{pointer}", self.root.pointer).into() })
            }
            Resolution::Dangling | Resolution::Remote => None,
        };
        self.targets.insert(reference, target.clone());
        Ok(target)
    }
}

/// The number of JSON values in `value`.
pub(super) fn size(value: &Value) -> usize {
    1 + match value {
        Value::Object(members) => members.values().map(size).sum(),
        Value::Array(elements) => elements.iter().map(size).sum(),
        _ => 0,
    }
}

/// The member `keyword` of each part that has it.
pub(super) fn all<'a>(parts: &[Part<'a>], keyword: &str) -> Parts<'a> {
    parts.iter().filter_map(|part| part.member(keyword)).collect()
}
