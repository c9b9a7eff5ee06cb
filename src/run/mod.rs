//! One run from end to end: gather, assess, deliver.

mod assess;
mod compare;
mod earlier;
mod gather;
mod place;
mod records;
mod settings;
mod statistics;

pub(crate) use settings::{BaselineUse, Configured, Input, Settings};

use crate::locate::SourceTree;
use crate::progress::Progress;
use crate::record::{Outcome, Record};
use crate::report::{self, Results, Written};
use crate::{Error, comment, output, tokens};
use earlier::Earlier;

pub(crate) struct Finished {
    pub record: Record,
    pub written: Written,
    pub exit_code: u8,
}

/// Interviews and checks, and writes nothing but a plan or a baseline that was asked for. A run
/// that could not finish is no error here: its record says so.
pub(crate) async fn record(settings: &Settings) -> Result<Record, Error> {
    let mut results = evaluate(settings, &Progress::default()).await?;
    if let Some(Err(error)) = results.context.new_baseline.as_ref().map(|(path, text)| output::write_text(path, text)) {
        results.give_up(&error.to_string());
    }
    Ok(results.record)
}

async fn evaluate(settings: &Settings, progress: &Progress) -> Result<Results, Error> {
    tokens::preload();
    let mut earlier = Earlier::load(settings).await?;
    let source = settings.source.clone();
    let tree = tokio::task::spawn_blocking(move || SourceTree::read(&source));
    let members = Box::pin(gather::gather(settings, progress)).await?;
    earlier.check_shape(settings, members.iter().any(|member| member.name.is_some()))?;
    progress.say("Checking");
    let tree = tree.await.map_err(|error| Error::incomplete(format!("the search of the source failed: {error}")))?;
    let (mut results, baseline) = assess::assess(settings, members, &earlier, &tree);
    results.context.new_baseline = settings.baseline.as_ref().map(|wanted| wanted.path.clone()).zip(baseline);
    results.context.notices.extend(earlier.notice);
    Ok(results)
}

pub(crate) async fn execute(settings: &Settings) -> Result<Finished, Error> {
    let options = &settings.output;
    // If this run is killed, an upload must not find the last one's log.
    options.sarif.as_deref().map(output::remove).transpose().ok();
    let progress = if options.quiet { Progress::default() } else { Progress::on_terminal() };
    let results = evaluate(settings, &progress).await;
    progress.clear();
    let mut results = results?;
    let written = report::deliver(&mut results, options);
    if options.comment {
        let body = report::summary(&results, comment::MAX_BODY_BYTES);
        if let Err(cause) = comment::upsert(&body, &results.context.category).await {
            tracing::warn!("the pull request has no comment: {cause}");
        }
    }
    let exit_code = match results.record.verdict.outcome {
        Outcome::Incomplete => 3,
        Outcome::Fail if results.context.new_baseline.is_none() => 1,
        Outcome::Pass | Outcome::Fail => 0,
    };
    if let Some(cause) = &results.record.verdict.cause {
        report::print_error(&Error::incomplete(cause), &settings.secrets);
    }
    Ok(Finished { record: results.record, written, exit_code })
}
