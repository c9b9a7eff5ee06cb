//! Finding the line of the user's source that a finding is about.
