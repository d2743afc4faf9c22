import re

from tests.reference.pages import pages
from tests.support.environment import ROOT

MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_reference_is_what_the_code_says():
    stale = [path.name for path, text in pages().items() if path.read_text() != text]
    assert stale == [], "Run `make docs`."


def test_every_setting_of_the_client_is_in_the_reference():
    sources = [*(ROOT / "hooks_installer").rglob("*.py"), *(ROOT / "mcp_client").rglob("*.py")]
    used = {
        name for path in sources for name in re.findall(r'"(BACKSCROLL_\w+)"', path.read_text())
    }
    reference = (ROOT / "docs/reference/settings.md").read_text()
    assert used and {name for name in used if f"`{name}`" not in reference} == set()


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    def targets(page):
        found = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
        return {(page.parent / target).resolve() for target in found}

    assert [target for page in MANUAL for target in targets(page) if not target.exists()] == []
    assert {page.resolve() for page in MANUAL[1:]} - targets(MANUAL[0]) == set()
