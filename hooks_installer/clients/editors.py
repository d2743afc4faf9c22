"""The folders of VS Code and the editors made from it."""

import re
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

from hooks_installer.clients.base import folder_from
from hooks_installer.clients.sources import json_file, text_at


def user_folder(application: str) -> Path:
    if sys.platform == "win32":
        base = folder_from("APPDATA", "~/AppData/Roaming")
    elif sys.platform == "darwin":
        base = Path.home() / "Library/Application Support"
    else:
        base = folder_from("XDG_CONFIG_HOME", "~/.config")
    return base / application / "User"


def workspace_folder(storage: Path) -> str:
    """The project that a folder under workspaceStorage stands for."""
    workspace = json_file(storage / "workspace.json")
    if folder := text_at(workspace, "folder"):
        return path_of_uri(folder)
    if not (definition := path_of_uri(text_at(workspace, "workspace"))):
        return ""
    first_root = text_at(json_file(Path(definition)), "folders", 0, "path")
    return str((Path(definition).parent / first_root).resolve())


def path_of_uri(uri: str) -> str:
    try:
        return re.sub(r"^/(?=[A-Za-z]:)", "", unquote(urlsplit(uri).path))
    except ValueError:
        return ""
