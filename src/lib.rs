//! The CI linter for MCP servers, as a library. Start at [`Interviewer`].

#![warn(missing_docs)]

mod baseline;
mod cli;
mod client_config;
mod comment;
mod connect;
mod demo;
mod diff;
mod error;
mod exercise;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(test)]
mod generated;
mod init;
mod input;
mod interview;
mod interviewer;
mod limits;
mod locate;
mod model;
mod output;
mod policy;
mod progress;
mod record;
mod report;
mod rules;
mod run;
mod schema;
mod secrets;
mod tokens;
mod wording;

#[doc(hidden)]
pub use cli::main;
pub use error::Error;
pub use interviewer::Interviewer;
pub use model::{ChatError, ChatModel};
pub use record::{Finding, Interview, Location, Outcome, Precision, Record, Severity, Subject, SubjectKind, Verdict};
