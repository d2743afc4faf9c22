import json

import anyio
import pytest
from mcp import Client

from mcp_client.server import build_server


def through_mcp(action):
    async def run():
        async with Client(build_server()) as client:
            return await action(client)

    return anyio.run(run)


def test_the_definitions_are_small_and_say_what_only_reads():
    tools = through_mcp(lambda client: client.list_tools()).tools
    definitions = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
    assert len(json.dumps(definitions)) <= 14_000
    writers = {
        tool.name for tool in tools if not (tool.annotations and tool.annotations.read_only_hint)
    }
    assert writers <= {"lcm_store"}


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("transfer_session", {"session": "a"}, "Unknown argument 'session'"),
        ("transfer_session", {"session_id": None}, "missing required field `session_id`"),
        ("transfer_session", {"session_id": ["a"]}, "Expected `str`"),
        ("transfer_session", {"session_id": "abcd"}, "backscroll login"),
        ("transfer_everything", {}, "no tool"),
    ],
)
def test_a_wrong_call_says_what_to_change(name, arguments, cause):
    result = through_mcp(lambda client: client.call_tool(name, arguments))
    assert result.is_error and cause in result.content[0].text
