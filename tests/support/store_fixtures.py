"""Gives tests this process's own database, copied from a template, and an empty Redis."""

import math
from pathlib import Path

import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import connection

from tests.support.environment import ROOT
from tests.support.stack import SPACE
from tests.support.waiting import PATIENCE_SECONDS


@pytest.fixture(autouse=True)
def _empty_redis(pytestconfig):
    pytestconfig.stash[SPACE].redis.flushdb()


@pytest.fixture(autouse=True)
def _unhurried(monkeypatch):
    """Neither a slow machine nor the turn of a minute may change what a request does."""
    monkeypatch.setattr("backend.archive.work.RUN_HERE_SECONDS", PATIENCE_SECONDS)
    monkeypatch.setattr("backend.archive.scrubbing.SECONDS_A_REQUEST", PATIENCE_SECONDS)
    monkeypatch.setattr("backend.memory.recall.patterns.SCAN_SECONDS", PATIENCE_SECONDS)
    monkeypatch.setattr("backend.archive.quota.ESTIMATE_SECONDS", math.inf)


@pytest.fixture
def empty_bucket(pytestconfig):
    """For a test that reads the whole bucket: no rollback removes what earlier tests stored."""
    pytestconfig.stash[SPACE].empty_bucket()


@pytest.fixture(scope="session")
def django_db_setup(pytestconfig, django_test_environment, django_db_blocker):
    def migrate():
        call_command("migrate", verbosity=0, skip_checks=True)
        connection.close()

    sources = [ROOT / "requirements.lock", *sorted(ROOT.glob("backend/*/migrations/*.py"))]
    recipe = repr(settings.INSTALLED_APPS).encode() + b"".join(map(Path.read_bytes, sources))
    with django_db_blocker.unblock():
        pytestconfig.stash[SPACE].create_migrated_database(recipe, migrate)
