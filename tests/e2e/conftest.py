import pytest

from tests.support.server import running_server

pytest_plugins = ["tests.e2e.support.fixtures"]


@pytest.fixture(scope="session")
def server():
    """One real `up`, shared by all tests: give each test an organization of its own."""
    with running_server() as server:
        yield server


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and (server := getattr(item, "funcargs", {}).get("server")):
        trouble = [line for line in server.logs().splitlines() if '"level": "info"' not in line]
        report.sections.append(("The server's warnings and errors", "\n".join(trouble[-20:])))
    return report
