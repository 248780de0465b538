"""The rest of the team's world: its HTTP calls and its MCP servers."""
