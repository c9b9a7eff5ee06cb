//! One module for each output format. All are pure functions of the results; only `files` and
//! `console` write.

pub(crate) mod console;
mod digest;
mod files;
pub(crate) mod github;
mod gitlab;
mod junit;
pub(crate) mod links;
mod markdown;
pub(crate) mod safe;
mod sarif;
mod summary;
mod terminal;

use std::path::PathBuf;

pub(crate) use console::{Stdout, print_error, print_fatal};
pub(crate) use files::{RECORD_FILE, REPORT_FILE, Written, deliver, server_folders};
pub(crate) use markdown::Section;
pub(crate) use summary::summary;

use crate::record::{Finding, Location, Outcome, Precision, Record, Severity};

const TOOL_NAME: &str = env!("CARGO_PKG_NAME");
const TOOL_VERSION: &str = env!("CARGO_PKG_VERSION");

/// What to write, and where.
pub(crate) struct Options {
    pub out_dir: PathBuf,
    pub sections: Vec<Section>,
    pub collapse: bool,
    pub sarif: Option<PathBuf>,
    pub junit: Option<PathBuf>,
    pub summary: Option<PathBuf>,
    pub gitlab: Option<PathBuf>,
    /// GitHub's job summary, which is appended to.
    pub step_summary: Option<PathBuf>,
    pub category: Option<String>,
    pub comment: bool,
    pub stdout: Stdout,
    pub color: bool,
    pub quiet: bool,
    /// Outputs that are not written, because an input is at their path.
    pub kept: Vec<PathBuf>,
}

pub(crate) struct Results {
    pub record: Record,
    /// In a run over several servers, each one's own record.
    pub servers: Vec<(String, Record)>,
    pub context: Context,
}

/// What the formats need to know besides the record.
pub(crate) struct Context {
    /// The name of the server, or of the set.
    pub title: String,
    pub category: String,
    /// `None` is `never`.
    pub fail_on: Option<Severity>,
    /// The file of `--from`, spelt as locations spell it.
    pub saved_file: Option<String>,
    pub source_links: Option<links::SourceLinks>,
    /// What was not done as asked, such as a search of the source that stopped at its budget.
    pub notices: Vec<String>,
    pub is_diff: bool,
    /// The path and text of the baseline that this run writes.
    pub new_baseline: Option<(PathBuf, String)>,
}

impl Context {
    /// Whether the place is a file that only stands for the server.
    fn is_stand_in(&self, location: &Location) -> bool {
        location.precision == Precision::Fallback && Some(&location.path) != self.saved_file.as_ref()
    }

    fn fails(&self, finding: &Finding) -> bool {
        self.fail_on.is_some_and(|threshold| finding.severity >= threshold)
    }
}

impl Results {
    /// Makes the run incomplete after all.
    pub(crate) fn give_up(&mut self, cause: &str) {
        self.context.new_baseline = None;
        let verdict = &mut self.record.verdict;
        verdict.outcome = Outcome::Incomplete;
        verdict.cause =
            Some(verdict.cause.take().map_or_else(|| cause.to_owned(), |earlier| format!("{earlier}\n{cause}")));
    }

    /// The records that hold an interview, each with its server's configured name.
    fn interviewed(&self) -> Vec<(Option<&str>, &Record)> {
        match self.record.servers {
            Some(_) => self.servers.iter().map(|(name, record)| (Some(name.as_str()), record)).collect(),
            None => vec![(None, &self.record)],
        }
    }
}
