"""`backscroll doctor`."""

import typer

from mcp_client.output import JsonFlag, print_json, print_table


def register(app: typer.Typer) -> None:
    app.command()(doctor)


def doctor(as_json: JsonFlag = False) -> None:
    """Check the login, the server, each assistant and the spool. Exits 1 if a check fails."""
    from mcp_client.toolkit import Caller
    from mcp_client.tools.doctor import lcm_doctor

    result = lcm_doctor(Caller())
    if as_json:
        print_json(result)
    else:
        rows = [(check["status"], check["name"], check["message"]) for check in result["checks"]]
        print_table(("Status", "Check", "Message"), rows)
    if any(check["status"] == "fail" for check in result["checks"]):
        raise typer.Exit(1)
