"""MCP servers, over stdio and over HTTP."""
