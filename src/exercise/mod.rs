//! Functional tests: plans, and running them.
