"""The reference pages, made from the code."""

import argparse

from tests.support.environment import ROOT

NOTE = "<!-- Made from the code by `make docs`. -->"
# Read where there is no Django to declare them.
OTHER_SETTINGS = {
    "Laptop": {
        "BACKSCROLL_URL": ("", "With `BACKSCROLL_API_KEY`, overrides the login."),
        "BACKSCROLL_API_KEY": ("", "The key to use with `BACKSCROLL_URL`."),
        "BACKSCROLL_HOME": ("~/.backscroll", "Logins, settings, the spool and transfers."),
        "BACKSCROLL_ENABLED": ("true", "`false`: every hook does nothing."),
        "BACKSCROLL_UPLOAD": (
            "",
            "`foreground`: a hook uploads before it returns, for containers.",
        ),
        "BACKSCROLL_INJECT": (
            "",
            "Which of `restore`, `instruction` and `hints` hooks add, or `none`. "
            "Overrides `backscroll inject`.",
        ),
        "BACKSCROLL_INJECT_WAIT_SECONDS": (
            "",
            "How long hooks wait for those, up to 50. Else 1.5 for restore and 0.3 for hints.",
        ),
        "SESSION_TRANSFER_MAX_BYTES": ("104857600", "The largest artifact to download."),
        "SESSION_TRANSFER_TTL_SECONDS": (
            "3600",
            "Older artifacts are deleted by the next transfer.",
        ),
    },
    "Embedded stack": {
        "BACKSCROLL_SERVER_HOME": ("~/.local/share/backscroll-server", "Its data and keys."),
        "BACKSCROLL_CONDA_CHANNEL": ("conda-forge", "Where its programs come from."),
    },
}


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ([" ".join(str(cell).split()).replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def code(value):
    return f"`{value}`" if value else ""


def settings():
    from backend.config.environment import DECLARED

    server = {name: (declared.default, declared.meaning) for name, declared in DECLARED.items()}
    yield "# Settings\n\nAll are environment variables. A wrong one stops the start, and is named."
    yield "`backscroll-server up` supplies those that are required."
    for title, group in (OTHER_SETTINGS | {"Server": dict(sorted(server.items()))}).items():
        rows = [
            (code(name), "required" if default is None else code(default), meaning)
            for name, (default, meaning) in group.items()
        ]
        yield f"## {title}\n\n{table(('Name', 'Default', 'Meaning'), rows)}"


def tools():
    from mcp_client.toolkit import all_tools

    def argument(name, schema, required):
        choices = schema.get("enum") or schema.get("items", {}).get("enum")
        default = f"={schema['default']}".lower() if "default" in schema else ""
        named = code(name + default) + (" (required)" if name in required else "")
        return f"{named}: {'/'.join(map(str, choices))}" if choices else named

    rows = []
    for name, tool in all_tools().items():
        schema = tool.input_schema()
        arguments = [
            argument(*item, schema.get("required", ())) for item in schema["properties"].items()
        ]
        rows.append((code(name), tool.description, ", ".join(arguments)))
    yield "# MCP tools\n\nAs an assistant reads them. [The guide](../tools.md) has example prompts."
    yield table(("Tool", "Description", "Arguments"), rows)


def _client_commands(command, path):
    if hasattr(command, "commands"):
        for name, inner in sorted(command.commands.items()):
            yield from _client_commands(inner, [*path, name])
    elif not command.hidden:
        words = [p.name.upper() for p in command.params if p.param_type_name == "argument"]
        options = [
            "/".join(map(code, [*p.opts[:1], *p.secondary_opts]))
            for p in command.params
            if p.param_type_name == "option" and not p.hidden
        ]
        yield code(" ".join([*path, *words])), command.help.split("\n\n")[0], " ".join(options)


def _server_commands():
    from django.core.management import get_commands, load_command_class

    from backend import manage

    (own,) = manage.parser()._subparsers._group_actions
    described = {
        choice.dest: (choice.help[0].upper() + choice.help[1:] + ".", own.choices[choice.dest])
        for choice in own._choices_actions
        if choice.dest in manage.OWN_COMMANDS
    }
    for name, app in sorted(get_commands().items()):
        if app.startswith("backend."):
            command, parser = load_command_class(app, name), argparse.ArgumentParser()
            command.add_arguments(parser)
            described[name] = (command.help, parser)
    for name, (purpose, parser) in described.items():
        actions = parser._actions[1:]
        words = [action.dest.upper() for action in actions if not action.option_strings]
        options = [code(action.option_strings[-1]) for action in actions if action.option_strings]
        yield code(" ".join([name, *words])), purpose, " ".join(options)


def commands():
    from typer.main import get_command

    from mcp_client.cli import build_app

    headings = ("Command", "Does", "Options")
    yield "# Commands\n\n`--help` explains each option."
    yield f"## `backscroll`\n\n{table(headings, _client_commands(get_command(build_app()), []))}"
    yield (
        "`backscroll-hooks-install` is `backscroll install`. Assistants run "
        "`backscroll-hook CLIENT EVENT` and `backscroll-mcp`."
    )
    yield f"## `backscroll-server`\n\n{table(headings, _server_commands())}"


def pages():
    return {
        ROOT / f"docs/reference/{page.__name__}.md": "\n\n".join([NOTE, *page()]) + "\n"
        for page in (settings, tools, commands)
    }
