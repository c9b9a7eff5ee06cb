//! Talking to a language model: the client, the planner and the judge.
