import json
import os
import signal
import subprocess

import httpx
import pytest

from backend.transcripts.writers import ClaudeTranscript
from tests.support import processes
from tests.support.server import running_server
from tests.support.uploads import is_caught_up, send, transferred_entries
from tests.support.waiting import eventually


def test_only_loopback_is_open_and_the_object_store_needs_its_keys(server):
    addresses = processes.listening_addresses(server.supervisor_pid())
    assert server.port in [port for _, port in addresses] and len(addresses) > 3
    assert all(host.is_loopback for host, _ in addresses)
    endpoint = server.home.read("environment")["S3_ENDPOINT_URL"]
    assert httpx.get(f"{endpoint}/backscroll", trust_env=False).status_code == 403
    assert "already running" in server.up()


def test_logs_are_json_without_transcript_text(server):
    with server.api(server.adduser("logs@example.com", "Logs")) as api:
        response = send(api, ClaudeTranscript().user("Where is the quokka?"), live=False)
        api.get("sessions/quokka/transfer", params={"query": "quokka"})
        eventually(lambda: is_caught_up(api), "the pipeline", seconds=240)
    written = server.logs("web").rpartition("\n")[0]
    identifiers = [json.loads(line).get("request_id") for line in written.splitlines()]
    assert response.headers["X-Request-ID"] in identifiers
    assert "quokka" not in server.logs(*server.home.read("run/pids"))


@pytest.mark.parametrize(
    ("command", "name", "value"),
    [
        ("web", "BACKSCROLL_MASTER_KEY", "too short"),
        ("beat", "REDIS_URL", "localhost"),
        ("prepare", "S3_SECRET_ACCESS_KEY", "wrong"),
    ],
)
def test_a_bad_setting_stops_the_start_and_is_named(server, command, name, value):
    good = server.home.read("environment")
    done = server.manage(command, check=False, **good | {name: value})
    assert done.returncode == 1 and name in done.stderr and "Traceback" not in done.stderr


def test_a_second_stack_runs_beside_the_first_and_keeps_its_data_however_it_stops(server):
    transcript = ClaudeTranscript().user("Still here?")
    # The kill may leave the upload's parsing leased.
    with running_server(start=False, BACKSCROLL_LEASE_SECONDS="5") as second:
        second.home.path.parent.chmod(0o700)
        clash = second.manage("up", "--port", server.port, check=False)
        assert clash.returncode == 1 and "is already in use" in clash.stderr

        printed = second.up()
        assert f"{second.url}/sign-in/" in printed and f"{second.url}/client/" in printed
        key = second.adduser("second@example.com", "Second")
        with server.api(key) as stranger, second.api(key) as api:
            assert stranger.get("me").status_code == 401
            assert send(api, transcript).is_success
        everyone = processes.family(second.supervisor_pid())
        os.kill(second.supervisor_pid(), signal.SIGKILL)
        eventually(lambda: not any(map(processes.is_running, everyone)), "the orphans to end")

        command = [second.program, "up"]
        with subprocess.Popen(command, env=second.env, stdout=subprocess.PIPE, text=True) as up:
            try:
                assert any(f"running at {second.url}" in line for line in up.stdout)
                with second.api(key) as api:
                    eventually(lambda: api.get("progress").json()["searchable"], "the parsing")
                    entries = transferred_entries(api, transcript.session_id)
                assert [entry["text"] for entry in entries] == ["Still here?"]
                everyone = processes.family(up.pid)
            finally:
                up.send_signal(signal.SIGINT)
            up.communicate()
        assert up.returncode == 0
        eventually(lambda: not any(map(processes.is_running, everyone)), "every process to end")
