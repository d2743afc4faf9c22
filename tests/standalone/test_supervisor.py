import os
import signal
import socket
import sys

import pytest

from backend.standalone import address, environment, programs
from backend.standalone.errors import Busy, StackError
from backend.standalone.home import Home
from backend.standalone.supervisor import Service, Supervisor
from tests.support.waiting import eventually


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "server")


def shell(home, script, **options):
    return Service("child", ["/bin/sh", "-c", script], {}, home.folder("run"), **options)


def test_a_dead_child_is_restarted_without_its_orphans_and_all_end_together(home):
    os.mkfifo(fifo := home.folder("run") / "fifo")
    with Supervisor(home) as supervisor:
        supervisor.start(
            shell(home, "[ -e again ] || { touch again; sleep 999 > fifo & }; sleep 999")
        )
        first = home.read("run/pids")["child"]
        with fifo.open() as grandchild:
            os.kill(first, signal.SIGKILL)
            assert eventually(supervisor.tend) == ["child"]
            assert grandchild.read() == ""  # Its end of the pipe closed when it died.
        second = home.read("run/pids")["child"]
        assert second != first
    with pytest.raises(ProcessLookupError):
        os.kill(second, 0)


def test_a_child_that_cannot_start_is_reported_with_its_last_words(home):
    with Supervisor(home) as supervisor:
        supervisor.start(shell(home, "echo out of cheese; exit 1"))
        with pytest.raises(StackError, match=r"(?s)child stopped while starting.*out of cheese"):
            supervisor.wait_until("child", lambda: False)
        assert supervisor.run(shell(home, "echo done")) == "done\n"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can hold a port for another")
def test_a_reserved_port_is_refused_to_others_but_open_to_a_server(home):
    with Supervisor(home) as supervisor, socket.socket() as other:
        port = supervisor.reserve_port()
        with pytest.raises(OSError):
            other.bind(("127.0.0.1", port))
        socket.create_server(("127.0.0.1", port)).close()


def test_a_port_in_use_gets_a_clear_message():
    with address.listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(StackError, match=f"Port {port} is already in use.*--port"):
            address.listen("127.0.0.1", port)


def test_secrets_are_private_lasting_and_a_folders_own(home, tmp_path):
    assert home.secrets() == home.secrets()
    assert not set(home.secrets().values()) & set(Home(tmp_path / "other").secrets().values())
    assert (home.path / "secrets.json").stat().st_mode & 0o077 == 0
    with home.lock("stack"), pytest.raises(Busy):
        assert home.is_locked("stack")
        home.lock("stack", wait_seconds=0)
    assert not home.is_locked("stack")


def test_each_variable_replaces_one_embedded_store(home, monkeypatch):
    embedded = {"DATABASE_URL": "ours", "REDIS_URL": "ours", "S3_BUCKET": "ours"}
    environment.publish(home, [embedded, {"S3_SECRET_ACCESS_KEY": "ours"}])
    given = {"DATABASE_URL": "theirs", "REDIS_URL": "", "S3_BUCKET": "theirs"}
    monkeypatch.setattr(os, "environ", given | {"HOME": str(home.path)})
    variables = environment.complete(home)
    assert [variables[name] for name in embedded] == ["theirs", "ours", "theirs"]
    assert "S3_SECRET_ACCESS_KEY" not in variables


def test_root_keeps_programs_where_postgres_can_reach_them(tmp_path, monkeypatch):
    tmp_path.chmod(0o700)
    monkeypatch.setenv("BACKSCROLL_CACHE_DIR", str(tmp_path / "cache"))
    for user, expected in ((0, programs.SYSTEM_CACHE), (1000, tmp_path.resolve() / "cache")):
        monkeypatch.setattr(os, "geteuid", lambda user=user: user)
        assert programs.programs_root().parent == expected


def test_a_command_waits_for_a_starting_stack_and_then_uses_it(home, monkeypatch):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    ready = {"url": "http://127.0.0.1:8000"}
    monkeypatch.setattr(environment.time, "sleep", lambda _: home.write("run/status", ready))
    with home.lock("stack"), environment.stores_available(home):
        assert home.read("run/status") == ready and not (home.path / "postgres").exists()
