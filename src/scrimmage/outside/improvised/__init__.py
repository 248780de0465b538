"""Answers for the outside calls and the MCP servers that nobody has scripted."""
