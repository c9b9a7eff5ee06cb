//! The baseline file, and changes as the binary reports them.

mod baseline_file;
#[path = "../common/mod.rs"]
mod common;
mod gate;

use common::{Project, Run, tool};
use serde_json::{Value, json};

const UPDATE: [&str; 3] = ["--baseline", "baseline.json", "--update-baseline"];

/// A project whose baseline holds these tools and accepts their findings.
fn with_baseline(tools: &Value) -> Project {
    let project = Project::new();
    project.check(tools.clone(), &UPDATE).exits(0);
    project
}

fn against_baseline(project: &Project, tools: &Value) -> Run {
    project.check(tools.clone(), &UPDATE[..2])
}

/// A tool with one error.
fn faulty(name: &str) -> Value {
    let mut tool = tool(name);
    tool["inputSchema"]["properties"]["days"] = json!({ "type": "array", "description": "Only these days." });
    tool
}
