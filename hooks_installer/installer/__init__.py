"""Adds our hooks and MCP server to each assistant's configuration, and takes them out again."""
