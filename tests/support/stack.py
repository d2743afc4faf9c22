"""The pytest plugin that gives tests real stores and a throwaway home.

`-p no:django` skips the stores and Django, for a quick run of tests that need neither.
"""

import contextlib
import os
import tempfile
from pathlib import Path

import pytest

from tests.support.environment import ROOT, clean_environment

SPACE = pytest.StashKey()


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    cleanup = contextlib.ExitStack()
    early_config.add_cleanup(cleanup.close)
    home = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="backscroll-home-"))
    environment = clean_environment(home)
    os.environ.clear()
    os.environ.update(environment)
    if not early_config.pluginmanager.has_plugin("django"):
        return
    from tests.support import services  # Slow to import.

    kept = os.environ.get("BACKSCROLL_TEST_SERVICES")
    if not (kept and services.running(Path(kept))):
        # Through the variable, xdist's workers find the same stores.
        kept = str(cleanup.enter_context(services.temporary_services()))
        os.environ["BACKSCROLL_TEST_SERVICES"] = kept
    space = early_config.stash[SPACE] = cleanup.enter_context(services.Space(Path(kept)))
    os.environ.update(space.variables, BACKSCROLL_PUBLIC_URL="http://testserver")
    os.environ["BACKSCROLL_ALLOWED_HOSTS"] = "testserver,localhost,127.0.0.1"
    if (ROOT / "backend/config/settings").exists():
        os.environ["DJANGO_SETTINGS_MODULE"] = "backend.config.settings"


def pytest_configure(config):
    if SPACE in config.stash:
        # Registered late, so that its fixture replaces pytest-django's.
        config.pluginmanager.register(Stores(config.stash[SPACE]))


@pytest.fixture(autouse=True)
def _throwaway_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))


class Stores:
    def __init__(self, space):
        self._space = space

    @pytest.fixture(autouse=True)
    def _empty_redis(self):
        self._space.redis.flushdb()

    @pytest.fixture(scope="session")
    def django_db_setup(self, django_test_environment, django_db_blocker):
        from django.conf import settings
        from django.core.management import call_command
        from django.db import connection

        def disconnect():
            connection.close()
            connection.close_pool()

        def migrate():
            call_command("migrate", verbosity=0, skip_checks=True)
            disconnect()

        sources = [ROOT / "requirements.lock", *sorted(ROOT.glob("backend/*/migrations/*.py"))]
        recipe = repr(settings.INSTALLED_APPS).encode() + b"".join(map(Path.read_bytes, sources))
        with django_db_blocker.unblock():
            self._space.create_migrated_database(recipe, migrate)
        yield
        with django_db_blocker.unblock():
            disconnect()
