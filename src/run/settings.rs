//! Everything that a run needs to know, already checked.

use std::path::{Path, PathBuf};

use crate::connect::Server;
use crate::interview::Agenda;
use crate::output::{identity, is_stream};
use crate::policy::Policy;
use crate::secrets::Secrets;
use crate::{Error, locate, report, rules};

pub(crate) struct Settings {
    pub input: Input,
    pub agenda: Agenda,
    pub plan_file: Option<PathBuf>,
    pub rules: rules::Options,
    pub policy: Policy,
    pub baseline: Option<BaselineUse>,
    pub source: locate::Options,
    pub output: report::Options,
    pub log_level: tracing::Level,
    pub secrets: Secrets,
}

pub(crate) enum Input {
    Live(Box<Server>),
    Saved(PathBuf),
    Set {
        file: PathBuf,
        servers: Vec<Configured>,
        /// Whether these are all of the file's servers.
        is_whole: bool,
        jobs: usize,
    },
    /// The newer file of `diff`; the older one is the baseline.
    Diff(PathBuf),
}

/// A server of a client's configuration.
pub(crate) struct Configured {
    pub name: String,
    pub line: usize,
    pub server: Server,
}

pub(crate) struct BaselineUse {
    pub path: PathBuf,
    pub update: bool,
    pub compare_ref: Option<String>,
}

impl Input {
    pub(crate) fn saved_file(&self) -> Option<&Path> {
        match self {
            Self::Saved(path) | Self::Diff(path) if path.as_os_str() != "-" => Some(path),
            _ => None,
        }
    }

    pub(super) fn configured(&self) -> &[Configured] {
        match self {
            Self::Set { servers, .. } => servers,
            _ => &[],
        }
    }
}

impl Settings {
    /// Makes sure that no output replaces an input or another output, and that the search of the
    /// source takes none of them for a definition.
    pub(crate) fn protect_inputs(&mut self) -> Result<(), Error> {
        let baseline = self.baseline.as_ref().map(|baseline| baseline.path.as_path());
        let set_file = if let Input::Set { file, .. } = &self.input { Some(file.as_path()) } else { None };
        let is_diff = matches!(self.input, Input::Diff(_));
        // A saved record is usually at the default output's path, and that output then gives way.
        let inputs = [
            ("the saved file", self.input.saved_file(), true),
            (if is_diff { "the saved file" } else { "the baseline" }, baseline, is_diff),
            ("the plan", self.plan_file.as_deref(), false),
            ("the configuration file", self.source.config_file.as_deref(), false),
            ("the file of --servers", set_file, false),
        ];
        let mut taken: Vec<(&str, PathBuf, bool)> =
            inputs.into_iter().filter_map(|(what, path, is_kept)| Some((what, identity(path?), is_kept))).collect();
        let updated =
            self.baseline.as_ref().filter(|baseline| baseline.update).map(|baseline| identity(&baseline.path));
        if let Some((other, path, _)) =
            taken.iter().find(|(what, path, _)| *what != "the baseline" && Some(path) == updated.as_ref())
        {
            return Err(Error::usage(format!("the baseline would be written over {other}, {}", path.display())));
        }
        let names: Vec<&str> = self.input.configured().iter().map(|server| server.name.as_str()).collect();
        let folders =
            report::server_folders(&self.output.out_dir, &names).into_iter().chain([self.output.out_dir.clone()]);
        let default_outputs = folders.flat_map(|folder| {
            [
                ("the record", folder.join(report::RECORD_FILE), true),
                ("the report", folder.join(report::REPORT_FILE), true),
            ]
        });
        let named_outputs = [
            ("--sarif", &self.output.sarif),
            ("--junit", &self.output.junit),
            ("--summary", &self.output.summary),
            ("--gitlab", &self.output.gitlab),
            ("--save-plan", &self.agenda.save_plan),
        ];
        let named_outputs = named_outputs.into_iter().filter_map(|(flag, path)| Some((flag, path.clone()?, false)));
        let mut kept = Vec::new();
        for (output, path, gives_way) in default_outputs.chain(named_outputs) {
            let file = identity(&path);
            let is_device = is_stream(&path);
            match taken.iter().find(|(_, other, _)| *other == file && !is_device) {
                Some((_, _, true)) if gives_way => kept.push(path),
                Some((other, ..)) => {
                    let advice = if gives_way { "rename it or give another --out-dir" } else { "choose another path" };
                    return Err(Error::usage(format!(
                        "{output} would be written over {other}, {}; {advice}",
                        path.display()
                    )));
                }
                None => taken.push((output, file, false)),
            }
        }
        self.source.excluded = taken.into_iter().map(|(_, path, _)| path).collect();
        self.output.kept = kept;
        Ok(())
    }
}
