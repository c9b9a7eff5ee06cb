//! From raw findings to a verdict.
