"""Sessions that hold a marker in every part, and the values that aim a request at one."""

import json
from datetime import timedelta

from django.utils import timezone

from backend.accounts.models import Invitation
from backend.archive.models import Message, Share, SharingDefault
from backend.insights.models import Cut
from backend.memory.models import Summary
from backend.search.models import Run, Touch
from backend.transcripts.writers import ClaudeTranscript
from hooks_installer.compression.markers import footer, marker_of
from tests.support.uploads import upload_body


def upload_marked(owner, marker):
    """A session that has something for every feature to show."""
    file, cut = f"src/{marker}/cart.py", marker_of(marker)
    transcript = ClaudeTranscript(branch=marker, start=timezone.now() - timedelta(hours=2))
    transcript.user(f"Fix the basket total, {marker}")
    for _ in range(3):
        transcript.shell("pytest", f"KeyError: 'basket' in {marker}\n1 failed", exit_code=1)
    transcript.read(file, f"total = 0  # {marker}").edit(file, "total = 0", f"total = '{marker}'")
    transcript.shell("pytest", "1 passed").shell("make", f"basket\n{footer(cut)}")
    child = transcript.subagent(f"Look at the basket, {marker}")
    for number in range(6):
        transcript.user(f"Basket step {number}, {marker}").assistant(f"Basket done, {marker}")
    transcript.compact(f"We fixed the basket, {marker}")
    remote = f"https://github.com/{marker}/shop.git"
    owner.upload(child, run=False, remote=remote)
    session = owner.upload(transcript, run=False, remote=remote)
    events = [
        ("Compression", {"mode": "on"}),
        ("Compressed", {"marker": cut, "mode": "on", "original": f"{marker}\n" * 20}),
        ("SessionEnd", {}),
    ]
    lines = "".join(json.dumps({"event": name, "payload": it}) + "\n" for name, it in events)
    owner.send(
        upload_body(session.client, session.source_id, [({"stream": "hooks"}, lines.encode())])
    )
    return session


def values_for(owner, admin, session):
    message = Message.objects.filter(session=session, kind="user").earliest("position")
    summary = Summary.objects.filter(session=session).first()
    link = owner.post(f"sessions/{session.id}/links").json()
    share = Share.objects.filter(session=session).first()
    return {
        **dict.fromkeys(("query", "q"), "basket"),
        **dict.fromkeys(("path", "file_path"), "cart.py"),
        **dict.fromkeys(("project_name", "into"), "shop"),
        **dict.fromkeys(("name", "title", "patterns", "text"), "Changed"),
        **dict.fromkeys(("token", "value"), "none-of-ours"),
        **dict.fromkeys(("all", "archived", "allow_private_reading"), True),
        **dict.fromkeys(("email", "member"), owner.email),
        "session_id": str(session.id),
        "project_id": session.project_id,
        "public_id": message.public_id,
        "id": summary.id,
        "marker": Cut.objects.get(session=session).marker,
        "error": "KeyError: 'basket'",
        "GET projects/*/changes/* number": Touch.objects.filter(session=session).latest("id").id,
        "number": Run.objects.filter(session=session).earliest("id").id,
        "share_id": share.id if share else 1,
        "link_id": link["id"],
        "lease": link["id"],
        "member_id": owner.member.id,
        "user_id": owner.member.user_id,
        "key_id": owner.member.keys.earliest("created_at").id,
        "team_id": owner.member.teams.get().id,
        "invitation_id": Invitation.objects.get().id,
        "default_id": SharingDefault.objects.get().id,
        "POST erase/organization name": "Acme",
        "team": "Data",
        "audience": "organization",
        "role": "lead",
        "on_removal": "erase",
        "do": "delete",
        "days": 30,
        "memory_id": owner.post(
            "memories",
            text=f"Baskets hold {session.branch}",
            scope="team" if share else "mine",
            project_name=session.project.name,
        ).json()["id"],
        "vote": 1,
        "state": "dismissed",
        "signal_id": next(
            s["id"]
            for s in owner.get("signals").json()["signals"]
            if session.project.name == s["project_name"]
        ),
        "item": {},
    }
