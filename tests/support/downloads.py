"""Fetches what tests need while there is a network: `python -m tests.support.downloads`."""

import os

from backend.standalone import programs
from tests.support.environment import cache_dir

DEPLOYMENT_TOOLS = ("caddy 2.11.*", "docker-compose 5.*", "kustomize 5.*")

if __name__ == "__main__":
    os.environ["BACKSCROLL_CACHE_DIR"] = str(cache_dir())
    programs.install()
    programs.install(DEPLOYMENT_TOOLS)
