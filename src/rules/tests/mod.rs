//! Tests that hold for every rule.

mod examples;

use std::collections::BTreeSet;
use std::path::Path;

use super::*;

#[test]
fn the_reference_page_is_current() {
    let (path, page) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/rules.md"), explain::reference_page());
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(committed == page, "docs/rules.md is stale; `UPDATE_GENERATED=1 cargo test` rewrites it");
}

#[test]
fn every_rule_is_named_once_and_explained() {
    let mut names: BTreeSet<String> = FAMILIES.iter().map(|family| family.name.to_owned()).collect();
    for rule in all() {
        let id = rule.id;
        assert!(id.split('-').all(|word| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase())), "{id}");
        assert!(names.insert(id.to_owned()), "{id} is taken");
        assert!(rule.code.is_none_or(|code| names.insert(code.to_lowercase())), "the code of {id} is taken");
        for text in [rule.summary, rule.why, rule.fix] {
            assert!(text.ends_with('.') && !text.contains('\n'), "{id}: {text:?} is no plain sentence");
        }
        assert_eq!(rule.description(), rule.why, "{id} is explained at too great a length");
    }
}
