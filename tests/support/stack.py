"""The pytest plugin that gives tests real stores and a throwaway home.

`-p no:django` skips the stores and Django, for a quick run of tests that need neither.
"""

import contextlib
import os
import tempfile
from pathlib import Path

import pytest

from tests.support.environment import clean_environment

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
    os.environ["BACKSCROLL_EMBEDDINGS"] = "false"  # A test that needs them sets EMBEDDINGS.
    os.environ["DJANGO_SETTINGS_MODULE"] = "backend.config.settings"


def pytest_configure(config):
    if SPACE in config.stash:
        # Registered late, so that its fixture replaces pytest-django's.
        config.pluginmanager.import_plugin("tests.support.store_fixtures")


@pytest.fixture(autouse=True)
def _throwaway_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
