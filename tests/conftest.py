"""A familiar cast: Acme has the teams Web and Data, and Globex is another organization."""

import os
import uuid
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis.internal.conjecture import providers


def pytest_sessionstart(session):
    # Hypothesis draws on the literals of whichever of our modules are loaded by then, so even
    # derandomized examples would depend on the tests that ran before.
    providers._get_local_constants = lambda: providers._local_constants
    if session.config.pluginmanager.has_plugin("django"):
        from django.conf import settings

        # Otherwise each new test client lists every static file, which takes 40 ms.
        settings.WHITENOISE_AUTOREFRESH = True


@pytest.fixture(autouse=True)
def _seeded_ids(request, monkeypatch):
    """Ids break ties and count as tokens, so a test gets the same ones in every run."""
    chance = Random(f"{request.node.nodeid} {getattr(request.node, 'execution_count', 1)}")
    monkeypatch.setattr(uuid, "os", SimpleNamespace(**vars(os) | {"urandom": chance.randbytes}))


def _person(*arguments, **options):
    @pytest.fixture
    def fixture(db):
        from tests.support.cast import Person  # Needs Django, which some runs leave out.

        return Person(*arguments, **options)

    return fixture


owner = _person("owner@acme.test", team="Web")
teammate = _person("teammate@acme.test", team="Web")
lead = _person("lead@acme.test", role="lead", team="Web")
admin = _person("admin@acme.test", role="admin")
colleague = _person("colleague@acme.test", team="Data")
outsider = _person("outsider@globex.test", "Globex", role="admin")


@pytest.fixture
def on_laptop(monkeypatch, capsys, tmp_path):
    """`on_laptop(owner).tool("search_sessions", query=…)`, or `.command("search", …)`."""
    from tests.support.mcp import Laptop

    monkeypatch.chdir(tmp_path)
    return Laptop(monkeypatch, capsys).of


@pytest.fixture
def machine(owner, monkeypatch, capsys, tmp_path):
    """The owner's laptop, whose hooks and uploads run in this process."""
    from tests.support.machine import Machine

    return Machine(monkeypatch, capsys, tmp_path).of(owner)
