//! From a finding to its line.

use std::collections::BTreeMap;

use super::SourceTree;
use super::saved::SavedFile;
use crate::record::{Finding, Interview, Location, SubjectKind};

/// Where one server and its entries are written.
pub(crate) struct Places<'a> {
    tree: &'a SourceTree,
    interview: &'a Interview,
    saved: Option<SavedFile<'a>>,
}

impl<'a> Places<'a> {
    pub(super) fn new(tree: &'a SourceTree, interview: &'a Interview) -> Self {
        Self { tree, interview, saved: tree.saved.as_ref().and_then(SavedFile::parse) }
    }

    /// The tools that were found in the source.
    pub(crate) fn tool_locations(&self) -> BTreeMap<String, Location> {
        BTreeMap::new()
    }

    /// The line to change. `None` only if there is no file at all.
    pub(crate) fn locate(&self, finding: &Finding) -> Option<Location> {
        let subject = &finding.subject;
        let in_saved = |saved: &SavedFile| {
            if subject.kind == SubjectKind::Server {
                return saved.server(&finding.pointer);
            }
            let by_name = || self.interview.entries(subject.kind).position(|(listed, _)| listed.name == subject.name);
            saved.entry(subject.kind, subject.index.or_else(by_name)?, &finding.pointer)
        };
        self.saved.as_ref().and_then(in_saved).or_else(|| self.fallback())
    }

    /// The place that stands for the server.
    pub(crate) fn fallback(&self) -> Option<Location> {
        self.tree.stand_in.clone()
    }
}
