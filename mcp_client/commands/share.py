"""`backscroll share`: who can read a session."""

from typing import Annotated, Any

import typer

from hooks_installer.errors import BackscrollError
from mcp_client.output import JsonFlag, counted, one_line, print_json, print_table, say

Names = list[str] | None


def register(app: typer.Typer) -> None:
    app.command()(share)


def share(
    session_id: Annotated[str, typer.Argument(help="With --default, a project's name or remote.")],
    people: Annotated[Names, typer.Option("--with", metavar="EMAIL", help="A person.")] = None,
    teams: Annotated[Names, typer.Option("--team", metavar="NAME", help="A team.")] = None,
    org: Annotated[bool, typer.Option("--org", help="The whole organization.")] = False,
    link: Annotated[bool, typer.Option("--link", help="Make an outside link.")] = False,
    days: Annotated[
        int | None, typer.Option(help="How long the link lasts; 7 if not given.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="End these instead.")] = False,
    private: Annotated[bool, typer.Option("--private", help="End every share and link.")] = False,
    default: Annotated[
        bool, typer.Option("--default", help="Set how a project's new sessions are shared.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Share a session, read-only. With no option, show who can read it."""
    from mcp_client.toolkit import Caller, session_path

    audiences: list[dict[str, Any]] = [
        *({"member": email} for email in people or ()),
        *({"team": name} for name in teams or ()),
        *([{"organization": True}] if org else ()),
    ]
    if default:
        if people or link or remove or len(audiences) + private != 1:
            raise BackscrollError("With --default, give one of --team, --org and --private.")
        return _set_default(session_id, teams[0] if teams else None, org, as_json)
    if private and (audiences or link):
        raise BackscrollError("--private ends all sharing, so give it alone.")
    if remove and not (audiences or link):
        raise BackscrollError("Say what to remove: --with, --team, --org or --link.")
    if days is not None and not link:
        raise BackscrollError("Only outside links expire, so --days needs --link.")

    api, shares_path, made = Caller().api, session_path(session_id, "shares"), {}
    if private:
        api.delete(shares_path)
    elif remove:
        for ended in _to_end(api.get(shares_path), audiences, link):
            api.delete(session_path(session_id, ended))
    else:
        for audience in audiences:
            api.post(shares_path, audience)
        if link:
            lasting = {} if days is None else {"expires_in_days": days}
            made["url"] = api.post(session_path(session_id, "links"), lasting)["url"]
    (print_json if as_json else _show)(api.get(shares_path) | made)
    return None


def _set_default(project: str, team: str | None, org: bool, as_json: bool) -> None:
    from mcp_client.toolkit import Caller

    how = {"reach": "team", "team": team} if team else {"reach": "org" if org else "private"}
    saved = Caller().api.post("sharing-defaults", {"project_name": project, **how})
    if as_json:
        print_json(saved)
    else:
        whom = f"the team {saved['team']}" if team else "the organization" if org else "nobody"
        say(one_line(f"Your new sessions in {saved['project_name']} are shared with {whom}."))


def _to_end(sharing: dict[str, Any], audiences: list[dict[str, Any]], links: bool) -> list[str]:
    paths = [f"links/{link['id']}" for link in sharing["links"]] if links else []
    for audience in audiences:
        ((kind, name),) = audience.items()
        found = [row for row in sharing["shares"] if str(row[kind]).lower() == str(name).lower()]
        if not found:
            whom = "the organization" if kind == "organization" else name
            raise BackscrollError(f"This session is not shared with {whom}. Nothing was changed.")
        paths.append(f"shares/{found[0]['id']}")
    return list(dict.fromkeys(paths))


def _show(sharing: dict[str, Any]) -> None:
    say(one_line(sharing["summary"]))
    if sharing["readers"]:
        rows = [(reader["email"], reader["reason"]) for reader in sharing["readers"]]
        print_table(("Reader", "Because"), rows)
    for link in sharing["links"]:
        state = "" if link["in_force"] else ", suspended"
        say(
            f"Outside link until {link['expires_at'][:10]}: {counted(link['views'], 'view')}{state}"
        )
    if "url" in sharing:
        say(f"Anyone with this link can read it. It is shown only now:\n{sharing['url']}")
