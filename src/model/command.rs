//! A model behind a program, which is run once for each request.

use std::io;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};

use futures::future::BoxFuture;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use super::chat::LARGEST_RESPONSE;
use super::{ChatError, ChatModel};
use crate::Error;
use crate::connect::process::split_command;
use crate::secrets::Secrets;
use crate::wording::code;

pub(super) struct CommandModel {
    program: PathBuf,
    arguments: Vec<String>,
}

/// Ends the program and its children, also when the request is dropped for taking too long.
struct Running(Box<dyn ChildWrapper>);

impl Drop for Running {
    fn drop(&mut self) {
        if let Err(error) = self.0.start_kill() {
            tracing::trace!("the client command had ended already: {error}");
        }
    }
}

impl CommandModel {
    pub(super) fn new(command: &str, secrets: &Secrets) -> Result<Self, Error> {
        let words = split_command(command)?;
        secrets.add_command(&words);
        let (name, arguments) = words.split_first().ok_or_else(|| Error::usage("`--client-command` is empty"))?;
        let program = which::which(name).map_err(|_| {
            Error::usage(format!("the program {} of `--client-command` is missing or not executable", code(name)))
        })?;
        Ok(Self { program, arguments: arguments.to_vec() })
    }

    async fn run(&self, input: String) -> io::Result<(ExitStatus, String, String)> {
        let mut command = CommandWrap::with_new(&self.program, |command| {
            command.args(&self.arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        });
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let mut child = Running(command.spawn()?);
        let (stdin, stdout, stderr) = (child.0.stdin().take(), child.0.stdout().take(), child.0.stderr().take());
        let write = async {
            // A program that stops reading explains itself through its exit code and stderr.
            if let Some(mut stdin) = stdin
                && let Err(error) = stdin.write_all(input.as_bytes()).await
            {
                tracing::debug!("the client command did not read its request: {error}");
            }
            Ok(())
        };
        let ((), stdout, stderr) = tokio::try_join!(write, read(stdout), read(stderr))?;
        Ok((child.0.wait().await?, stdout, stderr))
    }
}

impl ChatModel for CommandModel {
    fn complete(&self, request: Value) -> BoxFuture<'_, Result<Value, ChatError>> {
        Box::pin(async move {
            let failed = |fault: String| ChatError::Failed(format!("`--client-command` {fault}"));
            let (status, stdout, stderr) =
                self.run(format!("{request}\n")).await.map_err(|error| failed(format!("could not be run: {error}")))?;
            match serde_json::from_str::<Value>(stdout.trim_start_matches('\u{feff}')) {
                Ok(response) if status.success() || ChatError::within(&response).is_some() => Ok(response),
                Err(_) if status.success() => Err(failed(format!("printed no chat completion in JSON: {stdout}"))),
                _ => {
                    let lines: Vec<&str> = stderr.trim_end().lines().collect();
                    Err(failed(format!("ended with {status}: {}", lines[lines.len().saturating_sub(3)..].join("\n"))))
                }
            }
        })
    }
}

async fn read(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<String> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe
        && pipe.take(LARGEST_RESPONSE as u64 + 1).read_to_end(&mut bytes).await? > LARGEST_RESPONSE
    {
        return Err(io::Error::other(format!("it printed more than {} MB", LARGEST_RESPONSE >> 20)));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
