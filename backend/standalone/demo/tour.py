"""What an assistant does through the real MCP server: store a lesson, search, and transfer."""

import json
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import anyio
from mcp import Client, StdioServerParameters

from backend.standalone.demo.loading import Laptop
from backend.standalone.demo.story import API

QUESTION = "why were riders charged twice?"
LESSON = "After pulling, run `alembic upgrade head`: a missing column means a stale local database."


def show(author: Laptop, visitor: Laptop) -> None:
    anyio.run(_show, author, visitor)


async def _show(author: Laptop, visitor: Laptop) -> None:
    async with _assistant_on(author) as call:
        await call("lcm_store", text=LESSON, tags=["database"], scope="org")
    async with _assistant_on(visitor) as call:
        print(f"\nThrough MCP, on a teammate's laptop:\n\n  search_sessions({QUESTION!r})")
        sessions = (await call("search_sessions", query=QUESTION, limit=3))["sessions"]
        for session in sessions:
            print(f"    {session['title']}\n      {session['owner']} in {session['project_name']}")
        print(f"\n  transfer_session({sessions[0]['session_id']!r})")
        transfer = await call("transfer_session", session_id=sessions[0]["session_id"])
        for field in ("complete", "byte_size", "sha256", "gaps", "artifact_path"):
            print(f"    {field}: {json.dumps(transfer[field])}")


@asynccontextmanager
async def _assistant_on(laptop: Laptop) -> AsyncIterator[Callable[..., Awaitable[Any]]]:
    server = StdioServerParameters(
        command=laptop.program("backscroll-mcp"), env=laptop.environment, cwd=laptop.folder(API)
    )
    async with Client(server) as client:

        async def call(tool: str, **arguments: object) -> Any:
            result = await client.call_tool(tool, arguments)
            text = "".join(part.text for part in result.content if part.type == "text")
            return sys.exit(f"{tool} failed: {text}") if result.is_error else json.loads(text)

        yield call
