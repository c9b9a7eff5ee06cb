//! A chat API that answers as a test tells it to.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use crate::common::{Project, Run, tool};

pub struct Api(MockServer);

impl Api {
    /// `respond` is given the number of earlier requests, and the request's body.
    pub fn new(respond: impl Fn(usize, &Value) -> ResponseTemplate + Send + Sync + 'static) -> Self {
        let count = AtomicUsize::new(0);
        let respond = move |sent: &Request| respond(count.fetch_add(1, Ordering::SeqCst), &sent.body_json().unwrap());
        futures::executor::block_on(async {
            let server = MockServer::builder().start().await;
            Mock::given(any()).respond_with(respond).mount(&server).await;
            Self(server)
        })
    }

    /// Gives these responses, and after them passes everything.
    pub fn starting_with(responses: Vec<ResponseTemplate>) -> Self {
        Self::new(move |count, _| responses.get(count).cloned().unwrap_or_else(|| says(scorecard())))
    }

    pub fn agreeable() -> Self {
        Self::starting_with(Vec::new())
    }

    pub fn url(&self) -> String {
        self.0.uri()
    }

    pub fn requests(&self) -> Vec<Request> {
        futures::executor::block_on(self.0.received_requests()).unwrap()
    }

    pub fn bodies(&self) -> Vec<Value> {
        self.requests().iter().map(|request| request.body_json().unwrap()).collect()
    }

    /// Runs the binary with this API as its model. The address is in the environment, where it
    /// stands in for the default whatever the flags say.
    pub fn run(&self, project: &Project, args: &[&str], env: &[(&str, &str)]) -> Run {
        let url = format!("{}/v1", self.url());
        project.run_with_env(args, &[&[("OPENAI_BASE_URL", url.as_str())], env].concat())
    }

    pub fn judge_tools(&self, tools: Value, args: &[&str], env: &[(&str, &str)]) -> Run {
        let project = Project::new();
        project.write_json("tools.json", &json!({ "tools": tools }));
        self.run(&project, &[args, &["--from", "tools.json", "--model", "mock", "--judge-tools"]].concat(), env)
    }

    pub fn judge_one(&self, args: &[&str]) -> Run {
        self.judge_tools(json!([tool("get_hours")]), args, &[])
    }
}

pub fn completion(content: impl ToString) -> Value {
    json!({
        "choices": [{ "message": { "role": "assistant", "content": content.to_string() }, "finish_reason": "stop" }],
        "usage": { "prompt_tokens": 100, "completion_tokens": 7 },
    })
}

pub fn says(content: impl ToString) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(completion(content))
}

pub fn chooses(choice: Value) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(json!({ "choices": [choice] }))
}

pub fn cut_off() -> ResponseTemplate {
    chooses(json!({ "message": { "content": "{\"tool_name\": {\"len" }, "finish_reason": "length" }))
}

pub fn error(status: u16, message: &str) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(json!({ "error": { "message": message } }))
}

pub fn score(score: &str, justification: &str) -> Value {
    json!({ "justification": justification, "score": score })
}

/// An answer that passes a tool, a step and a whole test alike.
pub fn scorecard() -> Value {
    let passes = |keys: &str| Value::Object(keys.split(' ').map(|key| (key.into(), score("pass", "Fine."))).collect());
    let mut card =
        passes("error_handling no_silent_error output_relevance output_quality schema_compliance meets_expectations");
    card["error_type"] = score("N/A", "No error.");
    card["tool_name"] = passes("length uniqueness descriptiveness");
    card["tool_description"] = passes("length parameters examples");
    card["tool_input_schema"] = passes("complexity parameters optionals constraints");
    card["tool_output_schema"] = card["tool_input_schema"].clone();
    card
}

/// The quoted data of a request.
pub fn data(body: &Value) -> Value {
    let first = body["messages"].as_array().unwrap().iter().find(|message| message["role"] == "user").unwrap();
    let (_, quoted) = first["content"].as_str().unwrap().split_once("<data>\n").unwrap();
    serde_json::from_str(quoted.strip_suffix("\n</data>").unwrap()).unwrap()
}

pub fn last_message(body: &Value) -> &str {
    body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
}

/// `tool_0`, `tool_1` and so on.
pub fn tools(count: usize) -> Value {
    (0..count).map(|index| tool(&format!("tool_{index}"))).collect()
}

/// Whether each tool's scorecard came from the model.
pub fn judged(run: &Run) -> Vec<bool> {
    let cards = run.record["tool_scorecards"].as_array().unwrap();
    cards.iter().map(|card| card["tool_name"]["length"]["score"] == "pass").collect()
}

pub fn step(tool: &str, arguments: Value) -> Value {
    json!({ "tool": tool, "reason": "A usual shop.", "arguments": arguments, "expected_output": "Hours." })
}

pub fn plan(steps: impl IntoIterator<Item = Value>) -> Value {
    json!({ "overview": "Asks for opening hours.", "steps": steps.into_iter().collect::<Value>() })
}

/// The script of a server whose tools all return `text`.
pub fn server_of(tools: Value, text: &str) -> Value {
    json!({ "tools": tools, "on": { "tools/call": { "result": { "content": [{ "type": "text", "text": text }] } } } })
}
