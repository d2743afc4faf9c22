"""Compares the parsers with a simple, separate count of a corpus, and times them.

Usage: python -m tests.bench.counts --corpus DIR
"""

import argparse
import json
import sys
import time
from collections import Counter
from pathlib import Path

from backend.transcripts.model import Kind, Records
from backend.transcripts.parsing import parse

MACHINE_TEXT = (
    *("<command-", "<local-command", "<bash-", "<ide_", "<task-notification", "<system-reminder"),
    *("<teammate-message", "[Request interrupted", "Caveat: The messages", "# AGENTS.md"),
    *("<environment_context", "<subagent_notification", "<turn_aborted", "<user_instructions"),
)
TOOL_ENDS = ("exec_command_end", "patch_apply_end", "mcp_tool_call_end")
TOOL_ITEMS = ("CommandExecution", "FileChange", "McpToolCall")


def rows_of(lines):
    for line in lines:
        try:
            row = json.loads(line)
        except ValueError:
            continue
        if isinstance(row, dict):
            yield row


def is_typed(text):
    return bool(text) and not text.lstrip().startswith(MACHINE_TEXT)


def count_claude(rows):
    counts, usage = Counter(), {}
    for number, row in {row.get("uuid", n): row for n, row in enumerate(rows)}.items():
        attachment, message = row.get("attachment", {}), row.get("message")
        if attachment.get("type") == "queued_command":
            prompt = attachment["prompt"]
            counts["prompts"] += is_typed(prompt if isinstance(prompt, str) else "blocks")
        if row.get("type") not in ("user", "assistant") or not isinstance(message, dict):
            continue
        if message.get("model") == "<synthetic>" or row.get("isCompactSummary"):
            continue
        content = message.get("content", [])
        for block in [content] if isinstance(content, str) else content:
            block = {"type": "text", "text": block} if isinstance(block, str) else block
            counts["calls"] += block.get("type") == "tool_use"
            counts["results"] += block.get("type") == "tool_result"
            if row["type"] == "assistant":
                counts["replies"] += bool(block.get("text"))
            elif not row.get("isMeta"):
                counts["prompts"] += is_typed(block.get("text"))
        if message.get("usage"):
            usage[message.get("id", number)] = message["usage"]
    for tokens in usage.values():
        counts["output"] += tokens.get("output_tokens", 0)
        counts["input"] += sum(n or 0 for name, n in tokens.items() if name.endswith("put_tokens"))
    counts["input"] -= counts["output"]
    return counts


def count_codex(rows):
    counts, calls, totals, recorded = Counter(), set(), {}, {}
    for row in rows:
        item = row.get("payload", row)
        kind, inner = item.get("type") or "", item.get("item", {})
        if row.get("type") == "token_usage_record":
            recorded[item.get("response_id")] = item["usage"]
        elif kind == "token_count" and item.get("info"):
            totals.setdefault(str(item["info"]["total_token_usage"]), item["info"])
        elif kind in TOOL_ENDS or inner.get("type") in TOOL_ITEMS:
            nested = item.get("call_id", inner.get("id")) not in calls
            counts.update(calls=nested, results=nested)
        elif row.get("type") == "event_msg":
            continue
        elif kind.endswith("_call"):
            counts["calls"] += 1
            calls.add(item.get("call_id"))
        elif kind.endswith(("_output", "_result")):
            counts["results"] += 1
        elif item.get("role") in ("user", "assistant"):
            content = item.get("content", item.get("message"))
            texts = [content] if isinstance(content, str) else [c.get("text") for c in content]
            if item["role"] == "assistant":
                counts["replies"] += any(texts)
            else:
                counts["prompts"] += any(map(is_typed, texts))
        elif kind == "agent_message":
            counts["prompts"] += "Message Type: NEW_TASK" in str(item["content"])
    for tokens in recorded.values() or [info["last_token_usage"] for info in totals.values()]:
        counts.update(input=tokens["input_tokens"], output=tokens["output_tokens"])
    return counts


def count_parsed(parsed):
    names = {
        Kind.USER: "prompts",
        Kind.ASSISTANT: "replies",
        Kind.TOOL_CALL: "calls",
        Kind.TOOL_RESULT: "results",
    }
    counts = Counter(names[entry.kind] for entry in parsed.entries if entry.kind in names)
    for usage in parsed.usage:
        counts["input"] += usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
        counts["output"] += usage.output_tokens
    return counts


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--corpus", type=Path, required=True)
    corpus = arguments.parse_args().corpus
    for client, count in (("claude-code", count_claude), ("codex", count_codex)):
        paths = [p for p in sorted(corpus.glob(f"*/{client}*/**/*.jsonl")) if p.stem != "hooks"]
        total, size, seconds, baseline, agreeing = Counter(), 0, 0.0, 0.0, 0
        for path in paths:
            with path.open("rb") as file:
                lines = list(file)
            start = time.process_time()
            rows = list(rows_of(lines))
            middle = time.process_time()
            is_child = rows and "parent_thread_id" in str(rows[0].get("payload"))
            batch = Records("transcript", 1, 0, lines)
            parsed = parse(client, None, [batch], source_id="s", agent_id="a" if is_child else "")
            baseline += middle - start
            seconds += time.process_time() - middle
            size += path.stat().st_size
            expected, found = +count(rows), +count_parsed(parsed)
            total += found
            agreeing += expected == found
            if expected != found:
                differing = {
                    n: (expected[n], found[n]) for n in expected | found if expected[n] != found[n]
                }
                print(f"  {path.relative_to(corpus)}: (counted, parsed) {differing}")
        if not paths:
            sys.exit(f"{corpus} holds no {client} transcripts.")
        print(f"{client}: {agreeing} of {len(paths)} files agree; {dict(total)}")
        print(f"  {size / seconds / 1e6:.0f} MB a CPU-second, {seconds / baseline:.1f}x json.loads")


if __name__ == "__main__":
    main()
