import json

from tests.e2e.support.live_session import LiveSession
from tests.e2e.support.steady_uploader import SteadyUploader
from tests.support.server import running_server
from tests.support.uploads import requests_in, transferred_entries
from tests.support.waiting import eventually


def test_a_backup_taken_during_uploads_restores_on_an_empty_stack(laptop, tmp_path):
    backup = tmp_path / "backup"
    with (
        running_server(BACKSCROLL_LEASE_SECONDS="5") as lost,  # The backup may hold a lease.
        running_server(start=False, port=lost.port) as new,
    ):
        key = lost.adduser("backup@example.com", "Backup")
        laptop.env |= {"BACKSCROLL_URL": lost.url, "BACKSCROLL_API_KEY": key}
        sealed, growing, later = (LiveSession(laptop) for _ in range(3))
        sealed.turn("Needs the master key")
        growing.turn("Before the backup")
        with lost.api(key) as api:
            api.put(f"sessions/{sealed.id}/encryption").raise_for_status()
            before = [transferred_entries(api, each.id) for each in (sealed, growing)]
            with SteadyUploader(api) as steady:
                steady.wait_for(2)
                earliest = len(steady.acknowledged)
                lost.manage("backup", backup)
        growing.turn("After the backup")
        later.turn("A session that the backup never saw")
        lost.down()

        new.up()
        assert "Sessions: 3." in new.manage("restore", backup).stdout
        assert json.loads((backup / "keys.json").read_text()).items() <= new.home.secrets().items()
        with new.api(key) as api:
            eventually(lambda: api.get("progress").json()["searchable"], "the work that was owed")
            assert [transferred_entries(api, each.id) for each in (sealed, growing)] == before
            kept = requests_in(api, steady.transcript.session_id)
            assert len(kept) >= earliest and kept == steady.acknowledged[: len(kept)]

            def resent():
                sealed.hook()
                return all(requests_in(api, each.id) == each.requests for each in (growing, later))

            sealed.turn("The first upload after the restore")
            eventually(resent, "the laptop to resend what came later")
        new.down()

        # A command starts the stores for itself when the stack is down.
        assert "Sign in" in new.manage("adduser", "late@example.com", "--org", "Backup").stdout
