//! Reading JSON Schemas that nobody vouches for. Everything here ends in bounded time and memory.

mod depth;
mod reference;
mod validate;
mod walk;

pub(crate) use depth::depth;
pub(crate) use reference::{Resolution, resolve};
pub(crate) use validate::{Unusable, Validator};
pub(crate) use walk::{Node, children, walk};

/// `parent` with one more step, escaped as a JSON pointer needs.
pub(crate) fn pointer_to(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// The steps of a JSON pointer, unescaped.
pub(crate) fn pointer_steps(pointer: &str) -> impl Iterator<Item = String> {
    pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~"))
}
