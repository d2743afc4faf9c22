from mcp_client.cli import main

main()
