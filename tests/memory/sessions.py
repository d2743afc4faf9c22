"""Sessions for the tests of memory."""

from backend.transcripts.writers import ClaudeTranscript
from tests.support.cast import run_pipeline

END = ["SessionEnd"]


def upload(person, transcript, **options):
    """Runs only the stages that summaries need."""
    session = person.upload(transcript, run=False, **options)
    run_pipeline("parse", "fold", "rewrite")
    session.refresh_from_db()
    return session


def chatter(transcript, turns, words=30):
    for turn in range(len(transcript.rows), len(transcript.rows) + turns):
        transcript.user(f"Please look into ticket {turn} of the billing queue.")
        transcript.assistant(f"Ticket {turn} is understood. " + "More detail follows. " * words)
    return transcript


def rounding_work(writer=ClaudeTranscript):
    """A small piece of work that has something for every part of a summary."""
    transcript = writer(branch="fix/rounding")
    transcript.user("Invoice totals are a cent off for three-line orders. Find out why and fix it.")
    transcript.read("billing/total.py", "def total(lines):\n    return sum(lines)\n" * 60)
    transcript.shell(
        "cd /src/shop && pytest tests/test_total.py 2>&1 | tail -20",
        "E   AssertionError: 30.01 != 30.00\n=== 1 failed, 11 passed in 0.4s ===",
    )
    transcript.assistant(
        "I tried rounding each line first, but that did not help.\n\n"
        "| way | cents |\n|---|---|\n| float | 1 |\n\n```python\nround(x, 2)\n```\n\n"
        "We decided to use `Decimal` instead of floats because floats cannot hold cents exactly."
    )
    transcript.edit(
        "billing/total.py", "    return sum(lines)", "    return sum(map(Decimal, lines))"
    )
    transcript.shell("pytest", "=== 12 passed in 0.5s ===")
    transcript.shell("git commit -am 'Sum in Decimal'", "[fix/rounding 1a2b3c4] Sum in Decimal")
    tasks = [("Sum in Decimal", "completed"), ("Migrate the stored totals", "pending")]
    todos = [{"content": text, "status": status} for text, status in tasks]
    transcript.tool("TodoWrite", {"todos": todos}, "Todos have been modified")
    return transcript.assistant("Totals are exact now. We still need to fix the refund report.")
