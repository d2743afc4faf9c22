"""Real assistants and a real browser, on a throwaway laptop, with a scripted model.

    python -m tests.e2e.support.prepare
    python -m tests.e2e.support.isolated pytest tests/e2e

`tests.e2e.support.fixtures` is the pytest plugin. `assistant` runs a test once with each driver:

    def test_history_reaches_the_model(laptop, assistant):
        laptop.run("backscroll", "install")
        assistant.trust_hooks()
        turn = assistant.ask(
            "Fix add()",
            [
                assistant.read("calc.py"),
                assistant.edit("calc.py", "    return a - b", "    return a + b"),
                assistant.shell("python test_calc.py"),
                assistant.mcp("search_sessions", query="add"),
                "Fixed.",
            ],
        )
        assert "tests pass" in turn.tool_results[2]
        assistant.compact(turn.session_id)
        later = assistant.ask("Go on", resume=turn.session_id)
        assert "what a hook added" in later.text

For one assistant, write `ClaudeCode(laptop)`. Make drivers before installing: that creates the
folders by which an assistant is found.
"""
