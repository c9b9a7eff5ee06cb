//! Functional tests: a plan is generated, read from a file or written by a model, and one runner executes it.

mod plan;
mod safety;

pub(crate) use plan::{Plan, PlannedStep};
pub(crate) use safety::Safety;
