"""What a tool call does, from its name and arguments. Clients share most of this vocabulary."""

import shlex
from typing import Any

from backend.transcripts import diffs, shell
from backend.transcripts.model import Action, FileTouch, Tool
from backend.transcripts.values import (
    Json,
    count,
    first_string,
    integer,
    mapping,
    mappings,
    sequence,
    string,
)

# In lower case, without underscores.
_NAMES = {
    Action.READ: "read readfile readfilev2 view readmanyfiles notebookread viewimage",
    Action.EDIT: "edit multiedit write create writefile createfile replace strreplace applypatch "
    "notebookedit editfile editfilev2 searchreplace replacestringinfile replacestring delete "
    "multireplacestringinfile multireplacestring inserteditintofile insertedit deletefile "
    "strreplaceeditor",
    Action.SHELL: "bash shell powershell execcommand shellcommand localshell writestdin "
    "runshellcommand runinterminal runterminalcmd runterminalcommand runterminalcommandv2 "
    "bashoutput readbash writebash getterminaloutput",
    Action.SEARCH: "grep glob ls rg listdir listdirectory grepsearch filesearch semanticsearch "
    "codebasesearch searchfilecontent findfiles findtextinfiles searchcodebase globfilesearch",
    Action.WEB: "webfetch websearch googlewebsearch fetchwebpage",
    Action.AGENT: "task agent spawnagent waitagent closeagent sendinput sendmessage runsubagent "
    "invokeagent delegatetoagent taskoutput readagent",
    Action.PLAN: "todowrite updateplan exitplanmode enterplanmode taskcreate taskupdate tasklist "
    "taskget writetodos managetodolist updatetodo createplan",
    Action.ASK: "askuserquestion askuser askquestion askquestions requestuserinput",
}
_ACTIONS = {name: action for action, names in _NAMES.items() for name in names.split()}
_PATH = (
    *("file_path", "filePath", "path", "absolute_path", "notebook_path"),
    *("target_file", "targetFile", "relativeWorkspacePath"),
)
_SUBJECT = ("pattern", "query", "url", "glob_pattern", "description", "skill", *_PATH, "dir_path")
_OLD = ("old_string", "old_str", "oldString")
_NEW = ("new_string", "new_str", "newString", "new_source", "code", "code_edit")


def describe(name: str, arguments: Any, cwd: str) -> tuple[Tool, list[FileTouch]]:
    """The tool, and the files that it touches if it succeeds."""
    plain = name.removeprefix("copilot_").replace("_", "").lower()
    action = _ACTIONS.get(plain, Action.MCP if plain.startswith("mcp") else Action.OTHER)
    fields = mapping(arguments)
    if action is Action.SHELL:
        command = command_line(fields.get("command") or fields.get("cmd") or arguments)
        folder = first_string(fields, "workdir", "cwd", "working_directory", "dir_path")
        files = shell.touches(command, diffs.resolve(folder, cwd) or cwd)
        return Tool(name, action, command), files
    if action not in (Action.READ, Action.EDIT):
        return Tool(name, action, first_string(fields, *_SUBJECT)), []
    path = diffs.resolve(first_string(fields, *_PATH), cwd)
    if plain == "applypatch":
        patch = string(arguments) or first_string(fields, "input", "patch", "command")
        files = diffs.from_patch(patch, cwd)
    elif action is Action.READ or fields.get("command") == "view":
        action, files = Action.READ, [_read(path, fields)]
    elif plain.startswith("delete"):
        files = [FileTouch(path, "delete")]
    else:
        edits = mappings(fields.get("edits") or fields.get("replacements")) or [fields]
        files = [_edit(diffs.resolve(first_string(e, *_PATH), cwd) or path, e) for e in edits]
    files = [touch for touch in files if touch.path]
    return Tool(name, action, files[0].path if files else ""), files


def command_line(command: Any) -> str:
    """A command as one string, without the `bash -lc` around it."""
    words = [string(word) for word in sequence(command)]
    if len(words) >= 3 and words[-2] in ("-c", "-lc", "-Command") and "sh" in words[0]:
        return words[-1]
    return shlex.join(words) or string(command)


def _read(path: str, fields: Json) -> FileTouch:
    if len(bounds := sequence(fields.get("view_range"))) != 2:
        bounds = [
            fields.get("offset") or fields.get("start_line") or fields.get("startLine"),
            fields.get("end_line") or fields.get("endLine"),
        ]
    start, end = count(bounds[0]) or None, count(bounds[1]) or None
    if limit := count(fields.get("limit")):
        end = integer((start or 1) + limit - 1)
    return FileTouch(path, "read", start or (1 if end else None), end)


def _edit(path: str, fields: Json) -> FileTouch:
    old, new = first_string(fields, *_OLD), first_string(fields, *_NEW)
    if not old and not new and not fields.keys().isdisjoint(("content", "contents", "file_text")):
        return diffs.created(path, first_string(fields, "content", "contents", "file_text"))
    return FileTouch(path, "edit", diff=diffs.replacement(old, new))
