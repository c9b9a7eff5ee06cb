//! The evidence that several limits share. A report that backs one limit stands beside that limit.

/// Where a fact comes from, and the date of that evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Source {
    pub title: &'static str,
    pub url: &'static str,
    pub date: &'static str,
}

pub(super) const fn source(title: &'static str, url: &'static str, date: &'static str) -> Source {
    Source { title, url, date }
}

/// A public bug report.
pub(super) const fn bug_report(url: &'static str, date: &'static str) -> Source {
    source("Bug report", url, date)
}

pub(super) const MCP_SCHEMA: Source = source(
    "MCP schema, 2026-07-28",
    "https://github.com/modelcontextprotocol/modelcontextprotocol/blob/b0f60ba5409db7a6582440a7b473cc0398890f15/schema/2026-07-28/schema.ts",
    "2026-08-22",
);
pub(super) const MCP_SCHEMA_2025: Source = source(
    "MCP schema, 2025-11-25",
    "https://github.com/modelcontextprotocol/modelcontextprotocol/blob/b0f60ba5409db7a6582440a7b473cc0398890f15/schema/2025-11-25/schema.ts",
    "2026-08-22",
);
pub(super) const MCP_BASICS: Source = source(
    "MCP specification, base protocol",
    "https://github.com/modelcontextprotocol/modelcontextprotocol/blob/b0f60ba5409db7a6582440a7b473cc0398890f15/docs/specification/2026-07-28/basic/index.mdx",
    "2026-08-22",
);
pub(super) const MCP_TOOLS: Source = source(
    "MCP specification, tools",
    "https://github.com/modelcontextprotocol/modelcontextprotocol/blob/b0f60ba5409db7a6582440a7b473cc0398890f15/docs/specification/2026-07-28/server/tools.mdx",
    "2026-08-22",
);
pub(super) const MCP_RESOURCES: Source = source(
    "MCP specification, resources",
    "https://github.com/modelcontextprotocol/modelcontextprotocol/blob/b0f60ba5409db7a6582440a7b473cc0398890f15/docs/specification/2026-07-28/server/resources.mdx",
    "2026-08-22",
);
pub(super) const MCP_STDIO: Source = source(
    "MCP specification, stdio",
    "https://github.com/modelcontextprotocol/modelcontextprotocol/blob/b0f60ba5409db7a6582440a7b473cc0398890f15/docs/specification/2026-07-28/basic/transports/stdio.mdx",
    "2026-08-22",
);
pub(super) const MCP_CACHING: Source = source(
    "MCP specification, caching",
    "https://github.com/modelcontextprotocol/modelcontextprotocol/blob/b0f60ba5409db7a6582440a7b473cc0398890f15/docs/specification/2026-07-28/server/utilities/caching.mdx",
    "2026-08-22",
);
pub(super) const MCP_PAGINATION: Source = source(
    "MCP specification, pagination",
    "https://github.com/modelcontextprotocol/modelcontextprotocol/blob/b0f60ba5409db7a6582440a7b473cc0398890f15/docs/specification/2026-07-28/server/utilities/pagination.mdx",
    "2026-08-22",
);
pub(super) const MCP_VERSIONING: Source = source(
    "MCP specification, versioning",
    "https://github.com/modelcontextprotocol/modelcontextprotocol/blob/b0f60ba5409db7a6582440a7b473cc0398890f15/docs/specification/2026-07-28/basic/versioning.mdx",
    "2026-08-22",
);
pub(super) const SDK_1: Source =
    source("TypeScript SDK 1.32.3, source", "https://github.com/modelcontextprotocol/typescript-sdk", "2026-12-17");
pub(super) const SDK_2: Source =
    source("TypeScript client 2.6.0, source", "https://github.com/modelcontextprotocol/typescript-sdk", "2026-12-17");
pub(super) const OPENAI_SDK: Source =
    source("OpenAI's Python SDK 3.76.1, source", "https://github.com/openai/openai-python", "2026-12-25");
pub(super) const OPENAI_API: Source = source(
    "OpenAI's API definition",
    "https://github.com/openai/openai-openapi/blob/f85dbe223d40e1a31cba812ab2d755c7e98a92a3/openapi.yaml",
    "2026-08-21",
);
pub(super) const OPENAI_FUNCTIONS: Source = source(
    "OpenAI's function calling guide, mirrored",
    "https://github.com/stavarengo/claude-code-docs/blob/45e1dd0cc06209aeb4e9e71dbbfbb45b06e7ff45/content/docs/openai/developers.openai.com/api/docs/guides/function-calling.md",
    "2026-08-22",
);
pub(super) const OPENAI_STRICT: Source = source(
    "OpenAI's structured outputs guide, mirrored",
    "https://github.com/stavarengo/claude-code-docs/blob/45e1dd0cc06209aeb4e9e71dbbfbb45b06e7ff45/content/docs/openai/developers.openai.com/api/docs/guides/structured-outputs.md",
    "2026-08-22",
);
pub(super) const OPENAI_DEVELOPER_MODE: Source = source(
    "ChatGPT's developer mode guide, mirrored",
    "https://github.com/stavarengo/claude-code-docs/blob/45e1dd0cc06209aeb4e9e71dbbfbb45b06e7ff45/content/docs/openai/developers.openai.com/api/docs/guides/developer-mode.md",
    "2026-08-22",
);
pub(super) const ANTHROPIC_SDK: Source =
    source("Anthropic's Python SDK 2.25.0, source", "https://github.com/anthropics/anthropic-sdk-python", "2026-12-25");
pub(super) const ANTHROPIC_TOOLS: Source = source(
    "Anthropic's guide to defining tools",
    "https://platform.claude.com/docs/en/agents-and-tools/tool-use/define-tools",
    "2026-10",
);
pub(super) const ANTHROPIC_SEARCH: Source = source(
    "Anthropic's tool search guide, mirrored",
    "https://github.com/thevibeworks/claude-code-docs/blob/3f1ef7c2860523314e2c1b07d95f1db5235f66b1/content/en/agents-and-tools/tool-use/tool-search-tool.md",
    "2026-08-22",
);
pub(super) const ANTHROPIC_STRICT: Source = source(
    "Anthropic's structured outputs guide, mirrored",
    "https://github.com/thevibeworks/claude-code-docs/blob/3f1ef7c2860523314e2c1b07d95f1db5235f66b1/content/en/build-with-claude/structured-outputs.md",
    "2026-08-22",
);
pub(super) const ANTHROPIC_SCHEMA_RULES: Source = source(
    "Anthropic's schema rules",
    "https://platform.claude.com/docs/en/build-with-claude/structured-outputs/schema-rules",
    "late 2026",
);
pub(super) const ANTHROPIC_DIRECTORY: Source = source(
    "Anthropic's directory policy, mirrored",
    "https://github.com/thevibeworks/claude-code-docs/blob/3f1ef7c2860523314e2c1b07d95f1db5235f66b1/content/support/13145358-anthropic-software-directory-policy.md",
    "2026-08-22",
);
pub(super) const CLAUDE_CODE: Source =
    source("Claude Code's MCP page", "https://code.claude.com/docs/en/mcp", "2026-10");
pub(super) const CLAUDE_CODE_CHANGES: Source =
    source("Claude Code's changelog, second-hand", "https://code.claude.com/docs/en/changelog", "2026-10-09");
pub(super) const GEMINI_SDK: Source =
    source("Google's Python SDK 3.12.0, source", "https://github.com/googleapis/python-genai", "2026-12-18");
pub(super) const GEMINI_API: Source = source(
    "Gemini's API definition",
    "https://github.com/googleapis/googleapis/tree/f8291d2b89f0017ab078a4c7378069bae5686f6f",
    "2026-08-22",
);
pub(super) const GEMINI_CLI: Source =
    source("Gemini CLI 0.61.0, source", "https://github.com/google-gemini/gemini-cli", "2026-09-23");
pub(super) const VERTEX: Source = source(
    "Vertex's function calling page, second-hand",
    "https://docs.cloud.google.com/gemini-enterprise-agent-platform/models/tools/function-calling",
    "2026-10-29",
);
pub(super) const BEDROCK: Source =
    source("Bedrock's service model in botocore 1.45.8", "https://github.com/boto/botocore", "2026-12-23");
pub(super) const VSCODE_CLIENT: Source = source(
    "VS Code's MCP client, source",
    "https://github.com/microsoft/vscode/blob/0052d689f910e056718b44fdecc7a5e1ad2c3b66/src/vs/workbench/contrib/mcp/common/mcpServer.ts",
    "read 2026-12-25",
);
pub(super) const VSCODE_NORMALIZER: Source = source(
    "Copilot's schema rewriting, source",
    "https://github.com/microsoft/vscode/blob/1e35be9c32be402c495b477faeb12cd7a336b0b8/extensions/copilot/src/extension/tools/common/toolSchemaNormalizer.ts",
    "read 2026-12-25",
);
pub(super) const VSCODE_CHAT: Source = source(
    "Copilot Chat, source",
    "https://github.com/microsoft/vscode-copilot-chat/tree/31acd00a86424e2ee6e980e54919cf31fbf88030",
    "2026-03-28",
);
pub(super) const CODEX_COMPACTION: Source = source(
    "Codex's schema shrinking, source",
    "https://github.com/openai/codex/blob/339e981ba71b131eae3e2086a22b143f455a8cb8/codex-rs/tools/src/json_schema/compaction.rs",
    "read 2026-12-25",
);
pub(super) const CODEX_TYPES: Source = source(
    "Codex's schema type, source",
    "https://github.com/openai/codex/blob/339e981ba71b131eae3e2086a22b143f455a8cb8/codex-rs/tools/src/json_schema/types.rs",
    "read 2026-12-25",
);
pub(super) const CODEX_NAMES: Source = source(
    "Codex's tool naming, source of an older version",
    "https://github.com/openai/codex/blob/00a35b1bf7756fef83d5100d40804d2a9c4e6a04/codex-rs/codex-mcp/src/tools.rs",
    "read 2026-12-25",
);
pub(super) const OPENAI_ROOT_REPORT: Source =
    bug_report("https://github.com/Dicklesworthstone/flywheel_connectors/issues/49", "2026-05-20");
pub(super) const ANTHROPIC_REPEATED_NAME_REPORT: Source =
    bug_report("https://github.com/cloudwego/eino/issues/632", "2025-12-17");
pub(super) const GEMINI_REPEATED_NAME_REPORT: Source =
    bug_report("https://github.com/rikkahub/rikkahub/issues/1311", "2026-06-12");
