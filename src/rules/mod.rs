//! The checks, and the limits of the targets that they apply.
