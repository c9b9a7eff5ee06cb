//! Keeping one pull-request comment up to date.
