"""The embedded stores. Each starts when it is made, and `prepare` waits until it is usable."""

import os
from collections.abc import Mapping
from typing import Protocol

from backend.standalone import programs
from backend.standalone.stores.postgres import Postgres
from backend.standalone.stores.seaweed import Seaweed
from backend.standalone.stores.valkey import Valkey
from backend.standalone.supervisor import Supervisor


class Store(Protocol):
    title: str
    variables: dict[str, str]

    def prepare(self) -> None: ...


def start_stores(supervisor: Supervisor, given: Mapping[str, str] = os.environ) -> list[Store]:
    """Starts the stores that the variables `given` do not replace."""
    started: list[Store] = [
        kind(supervisor, programs.install())
        for kind in (Seaweed, Valkey, Postgres)
        if not any(given.get(name) for name in kind.replaced_by)
    ]
    return started[::-1]  # SeaweedFS is the slowest: first to start, last to be waited for.
