//! Making an interview, from a live server or a saved file: everything that talks to the outside.

mod inspect;
pub(crate) mod load;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::connect::{Server, Session};
use crate::exercise::{self, Plan, Safety};
use crate::model::Model;
use crate::progress::Progress;
use crate::record::{Interview, Observed, SubjectKind};
use crate::secrets::Secrets;
use crate::{Error, output, schema};

/// What to do with a server besides listing what it offers.
pub(crate) struct Agenda {
    pub test: bool,
    /// The user's own plan. Without one, the model writes it, or else it is generated.
    pub plan: Option<Plan>,
    pub save_plan: Option<PathBuf>,
    pub safety: Safety,
    pub seed: u64,
    pub model: Option<Model>,
    pub judge_tools: bool,
    pub judge_test: bool,
}

impl Agenda {
    pub(crate) fn none() -> Result<Self, Error> {
        let safety = Safety::new(false, &[], &[])?;
        Ok(Self {
            test: false,
            plan: None,
            save_plan: None,
            safety,
            seed: 0,
            model: None,
            judge_tools: false,
            judge_test: false,
        })
    }
}

/// An interview, as far as it got.
#[derive(Default)]
pub(crate) struct Conducted {
    pub interview: Interview,
    /// Whether every list was read to its end. Rules would misjudge part of a catalog.
    pub has_catalog: bool,
    pub failure: Option<String>,
}

pub(crate) struct Conductor<'a> {
    pub agenda: &'a Agenda,
    pub secrets: &'a Secrets,
    pub progress: &'a Progress,
}

impl Conductor<'_> {
    pub(crate) async fn live(&self, server: &Server) -> Conducted {
        let mut conducted = Conducted::default();
        conducted.interview.parameters = server.parameters(self.secrets);
        conducted.interview.observed = Some(Observed { probed: server.protocol.is_none(), ..Observed::default() });
        self.progress.say(format!("Connecting to {}", server.shown(self.secrets)));
        let outcome = async {
            let mut session = Box::pin(Session::open(server, self.secrets)).await?;
            let outcome = self.converse(&mut session, &mut conducted).await;
            self.progress.say("Stopping the server");
            let incidents = session.close().await;
            conducted.interview.observed.get_or_insert_default().incidents.extend(incidents);
            outcome?;
            self.judge(&mut conducted.interview).await
        };
        conducted.failure = outcome.await.err().map(|error| error.to_string());
        conducted
    }

    /// Only a file that cannot be understood is an error; one that is not whole is an incomplete run.
    pub(crate) async fn saved(&self, path: &Path) -> Result<Conducted, Error> {
        let mut interview = match load::from_file(path) {
            Err(Error::Incomplete(cause)) => return Ok(Conducted { failure: Some(cause), ..Conducted::default() }),
            loaded => loaded?,
        };
        scrub(&mut interview, self.secrets);
        if self.agenda.judge_test && !self.agenda.judge_tools && interview.functional_test_scorecard.is_none() {
            return Err(Error::usage(format!("--judge-test needs a test, and {} records none", path.display())));
        }
        let outcome = async {
            self.plan(&interview).await?;
            self.judge(&mut interview).await
        };
        let failure = outcome.await.err().map(|error| error.to_string());
        Ok(Conducted { interview, has_catalog: true, failure })
    }

    async fn converse(&self, session: &mut Session, conducted: &mut Conducted) -> Result<(), Error> {
        let interview = &mut conducted.interview;
        if let Some(transport) = session.http_transport() {
            interview.parameters["connection_type"] = transport.as_str().into();
        }
        let inspected = inspect::inspect(session, interview, self.secrets, self.progress).await;
        scrub(interview, self.secrets);
        inspected?;
        conducted.has_catalog = true;
        let made = self.plan(interview).await?;
        if let Some(plan) = self.agenda.plan.as_ref().or(made.as_ref()).filter(|_| self.agenda.test) {
            session.learn_tools(&interview.tools);
            let run =
                Box::pin(exercise::run(session, interview, plan, &self.agenda.safety, self.secrets, self.progress))
                    .await;
            if let Some(cause) = &interview.functional_test_scorecard.insert(run).abandoned {
                return Err(Error::incomplete(format!(
                    "the test was cut short, since the server did not come back: {cause}"
                )));
            }
        }
        Ok(())
    }

    /// Makes a plan if one is needed and the user gave none, and saves whichever there is.
    async fn plan(&self, interview: &Interview) -> Result<Option<Plan>, Error> {
        let Agenda { test, plan, save_plan, safety, seed, model, .. } = self.agenda;
        let made = match model {
            _ if plan.is_some() || !(*test || save_plan.is_some()) => None,
            Some(model) => Some(model.plan(interview, safety, *seed, self.progress).await?),
            None => Some(exercise::generate(interview, safety, *seed)),
        };
        if let (Some(path), Some(plan)) = (save_plan, plan.as_ref().or(made.as_ref())) {
            output::write_text(path, &plan.to_yaml())?;
        }
        Ok(made)
    }

    async fn judge(&self, interview: &mut Interview) -> Result<(), Error> {
        let Some(model) = &self.agenda.model else { return Ok(()) };
        interview.model = Some(model.name().to_owned());
        if self.agenda.judge_tools {
            model.judge_tools(interview, self.progress).await?;
        }
        if self.agenda.judge_test && interview.functional_test_scorecard.is_some() {
            model.judge_test(interview, self.progress).await?;
        }
        Ok(())
    }
}

/// Scrubs before anything is checked or cut short, so that no later step can show part of a secret.
pub(crate) fn scrub(interview: &mut Interview, secrets: &Secrets) {
    secrets.forget_words_of(|| names(interview));
    scrub_parameters(&mut interview.parameters, secrets);
    let Interview { initialize_result, tools, resources, resource_templates, prompts, observed, .. } = interview;
    let entries = [tools, resources, resource_templates, prompts].into_iter().flatten();
    let envelopes =
        observed.iter_mut().flat_map(|observed| &mut observed.envelopes).map(|envelope| &mut envelope.result);
    let steps = interview.functional_test_scorecard.iter_mut().flat_map(|run| &mut run.steps);
    let calls = steps.flat_map(|step| step.tool_output.iter_mut().chain([&mut step.tool_arguments]));
    entries.chain([initialize_result]).chain(envelopes).chain(calls).for_each(|value| secrets.scrub_json(value));
}

/// The names of the server, its entries and their parameters.
fn names(interview: &Interview) -> Vec<String> {
    let entries =
        SubjectKind::LISTED.into_iter().flat_map(|kind| interview.entries(kind)).map(|(subject, _)| subject.name);
    let schemas = interview.tools.iter().flat_map(|tool| [&tool["inputSchema"], &tool["outputSchema"]]);
    let properties =
        schemas.flat_map(|root| schema::walk(root, "")).filter_map(|node| node.schema["properties"].as_object());
    let parameters = properties.flat_map(|properties| properties.keys().cloned());
    entries.chain(parameters).chain(interview.server_name().map(str::to_owned)).collect()
}

/// The Python tool stores headers, variables and commands as they were given.
fn scrub_parameters(parameters: &mut Value, secrets: &Secrets) {
    for (key, value) in parameters.as_object_mut().into_iter().flatten() {
        match (key.as_str(), value) {
            ("headers" | "env", Value::Object(pairs)) => {
                for (name, value) in pairs {
                    let text = value.as_str().unwrap_or_default();
                    if key == "env" {
                        secrets.add_named(name, text)
                    } else {
                        secrets.add_credential(text)
                    }
                    *value = crate::secrets::REDACTED.into();
                }
            }
            ("args", Value::Array(words)) => {
                let texts: Vec<String> =
                    words.iter().map(|word| word.as_str().unwrap_or_default().to_owned()).collect();
                *words = secrets.add_command(&texts).into_iter().map(Value::from).collect();
            }
            ("url", Value::String(url)) => *url = secrets.add_command(std::slice::from_ref(url)).concat(),
            _ => {}
        }
    }
}
