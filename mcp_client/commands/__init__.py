"""The `backscroll` commands. Each module has `register(app)`, and is found by `mcp_client.cli`."""
