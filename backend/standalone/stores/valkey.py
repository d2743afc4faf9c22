from pathlib import Path

import redis

from backend.standalone.supervisor import Service, Supervisor

# Nothing is saved: the queue only nudges, and PostgreSQL remembers what is owed.
CONFIGURATION = """\
bind 127.0.0.1
port {port}
requirepass {password}
databases 64
save ""
maxmemory-policy noeviction
"""


class Valkey:
    title = "Valkey"
    replaced_by = ("REDIS_URL",)

    def __init__(self, supervisor: Supervisor, programs: Path) -> None:
        self._supervisor = supervisor
        port, password = supervisor.reserve_port(), supervisor.home.secrets()["valkey"]
        self.variables = {"REDIS_URL": f"redis://:{password}@127.0.0.1:{port}/0"}
        folder = supervisor.home.folder("valkey")
        (folder / "valkey.conf").write_text(CONFIGURATION.format(port=port, password=password))
        supervisor.start(Service("valkey", [programs / "valkey-server", "valkey.conf"], {}, folder))

    def prepare(self) -> None:
        self._supervisor.wait_until("valkey", self._answers)

    def _answers(self) -> bool:
        try:
            with redis.Redis.from_url(self.variables["REDIS_URL"], socket_timeout=5) as client:
                return bool(client.ping())
        except redis.RedisError:
            return False
