"""Fetches what tests need while there is a network: `python -m tests.support.downloads`."""

import hashlib
import os
import subprocess
import sys
import tomllib

from backend.search.embedding.providers import DEFAULT_MODEL, LocalModel
from backend.standalone import programs
from tests.support.environment import ROOT, cache_dir

DEPLOYMENT_TOOLS = ("caddy 2.11.*", "docker-compose 5.*", "kustomize 5.*")


def wheelhouse():
    """The wheels that building the package and installing the client need."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needs = [*project["project"]["dependencies"], *project["build-system"]["requires"]]
    return _pip("download", f"--constraint={ROOT / 'requirements.lock'}", *needs, into="--dest")


def kubernetes_validator():
    """A folder for PYTHONPATH. Its 100 MB of schemas would slow every `make setup`."""
    needs = ("kubernetes-validate==1.37.0", "importlib-resources==7.1.0")
    return _pip("install", "--no-deps", "--upgrade", *needs, into="--target")


def _pip(*arguments, into):
    names = [argument for argument in arguments if not argument.startswith("-")]
    recipe = repr(names).encode() + (ROOT / "requirements.lock").read_bytes()
    folder = cache_dir() / "python" / hashlib.sha256(recipe).hexdigest()[:12]
    if not (folder / "complete").exists():
        subprocess.run([sys.executable, "-m", "pip", "-q", *arguments, into, folder], check=True)
        (folder / "complete").touch()
    return folder


if __name__ == "__main__":
    os.environ["BACKSCROLL_CACHE_DIR"] = str(cache_dir())
    programs.install()
    LocalModel(DEFAULT_MODEL, cache_dir()).download()
    programs.install(DEPLOYMENT_TOOLS)
    wheelhouse()
    kubernetes_validator()
