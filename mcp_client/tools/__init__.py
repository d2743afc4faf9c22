"""The MCP tools. Every module here is loaded."""
