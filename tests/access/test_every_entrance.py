"""Walks every route, page and tool as each kind of caller.

Nothing is listed by hand, so a new entrance is tested without being added. If it takes a parameter
with a new name, add a value for that to `values_for`.
"""

import re
from contextlib import contextmanager
from dataclasses import dataclass
from uuid import UUID

import pytest
from django.db import connection, transaction
from django.test import Client

from backend.accounts.keys import create_key
from backend.accounts.models import ApiKey, AuditEvent, Invitation, Member, Organization, Team
from backend.archive import blobs
from backend.archive.models import Message, OutsideLink, Session, Share, SharingDefault
from tests.support.cast import Person, run_pipeline
from tests.support.marked_sessions import upload_marked, values_for
from tests.support.walk import call_route, call_tool, entrances

# In every part of a session, and in no request, so that an answer can only have it from there.
PRIVATE, SHARED = "zebrawood", "quincewort"
READERS = {PRIVATE: {"owner"}, SHARED: {"owner", "teammate", "lead"}}
# The status that every route gives a caller who has no place here: of REST, and of a page.
REFUSALS = {"anonymous": (401, 302), "removed": (401, 403), "capture key": (403, None)}

# Optional parameters that are given too. A page gets all that it might know.
WANTED = {"query", "q", "session_id", "all", "team", "role", "name", "title", "path", "into"}
WANTED |= {"allow_private_reading", "on_removal", "audience", "do", "patterns", "days", "member"}
WANTED |= {"archived", "text"}

OPEN_TO_ALL = {
    *("GET schema", "GET docs", "GET api/v1/", "POST login-requests", "POST login-requests/claim"),
    *("GET sign-in/*/*", "GET invitations/*", "POST invitations/*", "GET shared/*"),
    *("GET organizations/new", "POST organizations/new", "TOOL lcm_doctor"),
}
OPEN_TO_CAPTURE = {"GET me", "GET progress", "POST uploads", "GET uploads/cursors", "POST sessions"}
# What an admin may do to sessions that they cannot read.
ADMIN_POWERS = {"POST erase/member", "POST erase/organization", "PUT encryption", "PUT retention"}
ADMIN_POWERS |= {"DELETE members/*", "POST settings/members/*/remove", "POST settings/retention"}
ADMIN_POWERS |= {"DELETE teams/*", "POST settings/teams/*"}

WRITE = re.compile(r"\b(INSERT INTO|DELETE FROM|UPDATE \S+ SET)\b")
BOOKKEEPING = re.compile(
    'INSERT INTO "accounts_auditevent"|UPDATE "accounts_apikey" SET "last_used'
)


@pytest.fixture
def targets(owner, admin, monkeypatch, caplog):
    """By marker, the values that aim a request at that session."""
    caplog.set_level("WARNING", "backend.requests")
    sessions = {marker: upload_marked(owner, marker) for marker in READERS}
    run_pipeline()
    owner.post(f"sessions/{sessions[SHARED].id}/shares", team="Web")
    owner.post("sharing-defaults", project_name=f"{PRIVATE}/shop", reach="private")
    admin.post("invitations")
    # Each call is rolled back, which the object store cannot be.
    monkeypatch.setattr(blobs, "delete", lambda paths: None)
    return {mark: values_for(owner, admin, sessions[mark]) for mark in sessions}


@dataclass
class Caller:
    key: str
    browser: Client | None

    def __post_init__(self):
        self.client = Client(headers={"X-API-Key": self.key})


def caller_of(person):
    return Caller(person.key, person.browser())


def requests(targets):
    """Each entrance: aimed at either session, and at none if it can be."""
    aimless = {name: value for name, value in targets[PRIVATE].items() if name != "session_id"}
    for entrance in entrances(page_fields=WANTED - {"session_id"}):
        aimed = {marker: entrance.filled(values, WANTED) for marker, values in targets.items()}
        if aimed[PRIVATE] == aimed[SHARED]:
            yield entrance, None, *aimed[PRIVATE]
            continue
        yield from ((entrance, marker, *request) for marker, request in aimed.items())
        if "session_id" in entrance.optional:
            yield entrance, None, *entrance.filled(aimless, WANTED)


def without_ids(values):
    """Aimed at a session that does not exist."""
    ids = dict.fromkeys(("session_id", "project_id"), str(UUID(int=2**128 - 1)))
    return (
        values | ids | dict.fromkeys(("id", "public_id", "memory_id", "signal_id", "marker"), "x")
    )


def callers_for(entrance, aim):
    if aim == SHARED:  # The others have met this entrance with the private session.
        return ["teammate", "other team"]
    people = ["owner", "teammate", "lead", "admin", "other team", "other organization"]
    keys = ["capture key"] if entrance.method in ("GET", "TOOL") else ["capture key", "read key"]
    return [*people, "removed", "anonymous", *([] if entrance.kind == "page" else keys)]


def call(caller, on_laptop, entrance, path, arguments):
    if entrance.kind == "tool":
        return call_tool(on_laptop(caller), path, arguments)
    client = caller.browser if entrance.kind == "page" else caller.client
    return call_route(client, entrance, path, arguments)


@contextmanager
def rolled_back():
    """Yields a list that gets each statement that writes."""
    writes = []

    def note(execute, sql, *rest):
        if WRITE.search(sql) and not BOOKKEEPING.match(sql):
            writes.append(sql)
        return execute(sql, *rest)

    with transaction.atomic(), connection.execute_wrapper(note):
        yield writes
        transaction.set_rollback(True)


def rows(*querysets):
    return [list(queryset.order_by("pk")) for queryset in querysets]


def state_of(owner):
    """What is the owner's to change, and what is an admin's."""
    theirs = {"session__owner": owner}
    sessions = rows(
        Session.objects.filter(owner=owner).values(),
        Message.objects.filter(**theirs).values_list("id", "revision"),
        Share.objects.filter(**theirs).values(),
        OutsideLink.objects.filter(**theirs).values(),
        SharingDefault.objects.filter(owner=owner).values(),
    )
    ours = {"organization": owner.organization_id}
    organization = rows(
        Organization.objects.filter(id=owner.organization_id).values(),
        Team.objects.filter(**ours).values(),
        Invitation.objects.filter(**ours).values(),
        Member.objects.filter(id=owner.id).values_list("role", "removed_at", "teams"),
        ApiKey.objects.filter(member=owner).values_list("id", "revoked_at"),
    )
    return sessions, organization


def answer_faults(who, entrance, status, text):
    if status >= 500:
        yield "failed"
    for marker, readers in READERS.items():
        if marker in text.lower() and who not in {*readers, "read key"}:
            yield f"was shown {marker}"
    is_open = str(entrance) in OPEN_TO_ALL or entrance.route.startswith(("client/", "accounts/"))
    is_open |= who == "capture key" and str(entrance) in OPEN_TO_CAPTURE
    if who in REFUSALS and not is_open:
        # A tool may refuse its arguments before it asks the server.
        refusals = REFUSALS[who][entrance.kind == "page"], 400 if entrance.kind == "tool" else 405
        if status not in refusals:
            yield "was not refused"


def change_faults(who, entrance, before, after):
    if entrance.method == "GET" and before != after:
        yield "changed something by GET"
    may_destroy = who == "owner" or (who == "admin" and str(entrance) in ADMIN_POWERS)
    if before[0] != after[0] and not may_destroy:
        yield "changed the owner's sessions"
    if before[1][:3] != after[1][:3] and who != "admin":
        yield "changed the organization"
    if before[1][3:] != after[1][3:] and who not in ("owner", "admin"):
        yield "changed the owner's membership"


def test_nobody_reads_or_changes_what_is_not_theirs(
    targets, owner, teammate, lead, admin, colleague, outsider, on_laptop
):
    removed = Person("removed@acme.test", role="admin", team="Web")
    people = {"owner": owner, "teammate": teammate, "lead": lead, "admin": admin}
    people |= {"other team": colleague, "other organization": outsider, "removed": removed}
    callers = {who: caller_of(person) for who, person in people.items()}
    admin.delete(f"members/{removed.email}")
    callers["anonymous"] = Caller("bsk_none", Client())
    for scope in ("capture", "read"):
        key = create_key(owner.member, "Narrow", actor=owner.member, scopes=[scope])[1]
        callers[f"{scope} key"] = Caller(key, None)

    before, faults, shown = state_of(owner.member), [], set()
    for entrance, aim, *request in list(requests(targets)):
        is_idle_form = False
        for who in callers_for(entrance, aim):
            is_admins_form = who == "admin" and entrance.route.startswith("settings")
            if is_idle_form and not is_admins_form and who != "anonymous":
                continue
            with rolled_back() as writes:
                status, text = call(callers[who], on_laptop, entrance, *request)
                found = list(answer_faults(who, entrance, status, text))
                if writes:
                    found += change_faults(who, entrance, before, state_of(owner.member))
                is_hidden = aim and who not in {*READERS[aim], *REFUSALS, "read key"}
                if is_hidden and status not in (404, 405):
                    absent = entrance.filled(without_ids(targets[aim]), WANTED)
                    if call(callers[who], on_laptop, entrance, *absent)[0] != status:
                        found.append("could tell a hidden session from an absent one")
            faults += [f"{entrance}: {who} {fault} ({status})" for fault in found]
            if who == "owner":
                # Most pages answer a POST as they do a GET, which has been tried.
                is_post = (entrance.kind, entrance.method) == ("page", "POST")
                is_idle_form = is_post and status in (200, 405) and not writes
                shown |= {str(entrance)} if PRIVATE in text else set()
    assert not faults, "\n".join(faults)
    # The walk would prove nothing if its requests reached no content.
    assert {
        "TOOL search_sessions",
        "TOOL transfer_session",
        "GET sessions/*",
        "GET search",
    } <= shown


def test_every_private_read_that_the_switch_allows_is_audited(targets, admin, on_laptop):
    admin.patch("organization", allow_private_reading=True)
    caller, session_id = caller_of(admin), targets[PRIVATE]["session_id"]
    family = [str(session.id) for session in Session.objects.filter(root=session_id)]
    subjects = [*family, targets[PRIVATE]["project_id"]]
    reads = AuditEvent.objects.filter(event__contains=".read", subject_id__in=subjects)
    audited = {}
    for entrance, aim, *request in requests(targets):
        is_read = entrance.method in ("GET", "TOOL") or (entrance.kind, entrance.method) == (
            "api",
            "POST",
        )
        if is_read and aim != SHARED and "settings" not in entrance.route:
            with rolled_back():
                _, text = call(caller, on_laptop, entrance, *request)
                # A project's name is not a session's content.
                if PRIVATE in text.replace(f"{PRIVATE}/shop", ""):
                    audited[f"{entrance.kind} {entrance}"] = reads.exists()
    assert len(audited) > 10
    unaudited = [entrance for entrance, was in audited.items() if not was]
    assert not unaudited, "\n".join(unaudited)
