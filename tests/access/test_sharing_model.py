"""Random histories of sharing, compared with a simple model of the rules."""

from dataclasses import dataclass, field
from random import Random

from django.db import transaction

from backend.accounts.models import Member
from backend.archive import blobs
from backend.archive.models import Session
from backend.archive.visibility import SCOPES
from backend.transcripts.writers import ClaudeTranscript

HISTORIES, STEPS = 8, 16
NAMES = ("owner", "teammate", "lead", "colleague")
OWNERS = ("owner", "owner", "colleague")  # Of each session.
TEAMS = ("Web", "Data")
SWITCHES = ("allow_team_sharing", "allow_organization_sharing", "allow_private_reading")


@dataclass
class Model:
    roles: dict = field(default_factory=lambda: {"lead": "lead", "admin": "admin"})
    places: set = field(
        default_factory=lambda: {(name, "Data" if name == "colleague" else "Web") for name in NAMES}
    )
    on: set = field(default_factory=lambda: set(SWITCHES[:2]))
    shares: set = field(default_factory=set)  # (session, a name, a team or "all")
    encrypted: set = field(default_factory=set)
    removed: set = field(default_factory=set)

    def can_read(self, viewer, session, scope="org"):
        owner = OWNERS[session]
        if viewer in self.removed or viewer == "outsider":
            return False
        if viewer == owner or scope == "mine":
            return viewer == owner
        if (session, viewer) in self.shares:
            return True
        if session in self.encrypted:
            return False
        teams = [team for team in TEAMS if (viewer, team) in self.places]
        if "allow_team_sharing" in self.on and any((session, t) in self.shares for t in teams):
            return True
        together = any((owner, team) in self.places for team in teams)
        if scope == "team" and not together:
            return False
        if "allow_organization_sharing" in self.on and (session, "all") in self.shares:
            return True
        role = self.roles.get(viewer)
        oversees = role == "admin" or (role == "lead" and together)
        return oversees and "allow_private_reading" in self.on and owner not in self.removed


class World:
    """Each step changes the server through REST, and the model by the rules."""

    def __init__(self, people, sessions):
        self.people, self.sessions, self.model = people, sessions, Model()
        self.admin = people["admin"]

    def _as_owner(self, session, route):
        return self.people[OWNERS[session]], f"sessions/{self.sessions[session].id}/{route}"

    def share(self, session, audience):
        model, (owner, url) = self.model, self._as_owner(session, "shares")
        if audience in NAMES:
            body = {"member": self.people[audience].email}
            allowed = audience != OWNERS[session] and audience not in model.removed
        else:
            body = {"organization": True} if audience == "all" else {"team": audience}
            allowed = SWITCHES[audience == "all"] in model.on and session not in model.encrypted
        allowed &= OWNERS[session] not in model.removed
        assert (owner.post(url, **body).status_code == 200) == allowed
        if allowed:
            model.shares.add((session, audience))

    def unshare_first(self, session):
        owner, url = self._as_owner(session, "shares")
        for row in owner.get(url).json().get("shares", [])[:1]:
            owner.delete(f"{url}/{row['id']}")
            audience = row["team"] or (row["member"] or "all").partition("@")[0]
            self.model.shares.remove((session, audience))

    def encrypt(self, session):
        owner, url = self._as_owner(session, "encryption")
        if owner.put(url).status_code < 300:
            self.model.encrypted.add(session)

    def flip(self, switch):
        self.model.on ^= {switch}
        self.admin.patch("organization", **{switch: switch in self.model.on})

    def move(self, name, team):
        if name not in self.model.removed:
            self.model.places ^= {(name, team)}
            change = self.admin.put if (name, team) in self.model.places else self.admin.delete
            change(f"teams/{team}/members/{self.people[name].email}")

    def promote(self, name, role):
        self.model.roles[name] = role
        self.admin.patch(f"members/{self.people[name].email}", role=role)

    def remove(self, name):
        self.model.removed.add(name)
        self.model.places -= {(name, team) for team in TEAMS}
        self.model.shares = {share for share in self.model.shares if share[1] != name}
        self.admin.delete(f"members/{self.people[name].email}")

    def expected(self, name, scope="org"):
        readable = (n for n in range(len(OWNERS)) if self.model.can_read(name, n, scope))
        return {self.sessions[number].source_id for number in readable}

    def check_the_definition(self):
        members = {m.id: m for m in Member.objects.select_related("organization")}
        for name, person in self.people.items():
            for scope in ("team", "org"):
                visible = Session.objects.visible_to(members[person.member.id], scope)
                assert set(visible.values_list("source_id", flat=True)) == self.expected(
                    name, scope
                )

    def check_the_routes(self, name, scope):
        person, expected = self.people[name], self.expected(name, scope)
        if name in self.model.removed:
            assert person.get("sessions").status_code == 401
            return

        def found(path, **query):
            rows = person.get(path, scope=scope, **query).json()["sessions"]
            return {row["source_id"] for row in rows}

        assert found("sessions") == expected
        encrypted = {self.sessions[number].source_id for number in self.model.encrypted}
        assert found("search", query="basket") == expected - encrypted
        projects = person.get("projects", scope=scope).json()["projects"]
        assert sum(project["sessions"] for project in projects) == len(expected)
        for session in self.sessions:
            status = person.get(f"sessions/{session.id}/transfer").status_code
            assert status == (200 if session.source_id in self.expected(name) else 404)

    def check_what_owners_are_told(self):
        for number, owner_name in enumerate(OWNERS):
            owner, url = self._as_owner(number, "shares")
            if owner_name not in self.model.removed:
                told = {row["email"].partition("@")[0] for row in owner.get(url).json()["readers"]}
                readers = {name for name in self.people if self.model.can_read(name, number)}
                assert told == readers - {owner_name}


def random_step(random):
    session, name = random.randrange(len(OWNERS)), random.choice(NAMES)
    weighted = {
        ("share", session, random.choice((name, name, *TEAMS, "all"))): 8,
        ("unshare_first", session): 2,
        ("flip", random.choice(SWITCHES)): 5,
        ("move", name, random.choice(TEAMS)): 4,
        ("promote", name, random.choice(("admin", "lead", "member"))): 2,
        ("encrypt", session): 1,
        ("remove", name): 1,
    }
    return random.choices(list(weighted), list(weighted.values()))[0]


def test_every_way_of_reading_follows_the_model(
    owner, teammate, lead, admin, colleague, outsider, monkeypatch
):
    people = {"owner": owner, "teammate": teammate, "lead": lead, "colleague": colleague}
    people |= {"admin": admin, "outsider": outsider}
    transcripts = (ClaudeTranscript().user(f"Fix basket {number}") for number in range(len(OWNERS)))
    sessions = [people[name].upload(each) for name, each in zip(OWNERS, transcripts, strict=True)]
    # Each history is rolled back, which the object store cannot be.
    monkeypatch.setattr(blobs, "delete", lambda paths: None)
    for seed in range(HISTORIES):
        random, world = Random(seed), World(people, sessions)
        with transaction.atomic():
            for number in range(1, STEPS + 1):
                step, *arguments = random_step(random)
                print(f"History {seed}: {step}{arguments}")
                getattr(world, step)(*arguments)
                if number % 4 == 0:
                    world.check_the_definition()
                    world.check_the_routes(random.choice(list(people)), random.choice(SCOPES))
            world.check_what_owners_are_told()
            transaction.set_rollback(True)
