//! Asking a server for everything that it offers.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::Error;
use crate::connect::{RequestError, Session};
use crate::limits::{self, MAX_ENTRIES, MAX_PAGES, TIMEOUTS_PER_LIST, Weight};
use crate::progress::Progress;
use crate::record::{Envelope, Incident, Interview, Observed, revision};
use crate::secrets::Secrets;
use crate::wording::{code, grouped};

/// A server that declares no tools may well ignore the question.
const UNDECLARED_TIMEOUT: Duration = Duration::from_secs(5);

/// Why a list is not whole.
enum Cut {
    Failed(RequestError),
    RepeatedCursor(String),
    /// It is past one of our limits, which is no fault of the server's.
    Limit(String),
}

struct Lister<'a> {
    session: &'a Session,
    observed: &'a mut Observed,
    secrets: &'a Secrets,
    weight: Weight,
}

/// Fills `interview`, which keeps what was gathered if this fails.
pub(super) async fn inspect(
    session: &Session,
    interview: &mut Interview,
    secrets: &Secrets,
    progress: &Progress,
) -> Result<(), Error> {
    let observed = interview.observed.get_or_insert_default();
    interview.initialize_result = greeting(session, observed);
    let declares = |capability: &str| {
        !matches!(interview.initialize_result["capabilities"][capability], Value::Null | Value::Bool(false))
    };
    let mut lister = Lister { session, observed, secrets, weight: Weight::default() };
    lister.weight.add(session.greeting());

    if declares("tools") {
        progress.say("Listing tools");
        let listed = lister.list("tools/list", "tools", &mut interview.tools, session.timeout()).await;
        listed.map_err(|cut| lister.incomplete("tools/list", cut))?;
    }
    let others = [
        ("resources", "resources/list", "resources", &mut interview.resources),
        ("resources", "resources/templates/list", "resourceTemplates", &mut interview.resource_templates),
        ("prompts", "prompts/list", "prompts", &mut interview.prompts),
    ];
    for (_, method, key, entries) in others.into_iter().filter(|(capability, ..)| declares(capability)) {
        progress.say(format!("Listing {key}"));
        let incident = match lister.list(method, key, entries, session.timeout()).await {
            Ok(()) => continue,
            Err(Cut::RepeatedCursor(cursor)) => Incident::RepeatedCursor { method: method.into(), cursor },
            Err(Cut::Failed(RequestError::Rpc { code, message, .. })) => {
                Incident::ListFailed { method: method.into(), code: Some(code), cause: message }
            }
            Err(Cut::Failed(error)) => {
                Incident::ListFailed { method: method.into(), code: None, cause: error.to_string() }
            }
            Err(limit) => return Err(lister.incomplete(method, limit)),
        };
        lister.observed.incidents.push(incident);
    }
    // Last, because asking for what was not offered may upset the server.
    if !declares("tools") {
        let listed =
            lister.list("tools/list", "tools", &mut interview.tools, UNDECLARED_TIMEOUT.min(session.timeout())).await;
        if !interview.tools.is_empty() {
            lister.observed.incidents.push(Incident::UndeclaredCapability { capability: "tools".into() });
            listed.map_err(|cut| lister.incomplete("tools/list", cut))?;
        } else if let Err(Cut::Failed(error @ (RequestError::Timeout(_) | RequestError::Gone(_)))) = listed {
            tracing::warn!("the server declares no tools, and when it was asked for them anyway, {error}");
        }
    }
    Ok(())
}

/// The `initialize` result, or the same facts from `server/discover`.
fn greeting(session: &Session, observed: &mut Observed) -> Value {
    let sent = session.greeting();
    let Some(offered) = sent["supportedVersions"].as_array().filter(|_| revision::is_stateless(session.revision()))
    else {
        observed.supported_versions = vec![session.revision().to_owned()];
        return sent.clone();
    };
    observed.supported_versions = offered.iter().filter_map(Value::as_str).map(str::to_owned).collect();
    observed.envelopes.push(Envelope { method: "server/discover".into(), result: sent.clone() });
    let facts = [
        ("capabilities", sent.get("capabilities")),
        ("serverInfo", sent["_meta"].get("io.modelcontextprotocol/serverInfo").or(sent.get("serverInfo"))),
        ("instructions", sent.get("instructions")),
    ];
    let mut result = json!({ "protocolVersion": session.revision() });
    for (key, fact) in facts {
        if let Some(fact) = fact {
            result[key] = fact.clone();
        }
    }
    result
}

impl Lister<'_> {
    async fn list(&mut self, method: &str, key: &str, entries: &mut Vec<Value>, timeout: Duration) -> Result<(), Cut> {
        let unreadable = |fault: String| Cut::Failed(RequestError::Unreadable(fault));
        let (started, time_limit) = (Instant::now(), self.session.timeout().saturating_mul(TIMEOUTS_PER_LIST));
        let mut seen = HashSet::new();
        let mut params = json!({});
        for _ in 0..MAX_PAGES {
            let mut result = self.session.request(method, params, timeout).await.map_err(Cut::Failed)?;
            self.weight.add(&result);
            if self.weight.is_over() {
                return Err(Cut::Limit(format!("the catalog is past the limit of {}", limits::size_limit_text())));
            }
            let Some(page) = result.get_mut(key).and_then(Value::as_array_mut).map(std::mem::take) else {
                return Err(unreadable(format!("the result has no `{key}` array")));
            };
            let cursor = result["nextCursor"].clone();
            self.observed.envelopes.push(Envelope { method: method.into(), result });
            // A page that comes with a cursor seen before is a page seen before.
            if let Some(cursor) = cursor.as_str().filter(|cursor| !seen.insert((*cursor).to_owned())) {
                return Err(Cut::RepeatedCursor(self.secrets.scrub(cursor).into_owned()));
            }
            if entries.len() + page.len() > MAX_ENTRIES {
                return Err(Cut::Limit(format!("the list is past the limit of {} entries", grouped(MAX_ENTRIES))));
            }
            entries.extend(page);
            params = match cursor {
                Value::Null => return Ok(()),
                // The empty string is a cursor like any other.
                Value::String(_) => json!({ "cursor": cursor }),
                other => {
                    return Err(unreadable(format!(
                        "`nextCursor` is {}, not a string",
                        code(&self.secrets.scrub(&other.to_string()))
                    )));
                }
            };
            if started.elapsed() > time_limit {
                let seconds = time_limit.as_secs_f64();
                return Err(Cut::Limit(format!(
                    "its cursors had not ended after {seconds} s, {TIMEOUTS_PER_LIST} times --timeout"
                )));
            }
        }
        Err(Cut::Limit(format!("its cursors had not ended at the limit of {} pages", grouped(MAX_PAGES))))
    }

    fn incomplete(&self, method: &str, cut: Cut) -> Error {
        Error::incomplete(match cut {
            Cut::Failed(error) => self.session.explain(method, &error),
            Cut::RepeatedCursor(cursor) => format!(
                "`{method}` never ends: the server gave the cursor {} twice.\n\
                 Honour the `cursor` parameter, and leave `nextCursor` out of the last page.",
                code(&Value::from(cursor).to_string())
            ),
            Cut::Limit(limit) => format!(
                "`{method}` was given up: {limit}.\nCheck that the last page has no `nextCursor`, and that the list is meant to be this large."
            ),
        })
    }
}
