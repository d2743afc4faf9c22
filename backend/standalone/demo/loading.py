"""Gives each sample person a laptop with transcripts on it, and runs the real `backscroll sync`."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from backend.accounts.keys import create_key
from backend.accounts.models import ApiKey, Member, Organization
from backend.accounts.people import add_member
from backend.archive.models import Session
from backend.archive.sharing import share_session
from backend.standalone.demo.routine import earlier_weeks
from backend.standalone.demo.story import API, DEV, ORGANIZATION, STOREFRONT, TEAM, Person, Story
from backend.standalone.demo.this_week import this_week

# Searches for a session that is someone else's.
VISITOR = DEV
KEY_NAME = "Sample laptop"


@dataclass(frozen=True)
class Laptop:
    home: Path
    member: Member
    key: str

    @property
    def environment(self) -> dict[str, str]:
        """Nothing of the real user's: the client sees only this laptop."""
        return {
            "PATH": os.defpath,
            "HOME": str(self.home),
            "BACKSCROLL_URL": settings.PUBLIC_URL,
            "BACKSCROLL_API_KEY": self.key,
        }

    def program(self, name: str) -> str:
        return str(Path(sys.executable).with_name(name))

    def folder(self, repository: str) -> Path:
        return self.home / "src" / repository


def make_laptops(root: Path) -> dict[Person, Laptop]:
    made = {}
    for person in TEAM:
        member = add_member(person.email, ORGANIZATION, person.role, person.team)
        ApiKey.objects.filter(member=member, name=KEY_NAME).delete()
        key = create_key(member, KEY_NAME, actor=member)[1]
        laptop = made[person] = Laptop(root / person.name, member, key)
        for repository in (API, STOREFRONT):
            (git := laptop.folder(repository) / ".git").mkdir(parents=True, exist_ok=True)
            (git / "HEAD").write_text("ref: refs/heads/main\n")
            (git / "config").write_text(
                f'[remote "origin"]\nurl = https://tidewater.example/{repository}\n'
            )
    Organization.objects.filter(name=ORGANIZATION).update(is_sample=True)
    return made


def load(laptops: dict[Person, Laptop]) -> None:
    sessions = Session.objects.filter(organization__name=ORGANIZATION).roots()
    if sessions.filter(share_set__isnull=False).exists():
        return
    print("\nImporting the sample team's sessions (made up, in the assistants' own formats)")
    now = timezone.now()
    stories = [*this_week(now), *earlier_weeks(now)]
    for story in stories:
        _write(story, laptops[story.person])
    syncs = [
        subprocess.Popen(
            [laptop.program("backscroll"), "sync", "--yes", "--wait", "all", "--json"],
            env=laptop.environment,
            stdout=subprocess.DEVNULL,
        )
        for laptop in laptops.values()
    ]
    if any([sync.wait() for sync in syncs]):  # noqa: C419 - Waits for every one.
        sys.exit("The sample team could not be imported.")
    shared = [story.transcript.session_id for story in stories if not story.is_private]
    for session in sessions.filter(source_id__in=shared):
        share_session(session, actor=session.owner)
    print(f"  {sessions.count()} sessions of {len(laptops)} people are searchable")


def _write(story: Story, laptop: Laptop) -> None:
    session_id = story.transcript.session_id
    for transcript in (story.transcript, *story.subagents):
        if transcript.client == "codex":
            file = laptop.home / f".codex/sessions/rollout-{session_id}.jsonl"
        else:
            name = (
                f"{session_id}/subagents/agent-{transcript.agent_id}"
                if transcript.agent_id
                else session_id
            )
            file = laptop.home / f".claude/projects/{story.repository}/{name}.jsonl"
        file.parent.mkdir(parents=True, exist_ok=True)
        here = str(laptop.folder(story.repository))
        file.write_bytes(transcript.to_bytes().replace(transcript.cwd.encode(), here.encode()))
