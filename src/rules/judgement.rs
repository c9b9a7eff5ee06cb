//! Rules that report a model's judgement.

use super::Rule;

pub(super) static RULES: &[&Rule] = &[];
