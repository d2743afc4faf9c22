"""People for tests, who call the real routes in this process."""

import json

from django.test import Client

from backend.accounts.keys import create_key
from backend.accounts.people import add_member
from backend.archive import work
from backend.archive.models import Session, Share
from tests.support.uploads import upload_body


def run_pipeline(*only):
    """Does the workers' job here: all that is owed now or soon, or only the named stages."""
    pending = work.pending().filter(**{"stage__in": only} if only else {})
    for _ in range(1000):
        # Parsing first, as its own queue would have it.
        job = work.claim(pending.filter(lease=None).order_by("queue", "id"))
        if job is None:
            return
        if error := job.run():
            raise error
    raise AssertionError("A stage never finishes.")


class Person:
    def __init__(self, email, organization="Acme", role="member", team=None):
        self.member = add_member(email, organization, role, team)
        self.email = email
        _, self.key = create_key(self.member, "Test", actor=self.member)
        self.client = Client(headers={"Authorization": f"Bearer {self.key}"})
        self._sent = {}

    def get(self, path, **query):
        return self.client.get(f"/api/v1/{path}", query)

    def post(self, path, **body):
        return self.client.post(f"/api/v1/{path}", body, "application/json")

    def put(self, path, **body):
        return self.client.put(f"/api/v1/{path}", body, "application/json")

    def patch(self, path, **body):
        return self.client.patch(f"/api/v1/{path}", body, "application/json")

    def delete(self, path, **query):
        return self.client.delete(f"/api/v1/{path}", query_params=query)

    def browser(self):
        """A client that is signed in to the dashboard."""
        browser = Client()
        browser.force_login(self.member.user)
        return browser

    def send(self, body):
        return self.client.post("/api/v1/uploads", body, "application/zstd")

    def upload(self, transcript, *, events=(), run=True, live=True, **labels):
        """Sends what the transcript has added, and hook events by name; returns the session.

        Its project is `acme/FOLDER`, unless `remote` says otherwise.
        """
        name = (transcript.session_id, transcript.agent_id)
        content, hooks = self._sent.get(name, (b"", b""))
        lines = b"".join(b'{"event":"%s","payload":{}}\n' % event.encode() for event in events)
        whole = transcript.to_bytes()
        segments = [
            ({"start": len(content)}, whole[len(content) :]),
            ({"stream": "hooks", "start": len(hooks)}, lines),
        ]
        self._sent[name] = (whole, hooks + lines)
        cwd = str(transcript.cwd)
        remote = f"https://github.com/acme/{cwd.rpartition('/')[2]}.git"
        response = self.send(
            upload_body(
                transcript.client,
                transcript.session_id,
                [segment for segment in segments if segment[1]],
                agent_id=transcript.agent_id,
                live=live,
                labels={"cwd": cwd, "repository_root": cwd, "remote": remote} | labels,
            )
        )
        assert response.status_code == 200, response.content
        if run:
            run_pipeline()
        return Session.objects.get(id=response.json()["session_id"])

    def transfer(self, session_id):
        response = self.get(f"sessions/{session_id}/transfer")
        assert response.status_code == 200, response.content
        return json.loads(response.getvalue())


def share(session, *, member=None, team=None):
    """With neither, the whole organization."""
    Share.objects.create(
        organization=session.organization, session=session, member=member, team=team
    )
