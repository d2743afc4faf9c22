"""File paths and unified diffs, from the several ways in which clients describe an edit."""

import difflib
import posixpath
import re
from urllib.parse import unquote

from backend.transcripts.model import FileTouch
from backend.transcripts.values import count, mappings, sequence, string

# difflib can be quadratic; past this, the old lines are shown removed and the new ones added.
MAX_COMPARED_LINES = 1000
_DRIVE = re.compile(r"/?([A-Za-z]):(?=/|$)")
_HUNK = re.compile(r"^@@ -\d+(?:,\d+)? \+(\d{1,9})(?:,(\d{1,9}))? @@", re.MULTILINE)
_PATCHED_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_MOVE = "*** Move to: "


def resolve(path: str, cwd: str = "") -> str:
    if not path:
        return ""
    if path.startswith(("file://", "vscode-remote://")):
        path = "/" + unquote(path.split("://", 1)[1]).partition("/")[2]
    path = path.replace("\\", "/")
    if drive := _DRIVE.match(path):
        path = f"{drive[1].upper()}:{path[drive.end() :]}"
    elif cwd and not path.startswith(("/", "~")):
        path = f"{cwd}/{path}"
    return posixpath.normpath(path)


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def replacement(old: str, new: str) -> str:
    """Hunks that turn `old` into `new`, with lines counted from the start of `old`."""
    before, after = lines_of(old), lines_of(new)
    if before and after and max(len(before), len(after)) <= MAX_COMPARED_LINES:
        lines = list(difflib.unified_diff(before, after, lineterm=""))[2:]
        return "".join(f"{line}\n" for line in lines)
    return _hunk([f"-{line}" for line in before] + [f"+{line}" for line in after])


def _hunk(lines: list[str]) -> str:
    if not lines:
        return ""
    old = sum(not line.startswith("+") for line in lines)
    new = sum(not line.startswith("-") for line in lines)
    return f"@@ -{min(old, 1)},{old} +{min(new, 1)},{new} @@\n" + "\n".join(lines) + "\n"


def created(path: str, content: str) -> FileTouch:
    return FileTouch(path, "create", diff=replacement("", content))


def edited(path: str, diff: str) -> FileTouch:
    """An edit whose hunks hold the file's true line numbers."""
    hunks = list(_HUNK.finditer(diff))
    if not hunks:
        return FileTouch(path, "edit", diff=diff)
    end = int(hunks[-1][1]) + max(int(hunks[-1][2] or 1) - 1, 0)
    return FileTouch(path, "edit", int(hunks[0][1]), end, diff[hunks[0].start() :])


def from_structured(hunks: object) -> str:
    return "".join(
        f"@@ -{count(hunk.get('oldStart'))},{count(hunk.get('oldLines'))} "
        f"+{count(hunk.get('newStart'))},{count(hunk.get('newLines'))} @@\n"
        + "".join(f"{string(line)}\n" for line in sequence(hunk.get("lines")))
        for hunk in mappings(hunks)
    )


def from_patch(patch: str, cwd: str) -> list[FileTouch]:
    """Reads the `*** Begin Patch` format, which has no line numbers."""
    touches = []
    parts = _PATCHED_FILE.split(patch.partition("\n*** End Patch")[0])
    for verb, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        path = resolve(name.strip(), cwd)
        hunks: list[list[str]] = [[]]
        for line in lines_of(body):
            if line.startswith(_MOVE):
                touches.append(FileTouch(path, "delete"))
                path = resolve(line.removeprefix(_MOVE).strip(), cwd)
            elif line.startswith("@@"):
                hunks.append([])
            elif not line.startswith("***"):
                hunks[-1].append(line or " ")
        diff = "".join(map(_hunk, hunks))
        if verb == "Delete":
            touches.append(FileTouch(path, "delete"))
        else:
            touches.append(FileTouch(path, "create" if verb == "Add" else "edit", diff=diff))
    return touches
