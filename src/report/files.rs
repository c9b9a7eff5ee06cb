//! Writing every report that was asked for.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Options, Results, console, gitlab, junit, markdown, sarif, summary};
use crate::record::{Outcome, Record};
use crate::{Error, output};

pub(crate) const RECORD_FILE: &str = "mcp-interview.json";
pub(crate) const REPORT_FILE: &str = "mcp-interview.md";

/// GitHub drops a larger job summary whole.
const MOST_SUMMARY_BYTES: usize = (1 << 20) - 1;

/// The files that now hold this run's results.
#[derive(Debug, Default)]
pub(crate) struct Written {
    pub sarif: Option<PathBuf>,
    pub junit: Option<PathBuf>,
    pub report: Option<PathBuf>,
    pub record: Option<PathBuf>,
}

/// Writes the files and then stdout. What cannot be written makes the run incomplete.
pub(crate) fn deliver(results: &mut Results, options: &Options) -> Written {
    let mut errors = Vec::new();
    let mut written = write_files(results, options, &mut errors);
    errors.iter().for_each(|error| results.give_up(&error.to_string()));
    let late = [append_step_summary(results, options), console::show(results, options)];
    for error in late.into_iter().filter_map(Result::err) {
        results.give_up(&error.to_string());
        errors.push(error);
    }
    // The files that could be written must not go on saying that the run passed.
    if !errors.is_empty() {
        written = write_files(results, options, &mut Vec::new());
    }
    written
}

fn write_files(results: &Results, options: &Options, errors: &mut Vec<Error>) -> Written {
    let mut attempt = |path: Option<&PathBuf>, write: &dyn Fn(&Path) -> Result<(), Error>| {
        let path = path?;
        if options.kept.contains(path) {
            tracing::warn!(
                "{} is an input, so it is not written; --out-dir gives the new one another place",
                path.display()
            );
            return None;
        }
        write(path).map(|()| path.clone()).map_err(|error| errors.push(error)).ok()
    };
    let mut write_pair = |folder: &Path, title: &str, record: &Record| {
        let report = |path: &Path| output::write_text(path, &markdown::report(results, record, title, options));
        (
            attempt(Some(&folder.join(RECORD_FILE)), &|path| write_json(path, record)),
            attempt(Some(&folder.join(REPORT_FILE)), &report),
        )
    };
    let names: Vec<&str> = results.servers.iter().map(|(name, _)| name.as_str()).collect();
    for ((name, record), folder) in results.servers.iter().zip(server_folders(&options.out_dir, &names)) {
        write_pair(&folder, name, record);
    }
    let (record, report) = write_pair(&options.out_dir, &results.context.title, &results.record);
    let junit = attempt(options.junit.as_ref(), &|path| {
        output::write(path, |out| junit::report(results).serialize(out).map_err(io::Error::other))
    });
    let is_step_summary = |path: &&PathBuf| options.step_summary.as_ref() == Some(*path);
    attempt(options.summary.as_ref().filter(|path| !is_step_summary(path)), &|path| {
        output::write_text(path, &summary(results, MOST_SUMMARY_BYTES))
    });
    // A list that is not whole would close the alerts that are missing from it.
    if results.record.verdict.outcome == Outcome::Incomplete {
        attempt(options.gitlab.as_ref(), &output::remove);
        attempt(options.sarif.as_ref(), &output::remove);
        return Written { sarif: None, junit, report, record };
    }
    attempt(options.gitlab.as_ref(), &|path| write_json(path, &gitlab::issues(&results.record)));
    let sarif = attempt(options.sarif.as_ref(), &|path| write_json(path, &sarif::log(results)));
    Written { sarif, junit, report, record }
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    output::write(path, |out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        out.write_all(b"\n")
    })
}

fn append_step_summary(results: &Results, options: &Options) -> Result<(), Error> {
    let Some(path) = &options.step_summary else { return Ok(()) };
    let used = std::fs::metadata(path).map_or(0, |file| file.len() as usize);
    let gap = if used > 0 { "\n\n" } else { "" };
    match summary(results, MOST_SUMMARY_BYTES.saturating_sub(used + gap.len())) {
        text if text.is_empty() => Ok(()),
        text => output::append(path, &format!("{gap}{text}")),
    }
}

/// A folder for each server, inside `out_dir` whatever the name, and its own on any file system.
pub(crate) fn server_folders(out_dir: &Path, names: &[&str]) -> Vec<PathBuf> {
    let mut taken = HashSet::from([RECORD_FILE.to_owned(), REPORT_FILE.to_owned()]);
    let folders = names.iter().map(|name| {
        let plain: String =
            name.chars().take(60).map(|c| if c.is_alphanumeric() || "-_. ".contains(c) { c } else { '_' }).collect();
        let plain = Some(plain.trim_matches(['.', ' '])).filter(|plain| !plain.is_empty()).unwrap_or("_");
        let mut candidates =
            (1..).map(|number| if number == 1 { plain.to_owned() } else { format!("{plain}-{number}") });
        out_dir.join(candidates.find(|candidate| taken.insert(candidate.to_lowercase())).unwrap_or_default())
    });
    folders.collect()
}
