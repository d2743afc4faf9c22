"""File text that is in the context without having been read: edits, and the new side of diffs."""

_NEW_TEXT_ARGUMENTS = ("content", "file_text", "new_string", "new_str", "input", "patch")


def written_text(arguments: object) -> str:
    """What an edit's arguments put in a file."""
    if isinstance(arguments, str):
        is_patch = arguments.startswith("*** Begin Patch")
        return "\n".join(new_side(arguments.split("\n"))) if is_patch else arguments
    if isinstance(arguments, list):
        return "\n".join(map(written_text, arguments))
    if isinstance(arguments, dict):
        names = (*_NEW_TEXT_ARGUMENTS, "edits")
        return "\n".join(written_text(arguments[name]) for name in names if name in arguments)
    return ""


def new_side(diff: list[str]) -> list[str]:
    """Headers stay, so that no run crosses from one hunk into the next."""
    return [line[1:] if line[:1] in " +" else line for line in diff if line[:1] != "-"]
