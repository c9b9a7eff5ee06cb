//! What changed between two interviews, and whom it breaks.
