import ast
import re
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
CLIENT = {"hooks_installer", "mcp_client"}


def test_a_plain_install_declares_every_library_that_the_client_imports():
    imported = set()
    for path in (path for package in CLIENT for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    libraries = {name.partition(".")[0] for name in imported} - CLIENT - sys.stdlib_module_names

    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    declared = {re.match(r"[\w-]+", need)[0].removeprefix("google-") for need in needs}
    assert {name.replace("_", "-") for name in libraries} <= declared
