"""The skills that a user can invoke. Each is the Markdown file of its name in this folder."""

from pathlib import Path

from hooks_installer.clients.base import Client

NAMES = ("recall", "memory")
MARK = "<!-- From `backscroll install`. Delete this line to keep your own changes. -->"

# In a repository; and for the user, where that is not `skills` in the assistant's own folder.
_PROJECT_FOLDERS = {
    "claude-code": ".claude",
    "codex": ".agents",
    "copilot-cli": ".github",
    "cursor": ".cursor",
    "gemini-cli": ".gemini",
    "vscode-copilot": ".github",
}
_USER_FOLDERS = {"vscode-copilot": "~/.copilot"}


def paths(client: Client, project: Path | None) -> list[Path]:
    own = Path(_USER_FOLDERS.get(client.name) or client.folder()).expanduser()
    folder = project / _PROJECT_FOLDERS[client.name] if project else own
    return [folder / "skills" / name / "SKILL.md" for name in NAMES]


def text_for(path: Path) -> str:
    return f"{Path(__file__).with_name(f'{path.parent.name}.md').read_text('utf-8')}\n{MARK}\n"


def is_ours(text: str | None) -> bool:
    return MARK in (text or "")
