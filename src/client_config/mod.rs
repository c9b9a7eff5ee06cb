//! Reading the server list of an MCP client's configuration.
