//! Functional tests: a plan is generated, read from a file or written by a model, and one runner executes it.

mod calls;
mod examine;
mod exchange;
mod expect;
mod generate;
mod keep;
mod plan;
mod run;
mod safety;
mod summary;

pub(crate) use calls::{Call, Ending};
pub(crate) use generate::generate;
pub(crate) use plan::{Plan, PlannedStep};
pub(crate) use run::run;
pub(crate) use safety::Safety;
pub(crate) use summary::{SMALLEST_CONTEXT, call_statistics};
