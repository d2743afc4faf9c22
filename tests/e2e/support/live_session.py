"""A Claude Code session that grows turn by turn, and runs our real hook after each."""

import json

from backend.transcripts.writers import ClaudeTranscript


class LiveSession:
    def __init__(self, laptop):
        self.laptop = laptop
        self.transcript = ClaudeTranscript(cwd=str(laptop.repo))
        self.id = self.transcript.session_id
        self.file = laptop.home / ".claude/projects/calculator" / f"{self.id}.jsonl"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.requests = []
        self._written = 0

    def turn(self, request, output="ok"):
        self.requests.append(request)
        whole = self.transcript.user(request).shell("make", output).assistant("Done").to_bytes()
        with self.file.open("ab") as file:
            self._written += file.write(whole[self._written :])
        self.hook()

    def hook(self):
        """In the foreground, so that no process outlives the test."""
        payload = {"session_id": self.id, "transcript_path": str(self.file)}
        payload |= {"cwd": str(self.laptop.repo), "hook_event_name": "Stop"}
        done = self.laptop.run(
            *("backscroll-hook", "claude-code", "Stop"),
            input=json.dumps(payload),
            env={"BACKSCROLL_UPLOAD": "foreground"},
        )
        assert (done.stdout, done.stderr) == ("", ""), "The hook disturbed its assistant."
