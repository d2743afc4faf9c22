import os
import pwd
import shutil
import signal
import sys
from pathlib import Path

import psycopg
from psycopg import sql

from backend.standalone.errors import StackError
from backend.standalone.supervisor import Service, Supervisor

SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "max_connections": "200",
    "shared_buffers": "256MB",
    "work_mem": "16MB",
    "maintenance_work_mem": "256MB",
    "random_page_cost": "1.1",
    "jit": "off",
    # Containers give /dev/shm only 64 MB.
    "dynamic_shared_memory_type": "mmap",
    # A failed statement, and the detail of its error, may quote a transcript.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
}


class Postgres:
    title = "PostgreSQL"
    replaced_by = ("DATABASE_URL",)

    def __init__(self, supervisor: Supervisor, programs: Path) -> None:
        self._supervisor = supervisor
        self._programs = programs
        self._user = _unprivileged_user()
        secrets = supervisor.home.secrets()
        self._password = secrets["postgres"]
        address = f"127.0.0.1:{(port := supervisor.reserve_port())}"
        self.admin_url = f"postgresql://postgres:{secrets['postgres_admin']}@{address}"
        self.variables = {
            "DATABASE_URL": f"postgresql://backscroll:{self._password}@{address}/backscroll"
        }
        data = supervisor.home.path / "postgres"
        if not data.exists():
            self._create_cluster(data, secrets["postgres_admin"])
        self._hand_over(data)
        options = [f"--{name}={value}" for name, value in SETTINGS.items()]
        supervisor.start(self._service("postgres", data, f"--port={port}", *options))

    def prepare(self) -> None:
        self._supervisor.wait_until("postgres", self._answers)
        try:
            admin = psycopg.connect(f"{self.admin_url}/postgres", autocommit=True)
        except psycopg.OperationalError as error:
            secrets = self._supervisor.home.path / "secrets.json"
            raise StackError(f"PostgreSQL refused us; was {secrets} lost? {error}") from error
        with admin:
            if admin.execute("SELECT FROM pg_database WHERE datname = 'backscroll'").rowcount:
                return
            # Only a superuser may add pgvector; every new database inherits it from here.
            with psycopg.connect(f"{self.admin_url}/template1") as template:
                template.execute("CREATE EXTENSION IF NOT EXISTS vector")
            admin.execute("DROP ROLE IF EXISTS backscroll")
            role = sql.SQL("CREATE ROLE backscroll LOGIN CREATEDB PASSWORD {}")
            admin.execute(role.format(self._password))
            admin.execute("CREATE DATABASE backscroll OWNER backscroll")

    def _answers(self) -> bool:
        return psycopg.pq.PGconn.ping(f"{self.admin_url}/postgres".encode()) == psycopg.pq.Ping.OK

    def _create_cluster(self, data: Path, password: str) -> None:
        # Made aside and renamed, so that an interrupted first start leaves nothing half made.
        shutil.rmtree(self._supervisor.home.folder("postgres.new"))
        draft = self._supervisor.home.folder("postgres.new")
        (draft / "password").write_text(password)
        (draft / "data").mkdir(mode=0o700)
        self._hand_over(draft)
        # In the C locale, text search would not fold the case of letters beyond ASCII.
        letters = "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8"
        options = ["--username=postgres", "--pwfile=../password", "--auth=scram-sha-256"]
        options += ["--encoding=UTF8", "--locale=C", f"--lc-ctype={letters}"]
        self._supervisor.run(self._service("initdb", draft / "data", *options))
        (draft / "data").rename(data)
        shutil.rmtree(draft)

    def _service(self, program: str, folder: Path, *options: str) -> Service:
        # Another user may not walk down to a folder of root's, but may start inside it.
        data = "/proc/self/cwd" if self._user else str(folder)
        command = [str(self._programs / program), "-D", data, *options]
        environment = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}
        return Service(program, command, environment, folder, self._user, stop_signal=signal.SIGINT)

    def _hand_over(self, folder: Path) -> None:
        if self._user and folder.stat().st_uid != self._user.pw_uid:
            for path in [*folder.rglob("*"), folder]:
                os.chown(path, self._user.pw_uid, self._user.pw_gid, follow_symlinks=False)


def _unprivileged_user() -> pwd.struct_passwd | None:
    if os.geteuid() != 0:
        return None
    if sys.platform != "linux":
        raise StackError("PostgreSQL will not run as root. Run this as an ordinary user.")
    return pwd.getpwnam("nobody")
