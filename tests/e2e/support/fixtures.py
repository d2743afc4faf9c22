"""The pytest plugin that offers laptops, assistants and a browser."""

import pytest

from tests.e2e.support.browser import launch_chromium, open_page
from tests.e2e.support.claude_code import ClaudeCode
from tests.e2e.support.codex import Codex, CodexFunctionCalls
from tests.e2e.support.copilot import Copilot
from tests.e2e.support.gemini import Gemini
from tests.e2e.support.laptop import Laptop

DRIVERS = [ClaudeCode, Codex, CodexFunctionCalls, Copilot, Gemini]


@pytest.fixture
def laptop(tmp_path):
    return Laptop(tmp_path / "laptop")


@pytest.fixture(params=DRIVERS, ids=lambda driver: driver.__name__)
def assistant(request, laptop):
    return request.param(laptop)


@pytest.fixture
def browser(tmp_path_factory):
    with launch_chromium(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def console_errors():
    """Must be empty when the test ends: a test that expects errors checks and clears them."""
    errors = []
    yield errors
    assert not errors, f"The browser reported: {errors}"


@pytest.fixture
def page(console_errors, browser):
    return open_page(browser, console_errors)
