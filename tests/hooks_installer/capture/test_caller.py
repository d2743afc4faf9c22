from hooks_installer.capture import current_session
from hooks_installer.inline.call import HookCall
from hooks_installer.inline.presence import announce

SHOP = "/src/shop"


def fire(client, event, session, cwd=SHOP, **fields):
    announce(HookCall(client, event, {"session_id": session, "cwd": cwd} | fields))


def caller(environ=None, meta=None):
    key = current_session(SHOP, environ or {}, meta)
    return key and (key.client, key.source_id)


def test_codex_and_copilot_say_who_they_are():
    inherited = {"CLAUDE_CODE_SESSION_ID": "outer"}
    assert caller(inherited, {"sessionId": "root", "threadId": "agent"}) == ("codex", "root")
    assert caller({"COPILOT_AGENT_SESSION_ID": "c"}) == ("copilot-cli", "c")
    assert caller(inherited | {"COPILOT_AGENT_SESSION_ID": "c"}) is None
    assert caller() is None


def test_claude_code_is_followed_through_a_clear_with_another_session_in_the_folder():
    stale = {"CLAUDE_CODE_SESSION_ID": "before"}
    assert caller(stale) == ("claude-code", "before")
    fire("claude-code", "SessionEnd", "before", reason="clear")
    assert caller(stale) is None
    for session in ("after", "neighbour"):
        fire("claude-code", "UserPromptSubmit", session)
        fire("claude-code", "PreToolUse", session, tool_use_id=f"call-of-{session}")
    assert caller(stale, {"claudecode/toolUseId": "call-of-after"}) == ("claude-code", "after")
    assert caller(stale, {"claudecode/toolUseId": "unannounced"}) is None


def test_gemini_is_known_by_the_call_that_it_announced():
    for session in ("one", "two"):
        fire("gemini-cli", "BeforeAgent", session)
    assert caller() is None
    fire("gemini-cli", "BeforeTool", "two")
    assert caller() == ("gemini-cli", "two")
    fire("gemini-cli", "BeforeTool", "one")
    assert caller() is None
    fire("gemini-cli", "AfterTool", "two")
    assert caller() == ("gemini-cli", "one")


def test_an_editor_is_the_only_session_in_mid_turn_in_its_folder():
    fire("cursor", "beforeSubmitPrompt", "elsewhere", cwd="/src/blog")
    fire("claude-code", "UserPromptSubmit", "terminal")
    fire("cursor", "beforeSubmitPrompt", "chat")
    assert caller() == ("cursor", "chat")
    fire("cursor", "stop", "chat")
    assert caller() is None
