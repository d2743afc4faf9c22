"""The machine's Chromium under Playwright, with console errors collected and axe at hand."""

import contextlib
import shutil

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.waiting import PATIENCE_SECONDS

PATIENCE_MS = PATIENCE_SECONDS * 1000
# Playwright itself turns off background networking, updates and sync.
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic"]


@contextlib.contextmanager
def launch_chromium(home):
    """Close it before using Django's ORM: Playwright keeps an event loop running in this thread."""
    program = shutil.which("chromium")
    if not program:
        raise RuntimeError("chromium is not on PATH. On Debian: apt-get install chromium")
    expect.set_options(timeout=PATIENCE_MS)
    environment = {"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(
            executable_path=program, args=CHROMIUM_FLAGS, env=environment
        ) as browser,
    ):
        yield browser


def open_page(browser, errors, **context_options):
    """A page with its own cookies. Console errors (CSP refusals too) and uncaught exceptions are
    appended to `errors`."""

    def note_console_message(message):
        if message.type == "error":
            errors.append(f"{message.text} ({message.location['url']})")

    context = browser.new_context(**context_options)
    context.set_default_timeout(PATIENCE_MS)
    context.on("console", note_console_message)
    context.on("weberror", lambda event: errors.append(str(event.error)))
    return context.new_page()


def assert_accessible(page):
    """Runs axe through the debugging protocol, so the page's CSP stays in force."""
    # Preloading fetches stylesheets, which a strict CSP would refuse and report.
    results = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    assert not results.violations_count, f"{page.url}: {results.generate_report()}"
