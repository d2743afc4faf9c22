"""The real stores that tests share, and each test process's own part of them.

`python -m tests.support.services DIR` keeps them running, and `BACKSCROLL_TEST_SERVICES=DIR pytest`
then skips their start.
"""

import contextlib
import fcntl
import hashlib
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import redis

from backend.standalone.home import Home
from backend.standalone.stores import seaweed, start_stores
from backend.standalone.supervisor import Supervisor

ROOT = Path(__file__).parents[2]
REDIS_DATABASES = 64


def keep(folder, until):
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), Supervisor(Home(folder)) as supervisor:
        postgres, *others = start_stores(supervisor, given={})
        variables = {}
        for store in (postgres, *others):
            store.prepare()
            variables |= store.variables
        with psycopg.connect(f"{postgres.admin_url}/postgres", autocommit=True) as admin:
            for setting in ("fsync", "synchronous_commit", "full_page_writes"):
                admin.execute(f"ALTER SYSTEM SET {setting} = off")
            admin.execute("SELECT pg_reload_conf()")
        secrets = supervisor.home.secrets()
        variables |= {name: value for name, value in secrets.items() if name.isupper()}
        supervisor.home.write("environment", variables)
        print("ready", flush=True)
        until(supervisor)


def forever(supervisor):
    while True:
        supervisor.tend()
        time.sleep(1)


@contextlib.contextmanager
def temporary_services():
    """Yields the folder of stores that end with this process, however it ends."""
    with (
        tempfile.TemporaryDirectory(prefix="backscroll-stores-") as folder,
        subprocess.Popen(
            [sys.executable, "-m", __name__, folder, "--until-end-of-input"],
            cwd=ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        ) as keeper,
    ):
        assert keeper.stdout.readline() == b"ready\n", "The stores did not start."
        try:
            yield Path(folder)
        finally:
            keeper.terminate()


def running(folder):
    url = Home(folder).read("environment").get("DATABASE_URL")
    with socket.socket() as probe:
        return bool(url) and probe.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


class Space(contextlib.AbstractContextManager):
    """A database, a Redis database and a bucket that no other process is using."""

    def __init__(self, folder):
        self._locks = Home(folder).folder("locks")
        shared = Home(folder).read("environment")
        number, self._claim = self._claim_number()
        self._shared_database = shared["DATABASE_URL"]
        self.database = f"test_{number}"
        self.variables = shared | {
            "DATABASE_URL": f"{shared['DATABASE_URL'].rpartition('/')[0]}/{self.database}",
            "REDIS_URL": f"{shared['REDIS_URL'].rpartition('/')[0]}/{number}",
            "S3_BUCKET": f"test-{number}",
        }
        self.redis = redis.Redis.from_url(self.variables["REDIS_URL"])
        self._s3 = seaweed.connect(shared)
        if f"test-{number}" not in [each["Name"] for each in self._s3.list_buckets()["Buckets"]]:
            self._s3.create_bucket(Bucket=f"test-{number}")
        self._empty()  # A killed run may have left things.

    def __exit__(self, *_):
        with self._claim:
            self._empty()

    def create_database(self, template="template1"):
        self._execute(f"CREATE DATABASE {self.database} TEMPLATE {template}")

    def create_migrated_database(self, recipe, migrate):
        """Copies the database that `recipe` (bytes) last led to, or else calls `migrate`."""
        template = f"migrated_{hashlib.sha256(recipe).hexdigest()[:16]}"
        with (self._locks / template).open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                self.create_database(template)
            except psycopg.errors.InvalidCatalogName:
                self.create_database()
                migrate()
                self._execute(f"CREATE DATABASE {template} TEMPLATE {self.database}")

    def _claim_number(self):
        for number in range(1, REDIS_DATABASES):
            claim = (self._locks / str(number)).open("w")
            try:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                claim.close()
            else:
                return number, claim
        raise AssertionError("Too many test processes share these stores.")

    def _execute(self, statement):
        with psycopg.connect(self._shared_database, autocommit=True) as connection:
            connection.execute(statement)

    def _empty(self):
        with psycopg.connect(self._shared_database, autocommit=True) as connection:
            # WITH (FORCE) would be refused whenever autovacuum happened to be at work.
            connection.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE datname = %s AND usename = current_user",
                [self.database],
            )
            connection.execute(f"DROP DATABASE IF EXISTS {self.database}")
        self.redis.flushdb()
        self.empty_bucket()

    def empty_bucket(self):
        bucket = self.variables["S3_BUCKET"]
        for page in self._s3.get_paginator("list_objects_v2").paginate(Bucket=bucket):
            if keys := [{"Key": found["Key"]} for found in page.get("Contents", [])]:
                self._s3.delete_objects(Bucket=bucket, Delete={"Objects": keys})


if __name__ == "__main__":
    tied = "--until-end-of-input" in sys.argv
    keep(Path(sys.argv[1]).resolve(), until=(lambda _: sys.stdin.read()) if tied else forever)
