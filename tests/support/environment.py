"""Keeps tests and benchmarks away from this machine's own assistants, logins and servers."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
REMOVED = (
    *("CLAUDE", "ANTHROPIC", "CODEX", "OPENAI", "CURSOR", "COPILOT", "GEMINI", "VSCODE", "MCP_"),
    *("GOOGLE_", "AZURE_", "AWS_", "GH_", "GITHUB_", "GIT_", "OLLAMA", "OTEL_", "XDG_"),
    *("HF_TOKEN", "HF_HOME", "APPDATA", "LOCALAPPDATA", "USERPROFILE", "SSH_AUTH_SOCK"),
    *("BACKSCROLL_", "LCM_", "SESSION_TRANSFER_", "DATABASE_URL", "REDIS_URL", "S3_", "DJANGO_"),
)
KEPT = ("BACKSCROLL_TEST_", "BACKSCROLL_CONDA_CHANNEL", "AWS_CA_BUNDLE", "GIT_SSL_CAINFO")


def cache_dir():
    """Where downloaded programs and models stay between runs."""
    return Path(os.environ.get("BACKSCROLL_CACHE_DIR") or ROOT / ".cache")


def clean_environment(home):
    """This process's variables, with `home` as HOME and none of an assistant or of Backscroll."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(KEPT) or not name.startswith(REMOVED)
    }
    return kept | {"HOME": str(home), "BACKSCROLL_CACHE_DIR": str(cache_dir())}
