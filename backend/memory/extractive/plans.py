"""Reads the to-do lists that assistants keep, each through a tool of its own."""

import re
from typing import Any

from backend.transcripts.values import first_string, mapping, mappings, string

TASKS_MAX = 100

_CHECKBOX = re.compile(r"^ *[-*] \[([ xX])\] +(.+)", re.MULTILINE)
_CLOSED = ("completed", "done", "cancelled", "deleted")
_CREATED = re.compile(r"Task #(\w+) created[^:]*: (.+)")


def whole_list(arguments: Any) -> list[tuple[str, bool]] | None:
    """Each task and whether it is closed, from a call that rewrites the list."""
    fields = mapping(arguments)
    tasks = next((fields[name] for name in ("todos", "todoList", "plan") if name in fields), None)
    if isinstance(tasks, list):
        return [
            (first_string(task, "content", "step", "title", "description"), _is_closed(task))
            for task in mappings(tasks)[:TASKS_MAX]
        ]
    boxes = _CHECKBOX.findall(string(fields.get("todos")))
    return [(text, mark != " ") for mark, text in boxes[:TASKS_MAX]] or None


def created_task(result: str) -> tuple[str, str] | None:
    """Its number and subject. Only the result tells the number."""
    found = _CREATED.match(result)
    return (found[1], found[2]) if found else None


def updated_task(arguments: Any) -> tuple[str, bool] | None:
    fields = mapping(arguments)
    is_update = "taskId" in fields and "status" in fields
    return (str(fields["taskId"])[:40], _is_closed(fields)) if is_update else None


def _is_closed(task: dict[str, Any]) -> bool:
    return task.get("status") in _CLOSED
