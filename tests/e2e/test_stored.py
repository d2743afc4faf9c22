import json
import tarfile

import pytest

from tests.e2e.stored.state import FOLDER, PORT, conversation
from tests.support.server import running_server
from tests.support.waiting import eventually


@pytest.mark.parametrize("version", sorted(path.name for path in FOLDER.glob("*.tar.xz")))
def test_what_an_earlier_version_stored_opens_whole(version, laptop, tmp_path):
    with tarfile.open(FOLDER / version) as archive:
        archive.extractall(state := tmp_path / "state", filter="tar")
    expected = json.loads((state / "expected.json").read_text())
    ids = expected["ids"]
    (state / "laptop").rename(laptop.home / ".backscroll")

    with running_server(start=False, port=PORT) as server:
        server.manage("restore", state / "backup")
        server.up()
        owner, reader = (server.api(expected["keys"][name]) for name in ("owner", "reader"))

        def check():
            for name, said in expected["conversations"].items():
                assert conversation(owner.get(f"sessions/{ids[name]}/transfer").json()) == said
            found = reader.get("search", params={"query": "ledger balance"}).json()["sessions"]
            assert [row["title"] for row in found] == ["Renamed"]
            assert "whole cents" in owner.get("memories").text

        check()
        server.manage("reindex")
        check()
        assert owner.get(f"sessions/{ids['erased']}").status_code == 404
        assert reader.post("sessions", json=expected["artifact"]).json()["created"]

        assert "LEDGER-[0-9]+" in laptop.run("backscroll", "sensitive", "list").stdout
        laptop.run("backscroll", "sync", "--yes")  # Only the spool holds this session now.
        eventually(lambda: "queued ledger" in owner.get(f"sessions/{ids['queued']}/transfer").text)
