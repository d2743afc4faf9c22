"""The drill. Where each kill lands varies from run to run; what is asserted holds wherever."""

import contextlib
import hashlib
import os
import random
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx

from backend.transcripts.writers import ClaudeTranscript
from tests.e2e.support.live_session import LiveSession
from tests.e2e.support.steady_uploader import SteadyUploader
from tests.support import processes
from tests.support.server import running_server
from tests.support.uploads import is_caught_up, requests_in, send
from tests.support.waiting import eventually

STORES = {"postgres": "database", "valkey": "queue", "seaweedfs": "object_store"}


def kill_family(pid):
    os.kill(pid, signal.SIGSTOP)  # So that it has no more children.
    eventually(lambda: processes.state(pid) == "T", "the process to stop")
    for each in (everyone := processes.family(pid)):
        with contextlib.suppress(ProcessLookupError):
            os.kill(each, signal.SIGKILL)
    eventually(lambda: not any(map(processes.is_running, everyone)), "the processes to die")


def hold_down(server, store, api):
    """Kills a store while the supervisor is stopped, and sees what the server says meanwhile."""
    os.kill(supervisor := server.supervisor_pid(), signal.SIGSTOP)
    try:
        kill_family(server.pid(store))
        readiness = httpx.get(f"{server.url}/readyz", timeout=60, trust_env=False)
        assert readiness.status_code == 503 and not readiness.json()[STORES[store]]
        response = send(api, ClaudeTranscript().user("During the outage"))
        if store == "valkey":
            assert response.is_success  # The queue only nudges.
        else:
            assert (response.status_code, response.json()["code"]) == (503, "store_unavailable")
            assert int(response.headers["Retry-After"]) > 0
    finally:
        os.kill(supervisor, signal.SIGCONT)


def test_nothing_is_lost_or_doubled_when_each_process_is_killed(laptop, tmp_path):
    chance = random.Random(10)
    victims = ["web", "worker", "slow-worker", "beat", *STORES]
    chance.shuffle(victims)
    transfers = laptop.home / "client" / "transfers"
    with running_server(BACKSCROLL_LEASE_SECONDS="5") as server, ThreadPoolExecutor(1) as pool:
        key = server.adduser("drill@example.com", "Drill")
        laptop.env |= {"BACKSCROLL_URL": server.url, "BACKSCROLL_API_KEY": key}
        laptop.env["BACKSCROLL_HOME"] = str(transfers.parent)
        large, session = LiveSession(laptop), LiveSession(laptop)
        large.turn("A long build", output="compiling one more file\n" * 100_000)

        with server.api(key) as api:
            with SteadyUploader(api) as steady:
                for victim in victims:
                    steady.wait_for(chance.randint(1, 3))
                    turn = pool.submit(session.turn, f"Before killing {victim}")
                    with laptop.start("backscroll", "transfer", large.id) as transfer:
                        eventually(
                            lambda: transfer.poll() is not None or any(transfers.glob("*.part")),
                            "the download to begin",
                        )
                        if victim in STORES:
                            hold_down(server, victim, api)
                        else:
                            kill_family(server.pid(victim))
                        printed, complaint = transfer.communicate()
                    assert bool(printed) == (transfer.returncode == 0), complaint
                    assert "Traceback" not in complaint
                    turn.result()
                    eventually(server.is_ready, f"the server to recover from {victim}")

            # The assistant's next hook is all the help that there is.
            def delivered():
                session.hook()
                return requests_in(api, session.id) == session.requests

            eventually(delivered, "the hooks' turns")
            eventually(lambda: is_caught_up(api), "the derived data")
            assert requests_in(api, steady.transcript.session_id) == steady.acknowledged
            found = api.get("search", params={"query": "killing seaweedfs"}).json()["sessions"]
            assert session.id in [row["source_id"] for row in found]

        for file in transfers.iterdir():
            assert hashlib.sha256(file.read_bytes()).hexdigest()[:12] in file.name
        server.manage("backup", tmp_path / "backup")  # It fails if S3 has lost an original.
