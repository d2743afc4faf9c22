import typer

from mcp_client.output import JsonFlag, print_json, say, warn


def register(app: typer.Typer) -> None:
    app.command()(transfer)


def transfer(session_id: str, as_json: JsonFlag = False) -> None:
    """Download a whole session to a verified file, and print its path."""
    from mcp_client.toolkit import Caller
    from mcp_client.tools.transfer import transfer_session

    result = transfer_session(Caller(), session_id)
    if as_json:
        print_json(result)
        return
    warn(f"Verified {result['byte_size']:,} bytes, captured through {result['captured_through']}.")
    for gap in result["gaps"]:
        warn(f"Gap: {gap['detail']}")
    say(result["artifact_path"])
