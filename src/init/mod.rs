//! Writing a first configuration and workflow for a repository.
