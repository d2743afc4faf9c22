"""The MCP server, verified transfer and the `backscroll` command."""
