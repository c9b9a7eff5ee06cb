//! The library's way in.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::cli::{Flags, Request, Seconds};
use crate::secrets::Secrets;
use crate::{ChatModel, Error, Record, report, run};

/// Interviews one MCP server, as the command does. It needs a Tokio runtime.
///
/// ```
/// # include!("../tests/common/doc_server.rs");
/// # #[tokio::main] async fn main() -> Result<(), mcp_interviewer::Error> {
/// # let (_server, url) = doc_server().await;
/// use mcp_interviewer::{Interviewer, Outcome};
///
/// // A URL, or a command such as "node build/index.js".
/// let record = Interviewer::new(url).interview().await?;
/// for finding in &record.findings {
///     println!("{}: {}", finding.severity, finding.message);
/// }
/// assert_eq!(record.interview.tools[0]["name"], "tag_photo");
/// assert_eq!(record.verdict.outcome, Outcome::Fail);
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Interviewer(Request);

impl Interviewer {
    /// For a command in one string, or a URL. No configuration file is read.
    pub fn new(server: impl Into<String>) -> Self {
        let flags = Flags { server: Some(server.into()), no_config: true, ..Flags::default() };
        Self(Request { flags, ..Request::default() })
    }

    /// From the command's arguments, without the program's name. Every flag works as it does
    /// there, except `--demo`, whose server is part of the command.
    pub fn from_args<T: Into<OsString>>(args: impl IntoIterator<Item = T>) -> Result<Self, Error> {
        let request = Request::parse(args.into_iter().map(Into::into))?;
        if request.flags.demo {
            return Err(Error::usage("--demo works only in the mcp-interviewer command"));
        }
        Ok(Self(request))
    }

    /// Sets a variable in the server's environment.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.0.flags.env.push(format!("{name}={value}"));
        self
    }

    /// Sets the server's working directory.
    pub fn cwd(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.flags.cwd = Some(folder.into());
        self
    }

    /// Sends a header with every HTTP request.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.0.flags.headers.push(format!("{name}={value}"));
        self
    }

    /// Sets how long to wait for each request.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.0.flags.timeout = Some(Seconds(timeout));
        self
    }

    /// Also calls the tools that declare themselves read-only.
    pub fn test(mut self) -> Self {
        self.0.flags.test = Some(true);
        self
    }

    /// Plans the test, and judges, with a model of your own.
    pub fn model(mut self, name: impl Into<String>, model: impl ChatModel + 'static) -> Self {
        self.0.flags.model = Some(name.into());
        self.0.model = Some(Arc::new(model));
        self
    }

    /// Also has the model judge the tools, and the test if there is one.
    pub fn judge(mut self) -> Self {
        self.0.flags.judge = true;
        self
    }

    /// Gives the record that the command would write, and prints and writes no report.
    ///
    /// A server that cannot be interviewed to the end is no `Err`: the record's outcome is
    /// [`Outcome::Incomplete`](crate::Outcome::Incomplete), and its verdict has the cause.
    pub async fn interview(self) -> Result<Record, Error> {
        let settings = self.0.settings(&Secrets::from_environment())?;
        run::record(&settings).await
    }

    /// Does all that the command does: interviews, checks, prints, writes the reports, and
    /// returns the exit code.
    ///
    /// ```
    /// # include!("../tests/common/doc_server.rs");
    /// # #[tokio::main] async fn main() -> Result<(), mcp_interviewer::Error> {
    /// # let (_server, url) = doc_server().await;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # std::env::set_current_dir(&folder).unwrap();
    /// use mcp_interviewer::Interviewer;
    ///
    /// let exit_code = Interviewer::from_args(["--sarif", "mcp.sarif", "--format", "text", &url])?.run().await;
    /// assert_eq!(exit_code, 1);
    /// assert!(std::path::Path::new("mcp.sarif").exists());
    /// # Ok(()) }
    /// ```
    pub async fn run(self) -> u8 {
        let secrets = Secrets::from_environment();
        let finished = async { run::execute(&self.0.settings(&secrets)?).await };
        finished.await.map(|finished| finished.exit_code).unwrap_or_else(|error| {
            report::print_fatal(&error, &secrets);
            error.exit_code()
        })
    }
}
