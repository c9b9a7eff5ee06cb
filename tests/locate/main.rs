//! Findings land on the line that defines their subject.

#[path = "../common/mod.rs"]
mod common;
mod fallbacks;
mod languages;
