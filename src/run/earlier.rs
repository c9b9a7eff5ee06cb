//! The baseline as it is in the working tree, and as it was at a Git ref.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use super::{BaselineUse, Input, Settings};
use crate::baseline::Baseline;
use crate::wording::code;
use crate::{Error, input, interview};

const GIT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Earlier {
    pub baseline: Option<Baseline>,
    /// Whether the file is a catalog or the Python tool's record, which list no findings.
    pub lacks_findings: bool,
    pub at_ref: Option<Baseline>,
    /// Why there is none at the ref that was asked for.
    pub notice: Option<String>,
}

impl Earlier {
    pub async fn load(settings: &Settings) -> Result<Self, Error> {
        let Some(BaselineUse { path, update, compare_ref }) = &settings.baseline else { return Ok(Self::default()) };
        let is_diff = matches!(settings.input, Input::Diff(_));
        let mut earlier = Self::default();
        if path.exists() || is_diff {
            let text = input::read_text(path, if is_diff { "file" } else { "baseline" })?;
            // Any other file that cannot be read may be no baseline at all, and is not written over.
            let is_spoilt =
                text.trim().is_empty() || (text.contains("<<<<<<< ") && text.contains("\"kind\": \"baseline\""));
            earlier.baseline = match Baseline::parse(&text, &path.display().to_string()) {
                Err(_) if *update && is_spoilt => None,
                Err(Error::Incomplete(cause)) if !is_diff => return Err(Error::Usage(cause)),
                parsed => Some(parsed?),
            };
            earlier.lacks_findings = !is_diff && !text.contains("\"format_version\"");
        } else if !update {
            return Err(missing(settings, path));
        }
        if let Some(reference) = compare_ref {
            match at_ref(path, reference).await {
                Ok(baseline) => earlier.at_ref = Some(baseline),
                Err(cause) => {
                    let (reference, cause) = (code(reference), code(&cause));
                    earlier.notice = Some(format!(
                        "Changes are shown against the baseline on disk. It could not be read at {reference}, which must be fetched and hold the file: {cause}."
                    ));
                }
            }
        }
        let baselines = earlier.baseline.iter_mut().chain(&mut earlier.at_ref);
        baselines
            .flat_map(|baseline| baseline.servers.values_mut())
            .for_each(|old| interview::scrub(old, &settings.secrets));
        if !is_diff {
            earlier.check_shape(settings, matches!(settings.input, Input::Set { .. }))?;
        }
        Ok(earlier)
    }

    /// Compared across that line, every server would be new and nothing would be checked.
    pub fn check_shape(&mut self, settings: &Settings, is_set: bool) -> Result<(), Error> {
        let misfits = |baseline: &mut Baseline| baseline.servers.contains_key("") == is_set;
        self.at_ref.take_if(misfits);
        let Some(old) = settings.baseline.as_ref().filter(|_| self.baseline.take_if(misfits).is_some()) else {
            return Ok(());
        };
        let (was, is) = if is_set { ("one server", "--servers") } else { ("--servers", "one server") };
        Err(Error::usage(format!(
            "{} was written for {was}, and cannot be compared with a run for {is}; give another file",
            old.path.display()
        )))
    }
}

fn missing(settings: &Settings, path: &Path) -> Error {
    let quoted = |text: &str| shlex::try_quote(text).map(String::from).unwrap_or_default();
    let server = match &settings.input {
        Input::Live(server) => quoted(&server.shown(&settings.secrets)),
        Input::Saved(file) | Input::Diff(file) => format!("--from {}", quoted(&file.to_string_lossy())),
        Input::Set { file, .. } => format!("--servers {}", quoted(&file.to_string_lossy())),
    };
    let file = quoted(&path.to_string_lossy());
    Error::usage(format!(
        "the baseline {file} does not exist. Make it with this command, and commit it:\n  \
         mcp-interviewer --baseline {file} --update-baseline {server}"
    ))
}

async fn at_ref(path: &Path, reference: &str) -> Result<Baseline, String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut git = tokio::process::Command::new("git");
    git.current_dir(path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")));
    git.args(["cat-file", "blob", "--end-of-options", &format!("{reference}:./{name}")])
        .stdin(Stdio::null())
        .kill_on_drop(true);
    let output = tokio::time::timeout(GIT_TIMEOUT, git.output()).await.map_err(|_| "git did not answer")?;
    let output = output.map_err(|error| format!("git could not be run: {error}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).trim().to_owned());
    }
    Baseline::parse(&input::decode(&output.stdout)?, &format!("{reference}:{name}")).map_err(|error| error.to_string())
}
