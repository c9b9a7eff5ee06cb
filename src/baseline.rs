//! The baseline file: a catalog to compare with, and the findings that are accepted.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::Error;
use crate::diff::{Meaning, canonical};
use crate::interview::load;
use crate::record::{Accepted, FORMAT_VERSION, Interview, SubjectKind};
use crate::schema::{pointer_steps, pointer_to};

#[derive(Debug, Clone, Default)]
pub(crate) struct Baseline {
    /// By configured name. A single server has the name `""`.
    pub servers: BTreeMap<String, Interview>,
    pub accepted: Vec<Accepted>,
}

impl Baseline {
    /// Reads a baseline, or any record or catalog in its place. `file` names it in errors.
    pub(crate) fn parse(text: &str, file: &str) -> Result<Self, Error> {
        let mut value: Value = load::parse(text, file).map_err(|error| {
            let in_conflict = text.lines().any(|line| line.starts_with("<<<<<<< "));
            if in_conflict {
                Error::usage(format!("{error}; it holds a merge conflict, so write it again with --update-baseline"))
            } else {
                error
            }
        })?;
        let version = &value["format_version"];
        if !version.is_null() && version.as_u64().is_none_or(|version| version > FORMAT_VERSION) {
            return Err(Error::usage(format!(
                "{file} has format_version {version}, and this mcp-interviewer reads up to {FORMAT_VERSION}; upgrade it"
            )));
        }
        let accepted = accepted_in(&value, file)?;
        let servers = match value.get_mut("servers").map(Value::take) {
            Some(Value::Object(servers)) if value["kind"] == "baseline" => {
                let load = |(name, catalog)| Ok((name, load::from_value(catalog, file)?));
                servers.into_iter().map(load).collect::<Result<_, Error>>()?
            }
            Some(Value::Array(_)) => {
                return Err(Error::usage(format!(
                    "{file} is the record of several servers and holds none of their catalogs; \
                     write a baseline with --servers, --baseline and --update-baseline"
                )));
            }
            _ => BTreeMap::from([(String::new(), load::from_value(value, file)?)]),
        };
        Ok(Self { servers, accepted })
    }

    /// The file's text, which is the same for the same catalog in any order.
    pub(crate) fn render(&self) -> String {
        let mut file = Map::new();
        file.insert("format_version".into(), FORMAT_VERSION.into());
        file.insert("kind".into(), "baseline".into());
        match self.servers.get("").filter(|_| self.servers.len() == 1) {
            Some(only) => file.extend(catalog(only)),
            None => {
                let servers = self.servers.iter().map(|(name, server)| (name.clone(), Value::Object(catalog(server))));
                file.insert("servers".into(), servers.collect());
            }
        }
        let mut accepted: Vec<Accepted> = self.accepted.iter().map(|finding| self.as_stored(finding)).collect();
        accepted.sort_by_cached_key(|finding| {
            let Accepted { server, subject, rule, pointer, fingerprint, .. } = finding.clone();
            (server, subject.kind, subject.name, rule, pointer, fingerprint)
        });
        file.insert("accepted".into(), json!(accepted));
        format!("{:#}\n", Value::Object(file))
    }

    /// `finding` with its pointer leading into the sorted entry.
    fn as_stored(&self, finding: &Accepted) -> Accepted {
        let server = self.servers.get(finding.server.as_deref().unwrap_or_default());
        let entry = server.and_then(|server| server.json_of(&finding.subject));
        let mut stored = finding.clone();
        stored.targets.sort();
        if let Some(pointer) = entry.and_then(|entry| sorted_pointer(entry, &finding.pointer)) {
            stored.pointer = pointer;
        }
        stored
    }
}

fn accepted_in(file_content: &Value, file: &str) -> Result<Vec<Accepted>, Error> {
    let keys: &[&str] = if file_content["kind"] == "baseline" { &["accepted"] } else { &["findings", "suppressed"] };
    let mut accepted = Vec::new();
    for key in keys {
        let damaged = |place: String, cause: String| {
            Error::usage(format!("{file} is damaged at {place}: {cause}; write it again with --update-baseline"))
        };
        let findings = match &file_content[key] {
            Value::Null => continue,
            Value::Array(findings) => findings,
            _ => return Err(damaged(format!("/{key}"), "it is not a list".to_owned())),
        };
        // What an ignore kept quiet was never accepted, and must gate once the ignore goes.
        for (index, finding) in findings.iter().enumerate().filter(|(_, finding)| finding["by"] != "ignore") {
            let finding = Accepted::deserialize(finding);
            accepted.push(finding.map_err(|error| damaged(format!("/{key}/{index}"), error.to_string()))?);
        }
    }
    Ok(accepted)
}

/// What is compared later, under the keys of the record.
fn catalog(interview: &Interview) -> Map<String, Value> {
    let mut catalog = Map::new();
    if let Some(result) = interview.initialize_result.as_object() {
        let kept = ["protocolVersion", "serverInfo", "capabilities", "instructions"];
        let mut result: Map<String, Value> = kept
            .into_iter()
            .filter_map(|key| Some((key.to_owned(), canonical(result.get(key)?, Meaning::Data))))
            .collect();
        if let Some(Value::Object(info)) = result.get_mut("serverInfo") {
            info.retain(|key, _| key == "name" || key == "version");
            // Every release would change the file, yet with no version at all `--from` would find a fault.
            if let Some(Value::String(version)) = info.get_mut("version") {
                "not recorded".clone_into(version);
            }
        }
        catalog.insert("initialize_result".into(), result.into());
    }
    if let Some(observed) = &interview.observed {
        let versions = canonical(&json!(observed.supported_versions), Meaning::UnorderedData);
        catalog.insert("observed".into(), json!({ "probed": observed.probed, "supported_versions": versions }));
    }
    for (key, kind) in ["tools", "resources", "resource_templates", "prompts"].into_iter().zip(SubjectKind::LISTED) {
        let mut entries: Vec<Value> = interview.list(kind).iter().map(|entry| stored_entry(kind, entry)).collect();
        entries.sort_by_cached_key(|entry| (entry["name"].as_str().map(str::to_owned), entry.to_string()));
        catalog.insert(key.into(), entries.into());
    }
    catalog
}

fn stored_entry(kind: SubjectKind, entry: &Value) -> Value {
    let mut entry = canonical(entry, Meaning::Entry);
    // These follow the data behind a resource and would change the file on every run.
    if let Some(fields) = entry.as_object_mut().filter(|_| kind != SubjectKind::Tool) {
        fields.shift_remove("size");
        if let Some(Value::Object(annotations)) = fields.get_mut("annotations") {
            annotations.shift_remove("lastModified");
        }
    }
    entry
}

/// Where `pointer` leads once the unordered lists of `entry` are sorted.
fn sorted_pointer(entry: &Value, pointer: &str) -> Option<String> {
    let (mut value, mut meaning, mut sorted) = (entry, Meaning::Entry, String::new());
    for step in pointer_steps(pointer) {
        if let Value::Array(elements) = value {
            let element = elements.get(step.parse::<usize>().ok()?)?;
            let index = if matches!(meaning, Meaning::UnorderedData | Meaning::UnorderedSchemas) {
                let wanted = canonical(element, meaning.of_element());
                canonical(value, meaning).as_array()?.iter().position(|sorted| *sorted == wanted)?.to_string()
            } else {
                step
            };
            (value, meaning, sorted) = (element, meaning.of_element(), pointer_to(&sorted, &index));
        } else {
            (meaning, sorted) = (meaning.of_member(&step, &value[&step]), pointer_to(&sorted, &step));
            value = &value[&step];
        }
    }
    Some(sorted)
}
