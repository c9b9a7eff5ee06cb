//! Rules that judge the results of tool calls.

use super::Rule;

pub(super) static RULES: &[&Rule] = &[];
