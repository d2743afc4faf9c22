"""Installs outside the checkout, with no network: dependencies come from downloaded wheels."""

import json
import re
import shutil
import sys
from pathlib import Path

import django
import httpx

from backend.transcripts.writers import ClaudeTranscript
from tests.support import downloads
from tests.support.environment import ROOT
from tests.support.server import running_server

PACKAGES = ("backend", "hooks_installer", "mcp_client")


def contents(folder):
    files = (file for package in PACKAGES for file in (folder / package).rglob("*"))
    return {
        file.relative_to(folder): file.read_bytes()
        for file in files
        if file.is_file() and "__pycache__" not in file.parts
    }


def test_the_package_serves_and_connects_a_laptop_from_outside_the_checkout(laptop, tmp_path):
    wheels = str(downloads.wheelhouse())
    laptop.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels, "PIP_COMPILE": "0"}
    source = tmp_path / "source"
    for package in PACKAGES:
        shutil.copytree(ROOT / package, source / package)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    for command in ("init", "add .", "commit --message=Source"):
        laptop.run("git", *command.split(), cwd=source)

    pip = (sys.executable, "-m", "pip")
    laptop.run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path / "dist", source)
    laptop.run(sys.executable, "-m", "venv", "--without-pip", venv := tmp_path / "venv")
    install = (*pip, "--python", venv / "bin/python", "install", "--no-deps")
    laptop.run(*install, *(tmp_path / "dist").iterdir())
    laptop.run(*install, "--target", tmp_path / "from-git", f"git+{source.as_uri()}")
    (site,) = venv.glob("lib/*/site-packages")
    assert contents(site) == contents(tmp_path / "from-git") == contents(ROOT)

    # The server's dependencies are borrowed, to spare a large download; its own code is not.
    (site / "borrowed.pth").write_text(str(Path(django.__file__).parents[1]))
    where = laptop.run(venv / "bin/python", "-c", "import backend; print(backend.__file__)")
    assert where.stdout.startswith(str(site))
    with running_server(start=False) as server:
        server.program = venv / "bin/backscroll-server"
        link, connect = re.findall(r"^  (http.*|python3 .*)$", server.up(), re.MULTILINE)
        key = server.adduser("admin@example.com", "My team")
        transcript = ClaudeTranscript(cwd=str(laptop.repo)).user("Why do walruses overflow?")
        folder = laptop.home / ".claude/projects/calculator"
        folder.mkdir(parents=True)
        (folder / f"{transcript.session_id}.jsonl").write_bytes(transcript.to_bytes())

        laptop.run("sh", "-c", f"{connect} --key {key}")
        client = laptop.home / ".local/share/backscroll-client"
        assert str(client) in (laptop.home / ".claude/settings.json").read_text()
        assert not [*client.glob("lib/*/*/django"), *client.glob("lib/*/*/backend")]
        backscroll = laptop.home / ".local/bin/backscroll"
        laptop.run(backscroll, "sync", "--wait", "searchable")
        (row,) = json.loads(laptop.run(backscroll, "search", "walrus", "--json").stdout)["sessions"]
        artifact = laptop.run(backscroll, "transfer", row["session_id"]).stdout.strip()
        assert "Why do walruses overflow?" in Path(artifact).read_text()

        with httpx.Client(follow_redirects=True, timeout=120, trust_env=False) as browser:
            browser.get(link)
            page = browser.get(row["link"]).text
            assert "Why do walruses overflow?" in page
            assets = re.findall(r'"(/static/[^"]+)"', page)
            assert assets and all(browser.get(server.url + asset).is_success for asset in assets)
