"""The REST API as a stranger's program meets it: through its schema and its docs."""

import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from backend.transcripts.writers import ClaudeTranscript
from tests.support.environment import clean_environment
from tests.support.uploads import upload_body
from tests.support.waiting import eventually

EXAMPLES_A_ROUTE = 6
# An upload is not JSON, and the others would remove what the rest of the run reads.
LEFT_OUT = "^(post_uploads|delete_(sessions_by_session|teams_by_team)_id|put_retention)$"


def test_schemathesis_finds_no_server_error(server, tmp_path):
    key = server.adduser("admin@fuzzed.test", "Fuzzed", team="Web")
    transcript = ClaudeTranscript().user("Fix the basket").edit("cart.py", "a", "b")
    with server.api(key) as api:
        body = upload_body(transcript.client, transcript.session_id, [({}, transcript.to_bytes())])
        session_id = api.post("uploads", content=body).json()["session_id"]
        eventually(lambda: api.get("progress").json()["searchable"], "the session to be indexed")

    # With a real id, requests get past the check that a session exists.
    (tmp_path / "schemathesis.toml").write_text(
        f'[parameters]\n"path.session_id" = "{session_id}"\n"path.team_id" = "Web"\n'
        # 503 is the stated answer of a server that is busy.
        '[checks.not_a_server_error]\nexpected-statuses = ["2xx", "3xx", "4xx", "503"]\n'
    )
    done = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/api/v1/schema"),
            *("--header", f"Authorization: Bearer {key}", "--checks", "not_a_server_error"),
            *("--phases", "fuzzing", "--max-examples", str(EXAMPLES_A_ROUTE), "--no-shrink"),
            *("--seed", "1", "--generation-database", "none", "--suppress-health-check", "all"),
            *("--request-timeout", "120", "--warnings", "off", "--no-color"),
            *("--exclude-operation-id-regex", LEFT_OUT),
        ],
        cwd=tmp_path,
        env=clean_environment(tmp_path),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_docs_can_call_the_api_under_the_strict_policy(server, page):
    key = server.adduser("reader@documented.test", "Documented")
    assert "unsafe" not in page.goto(f"{server.url}/api/v1/docs").headers["content-security-policy"]
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.get_by_label("auth-bearer-value").fill(key)
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close", exact=True).last.click()
    page.locator('[data-path="/api/v1/me"]').click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.get_by_text("reader@documented.test")).to_be_visible()
