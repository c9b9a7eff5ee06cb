//! The CI linter for MCP servers.

mod cli;
mod client_config;
mod comment;
mod connect;
mod diff;
mod error;
mod exercise;
mod init;
mod input;
mod interview;
mod locate;
mod model;
mod policy;
mod record;
mod report;
mod rules;
mod schema;
mod secrets;
mod tokens;
mod wording;

pub use error::Error;
pub use record::{Finding, Interview, Location, Outcome, Precision, Record, Severity, Subject, SubjectKind, Verdict};
