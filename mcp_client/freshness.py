"""Brings the server up to date with this machine before a session is read whole."""

from hooks_installer.account.api import NotFound
from mcp_client.toolkit import Caller, session_path


def send_what_is_held(caller: Caller, session_id: str) -> str | None:
    """Returns why some of the session could not be sent, or None if the server has it all."""
    from hooks_installer.capture import flush_session  # Only these tools need the uploader.
    from hooks_installer.clients import CLIENTS

    try:
        known = caller.api.get(session_path(session_id, "identity"))
        names = [(known["client"], known["source_id"])] if known["is_mine"] else []
    except NotFound:  # It may be the client's own id of a session that has not gone up yet.
        names = [(client, session_id) for client in CLIENTS]
    sent = [flush_session(caller.api.login, client, source_id) for client, source_id in names]
    if all(sent):
        return None
    return "This machine holds more of the session, and could not send it. See lcm_doctor."
