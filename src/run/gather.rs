//! Getting an interview of each server that the input names.

use std::sync::atomic::{AtomicUsize, Ordering};

use futures::future::join_all;
use tokio::sync::Semaphore;

use super::{Input, Settings};
use crate::baseline::Baseline;
use crate::interview::{self, Conducted, Conductor};
use crate::progress::Progress;
use crate::record::Incident;
use crate::wording::code;
use crate::{Error, input};

/// One server of the run.
pub(super) struct Member {
    /// Its configured name, in a run over several.
    pub name: Option<String>,
    pub conducted: Conducted,
}

impl Member {
    /// Its key in a baseline.
    pub fn key(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }
}

pub(super) async fn gather(settings: &Settings, progress: &Progress) -> Result<Vec<Member>, Error> {
    let mut members = interviews(settings, progress).await?;
    if settings.baseline.as_ref().is_some_and(|baseline| baseline.update) {
        for Conducted { interview, failure, .. } in members.iter_mut().map(|member| &mut member.conducted) {
            // A list that broke off would take its entries out of the baseline for good.
            let broken =
                interview.observed.iter().flat_map(|observed| &observed.incidents).find_map(
                    |incident| match incident {
                        Incident::ListFailed { method, code: None, .. } | Incident::RepeatedCursor { method, .. } => {
                            Some(method)
                        }
                        _ => None,
                    },
                );
            *failure = failure
                .take()
                .or(broken.map(|method| format!("the baseline is not written, since {} broke off.", code(method))));
        }
    }
    Ok(members)
}

async fn interviews(settings: &Settings, progress: &Progress) -> Result<Vec<Member>, Error> {
    let conductor = Conductor { agenda: &settings.agenda, secrets: &settings.secrets, progress };
    let only = |conducted| vec![Member { name: None, conducted }];
    Ok(match &settings.input {
        Input::Live(server) => only(conductor.live(server).await),
        Input::Saved(path) => only(conductor.saved(path).await?),
        Input::Diff(path) => match Baseline::parse(&input::read_text(path, "file")?, &path.display().to_string()) {
            Err(Error::Incomplete(cause)) => only(Conducted { failure: Some(cause), ..Conducted::default() }),
            newer => {
                let members = newer?.servers.into_iter().map(|(name, mut interview)| {
                    interview::scrub(&mut interview, &settings.secrets);
                    // Only catalogs are compared, and an old test is none of this run's doing.
                    interview.functional_test_scorecard = None;
                    let conducted = Conducted { interview, has_catalog: true, failure: None };
                    Member { name: Some(name).filter(|name| !name.is_empty()), conducted }
                });
                members.collect()
            }
        },
        Input::Set { servers, jobs, .. } => {
            // One server may echo another's secret, so all are known before any starts.
            servers.iter().for_each(|configured| drop(configured.server.parameters(&settings.secrets)));
            let conductor = Conductor { progress: &Progress::default(), ..conductor };
            let (slots, done) = (Semaphore::new((*jobs).min(servers.len())), AtomicUsize::new(0));
            progress.count("servers", 0, servers.len());
            let interviews = servers.iter().map(|configured| async {
                let _slot = slots.acquire().await;
                let conducted = conductor.live(&configured.server).await;
                progress.count("servers", done.fetch_add(1, Ordering::Relaxed) + 1, servers.len());
                Member { name: Some(configured.name.clone()), conducted }
            });
            join_all(interviews).await
        }
    })
}
