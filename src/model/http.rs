//! A model behind an OpenAI-compatible HTTP address.

use std::time::{Duration, SystemTime};

use futures::future::BoxFuture;
use reqwest::header::{HeaderMap, LOCATION, RETRY_AFTER};
use reqwest::redirect::Policy;
use serde_json::Value;
use url::{Host, Url};

use super::chat::{LARGEST_RESPONSE, explanation};
use super::{ChatError, ChatModel};
use crate::Error;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

pub(super) struct HttpModel {
    client: reqwest::Client,
    url: Url,
    /// Azure wants the deployment's name in place of the model's.
    deployment: Option<String>,
}

impl HttpModel {
    pub(super) fn new(url: Url, headers: HeaderMap, deployment: Option<String>) -> Result<Self, Error> {
        // A redirect would take the key, and the server's text, to an address that the user never named.
        let mut client = reqwest::Client::builder()
            .redirect(Policy::none())
            .default_headers(headers)
            .user_agent(concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT);
        if is_loopback(&url) {
            client = client.no_proxy();
        }
        let client =
            client.build().map_err(|error| Error::usage(format!("no HTTP client for the model: {}", cause(error))))?;
        Ok(Self { client, url, deployment })
    }

    async fn post(&self, mut request: Value) -> Result<Value, ChatError> {
        if let Some(deployment) = &self.deployment {
            request["model"] = deployment.as_str().into();
        }
        let address = without_credentials(&self.url);
        let lost = |error| ChatError::Unavailable(format!("no response from {address}: {}", cause(error)), None);
        let mut response = self.client.post(self.url.clone()).json(&request).send().await.map_err(lost)?;
        let status = response.status();
        if status.is_redirection() {
            let target = response.headers().get(LOCATION).and_then(|to| self.url.join(to.to_str().ok()?).ok());
            let target = target.map_or_else(|| "another address".to_owned(), |target| without_credentials(&target));
            return Err(ChatError::Failed(format!(
                "{address} redirects to {target}, and keys follow no redirect; if you trust that address, give it as `base_url`"
            )));
        }
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > LARGEST_RESPONSE {
                return Err(ChatError::Failed(format!("{address} sent more than {} MB", LARGEST_RESPONSE >> 20)));
            }
        }
        let text = String::from_utf8_lossy(&bytes);
        let body = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        if status.is_success() {
            return body.map_err(|_| ChatError::Failed(format!("{address} sent no JSON; check `base_url`: {text}")));
        }
        let advice = match status.as_u16() {
            401 | 403 => " (check the key)",
            404 => " (check `--model` and `base_url`, which usually ends in /v1)",
            _ => "",
        };
        let words = body.map_or_else(|_| text.to_string(), |body| explanation(&body));
        let message = format!("HTTP {status} from {address}{advice}: {words}");
        Err(ChatError::of_status(status.as_u16().into(), message, retry_after(response.headers())))
    }
}

impl ChatModel for HttpModel {
    fn complete(&self, request: Value) -> BoxFuture<'_, Result<Value, ChatError>> {
        Box::pin(self.post(request))
    }
}

/// A proxy cannot reach this machine's loopback.
fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

fn without_credentials(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

/// The innermost error is the one that says what happened, and it holds no URL.
fn cause(error: reqwest::Error) -> String {
    let error: &dyn std::error::Error = &error.without_url();
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

/// OpenAI and Azure send milliseconds in a header of their own; the standard one has seconds or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
    let time = |name: &str, unit: f64| Duration::try_from_secs_f64(text(name)?.parse::<f64>().ok()? * unit).ok();
    time("retry-after-ms", 0.001).or_else(|| time(RETRY_AFTER.as_str(), 1.0)).or_else(|| {
        let date = httpdate::parse_http_date(text(RETRY_AFTER.as_str())?).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(name: &'static str, value: &str) -> Option<Duration> {
        let mut headers = HeaderMap::new();
        headers.insert(name, value.parse().unwrap());
        retry_after(&headers)
    }

    #[test]
    fn every_spelling_of_a_wait_is_read() {
        assert_eq!(wait("retry-after", "7"), Some(Duration::from_secs(7)));
        assert_eq!(wait("retry-after-ms", "250"), Some(Duration::from_millis(250)));
        assert_eq!(wait("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"), Some(Duration::ZERO));
        let in_an_hour = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3600));
        assert!((3000..=3600).contains(&wait("retry-after", &in_an_hour).unwrap().as_secs()));
        for nonsense in ["-1", "NaN", "1e999", "soon"] {
            assert_eq!(wait("retry-after", nonsense), None, "{nonsense}");
        }
    }
}
