"""Transcripts with HTML, script and remote content in every field that a page might show."""

from backend.transcripts.writers import ClaudeTranscript, CodexTranscript

# Short enough to fit every column, and without a slash, so that it also stands in a path.
HOSTILE = "'\"><img src=x onerror=pwn()><pwn>{{7*7}}"
MARKDOWN = (
    f"{HOSTILE}</textarea></title></pre><script>pwn()</script>\n\n"
    '<a hx-get="/pwn" hx-trigger="load">a</a> [b](javascript:pwn())\n\n'
    "![c](http://127.0.0.1:9/pwn)\n\n"
    f"| d | e |\n|:-:|--:|\n| {HOSTILE} | f |\n\n"
    f"```{HOSTILE}\n{HOSTILE}\n```\n```html\n{HOSTILE}\n```"
)


def hostile_transcripts():
    """A session of each of two clients, and a sub-agent of each."""
    for writer in (ClaudeTranscript, CodexTranscript):
        transcript = writer(cwd=f"/src/{HOSTILE}", branch=HOSTILE, model=HOSTILE)
        transcript.user(MARKDOWN).thinking(MARKDOWN).assistant(f"We decided on {MARKDOWN}")
        transcript.shell(f"pytest {HOSTILE}", f"ValueError: {MARKDOWN}", exit_code=1)
        transcript.read(f"{HOSTILE}.html", MARKDOWN).write(f"{HOSTILE}.js", MARKDOWN)
        transcript.edit(f"{HOSTILE}.html", HOSTILE, f"@@ {HOSTILE}")
        transcript.shell(f"pytest {HOSTILE}", HOSTILE).tool(HOSTILE, {HOSTILE: MARKDOWN}, MARKDOWN)
        child = transcript.subagent(MARKDOWN).assistant(MARKDOWN)
        transcript.compact(MARKDOWN).user(f"<system-reminder>{MARKDOWN}</system-reminder>")
        transcript.rows.append({"type": HOSTILE, HOSTILE: MARKDOWN})
        for _ in range(3):
            transcript.user(f"{HOSTILE} \x00\ud800\u202e").assistant(HOSTILE)
        yield from (transcript, child)
