from dataclasses import asdict

from mcp_client.toolkit import Caller, Result, tool


@tool()
def lcm_doctor(caller: Caller) -> Result:
    """Check Backscroll's login, server, hooks, uploads and summarizer, and say how to mend them."""
    from hooks_installer.doctor import run_checks

    return {"checks": [asdict(check) for check in run_checks(caller.cwd)]}
