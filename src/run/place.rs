//! Giving every finding a line, whichever file that is in.

use std::collections::BTreeMap;
use std::path::Path;

use super::assess::Examined;
use super::{Input, Settings};
use crate::locate::{Places, SourceTree};
use crate::policy::UNUSED_IGNORE;
use crate::record::{Finding, Location, Precision};
use crate::report::REPORT_FILE;
use crate::secrets::kind_of_key;

pub(super) struct Placer<'a> {
    settings: &'a Settings,
    tree: &'a SourceTree,
    members: Vec<(Option<&'a str>, Places<'a>)>,
}

impl<'a> Placer<'a> {
    pub fn new(settings: &'a Settings, tree: &'a SourceTree, members: &'a [Examined]) -> Self {
        let search =
            |Examined { member, .. }: &'a Examined| (member.name.as_deref(), tree.search(&member.conducted.interview));
        Self { settings, tree, members: members.iter().map(search).collect() }
    }

    /// For each member, where its tools were found.
    pub fn tool_locations(&self) -> Vec<BTreeMap<String, Location>> {
        self.members.iter().map(|(_, places)| places.tool_locations()).collect()
    }

    pub fn place(&self, finding: &mut Finding) {
        let mut location = match finding.location.take() {
            // Findings about the plan or the configuration come with their line.
            Some(own) => {
                let config = self.settings.source.config_file.as_deref().filter(|_| finding.rule == UNUSED_IGNORE);
                Location { path: self.tree.display_path(config.unwrap_or(Path::new(&own.path))), ..own }
            }
            None => self.search(finding),
        };
        // The user's source may hold a secret, which the log must not show.
        let is_secret = |text: &str| {
            finding.rule == "exposed-secret" || self.settings.secrets.scrub(text) != text || kind_of_key(text).is_some()
        };
        location.excerpt.take_if(|excerpt| is_secret(&excerpt.text));
        finding.location = Some(location);
    }

    fn search(&self, finding: &Finding) -> Location {
        let places = self.members.iter().find(|(name, _)| *name == finding.server.as_deref());
        let found = places.and_then(|(_, places)| places.locate(finding));
        let stand_in = |path: &Path, line| Location {
            path: self.tree.display_path(path),
            line,
            precision: Precision::Fallback,
            excerpt: None,
        };
        match (found, &self.settings.input) {
            (Some(found), _) if found.precision != Precision::Fallback => found,
            // A server that is not in this repository is changed where it is configured.
            (_, Input::Set { file, servers, .. }) => {
                let entry = servers.iter().find(|server| Some(&server.name) == finding.server.as_ref());
                stand_in(file, entry.map_or(1, |entry| entry.line))
            }
            (Some(found), _) => found,
            // SARIF needs a file that exists, and in an empty folder only our report does.
            (None, _) => (self.members.iter().find_map(|(_, places)| places.fallback()))
                .unwrap_or_else(|| stand_in(&self.settings.output.out_dir.join(REPORT_FILE), 1)),
        }
    }
}
