"""`make demo`, and then every MCP tool on its sample team, through real processes."""

import json
import re
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from backend.standalone.home import Home
from tests.support.server import PATIENCE_SECONDS, Server


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("demo"), port=0)
    command = [sys.executable, "-m", "backend.standalone.demo", "--port", "0"]
    environment = server.env | {"DATABASE_URL": "postgresql://127.0.0.1:1/not-for-samples"}
    server.home = Home(server.home.path / "demo")
    server.env["BACKSCROLL_SERVER_HOME"] = str(server.home.path)
    try:
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=PATIENCE_SECONDS
        )
        assert done.returncode == 0, done.stdout + done.stderr
        server.printed, server.url = done.stdout, re.search(r"(http\S+)/sign-in/", done.stdout)[1]
        yield server
    finally:
        server.down()


def test_it_shows_a_search_and_a_verified_transfer(demo):
    first_found = demo.printed.split("search_sessions(")[1].splitlines()[1]
    assert "billed twice" in first_found and "complete: true" in demo.printed


def test_every_tool_answers_from_the_sample_team(demo, tmp_path):
    environment = {
        "HOME": str(tmp_path),
        "BACKSCROLL_URL": demo.url,
        "BACKSCROLL_API_KEY": demo.adduser("dev@sample.example", "Tidewater Bikes (sample data)"),
    }
    program = str(Path(sys.executable).with_name("backscroll-mcp"))
    folder = demo.home.path / "laptops/dev/src/orders-api"
    called = set()

    async def tour():
        async with Client(
            StdioServerParameters(command=program, env=environment, cwd=folder)
        ) as client:

            async def call(name, **arguments):
                result = await client.call_tool(name, arguments)
                assert not result.is_error, result.content[0].text
                called.add(name)
                return json.loads(result.content[0].text)

            async def text(name, **arguments):
                return json.dumps(await call(name, **arguments))

            found = await call("search_sessions", query="webhook retries")
            one = {"session_id": found["sessions"][0]["session_id"]}
            assert (await call("get_session", **one))["usage"]["output_tokens"] > 0
            assert len((await call("list_projects"))["projects"]) == 2
            assert (await call("search_by_filename", file_path="webhooks.py"))["sessions"]
            assert "receipt total" in await text("file_brief", path="orders/pricing.py")
            error = "UndefinedColumn: column orders.pickup_station_id does not exist"
            assert "alembic upgrade head" in await text("find_fix", error=error)
            assert "unique constraint" in await text("summarize_session", **one)
            assert "Refund both" in await text("handoff", **one)
            assert (await call("transfer_session", **one))["complete"]

            said = (await call("lcm_grep", query="two deliveries can arrive"))["messages"][0]
            summary = said["summary_ids"][0]
            assert (await call("lcm_describe", id=summary))["kind"] == "leaf"
            assert "don't check first" in await text(
                "lcm_expand", id=summary, include_messages=True
            )
            assert (await call("lcm_store", text="Receipts round tax half up."))["id"]
            assert "alembic" in json.dumps(
                (await call("lcm_search", query="missing column"))["promoted"]
            )
            assert (await call("lcm_stats"))["sessions"] > 10
            assert (await call("lcm_doctor"))["checks"]

            patterns = {signal["pattern"] for signal in (await call("signals"))["signals"]}
            assert {"recurring_failure", "oversized_output"} <= patterns
            assert (await call("replay_eligibility"))["eligible"]
            assert (await call("replay_session", **one))["verdict"] in ("helps", "running")
            assert (await call("replay_corpus"))["verdict"] in ("helps", "running")
            await call("replay_compare")
            return {tool.name for tool in (await client.list_tools()).tools}

    assert anyio.run(tour) == called and len(called) == 21
