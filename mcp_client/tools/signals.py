from mcp_client.toolkit import Caller, Result, tool

SIGNALS_SHOWN = 5


@tool(recalls=True)
def signals(caller: Caller, project_name: str = "") -> Result:
    """The five largest open findings about wasted tokens and time in this project, each with
    evidence and a fix. Only when the user asks."""
    from hooks_installer.capture import labels_to_send  # Slow to import.

    where = (
        {"project_name": project_name} if project_name else {"labels": labels_to_send(caller.cwd)}
    )
    return dict(caller.api.post("signals", where | {"limit": SIGNALS_SHOWN}))
