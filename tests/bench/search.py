"""Search through HTTP: hits beside the usual Postgres recipe, tokens, storage and latency.

Most of its time goes on embedding the corpus. The questions on even lines, counted from 0, were
used for tuning; the others were not.
"""

import argparse
import json
import statistics
import time
from collections import Counter, defaultdict
from pathlib import Path

from tests.bench._copies import multiply
from tests.bench._corpus import set_up_django, sql, sync, transcripts
from tests.support.server import running_server

FUSION_CONSTANT = 60
FUSED_PASSAGES = 100
OFF_TOPIC = (
    "sourdough starter hydration ratio",
    "who won the football world cup in 1998",
    "symptoms of vitamin D deficiency",
    "cheap flights from Lisbon to Tokyo",
    "how do I tune a violin",
    "mortgage interest tax deduction rules",
    "Kafka consumer group rebalancing storm",
    "Unity shader for water reflections",
    "Terraform state lock in DynamoDB",
    "iOS push notification certificate expired",
)


def ask(api, query):
    """As the MCP tool does."""
    started = time.perf_counter()
    response = api.post("search", json={"query": query, "compact": True}).raise_for_status()
    return response.json(), time.perf_counter() - started


def usual_recipe():
    """websearch_to_tsquery with ts_rank_cd, and cosine, fused by rank, on our own passages."""
    from backend.archive.models import Session
    from backend.search import texts
    from backend.search.embedding.nearness import Meaning
    from backend.search.models import Passage

    sql("CREATE TEMPORARY TABLE usual (session_id uuid, words tsvector)")
    sources = dict(Session.objects.values_list("id", "source_id"))
    for session in sources:
        passages = texts.read(Passage.objects.filter(session=session))
        sql(
            "INSERT INTO usual SELECT %s, to_tsvector('english', unnest(%s::text[]))",
            session,
            [text.encode(errors="replace").decode().replace("\0", " ") for _, text in passages],
        )

    def search(query):
        by_words = sql(
            "SELECT session_id FROM usual, websearch_to_tsquery('english', %s) query "
            "WHERE words @@ query ORDER BY ts_rank_cd(words, query) DESC LIMIT %s",
            *(query, FUSED_PASSAGES),
        )
        by_meaning = sql(
            "SELECT session_id FROM search_embedding ORDER BY vector <#> %s::halfvec LIMIT %s",
            *(Meaning.of(query).vector, FUSED_PASSAGES),
        )
        fused = Counter()
        for rows in (by_words, by_meaning):
            for rank, source in enumerate(dict.fromkeys(sources[row[0]] for row in rows), 1):
                fused[source] += 1 / (FUSION_CONSTANT + rank)
        return [source for source, _ in fused.most_common(5)]

    return search


def report_hits(questions, rankings):
    """A question that names a sub-agent is answered by its parent, as search lists that."""
    from backend.archive.models import Session

    parents = dict(Session.objects.values_list("agent_id", "source_id"))
    groups = defaultdict(list)
    for number, question in enumerate(questions):
        right = {parents.get(name, name) for name in question["sessions"]}
        hits = [bool(right & set(found[number][:k])) for found in rankings.values() for k in (1, 5)]
        for group in ("all", "held out" if number % 2 else "tuning", question["kind"]):
            groups[group].append(hits)
    print(f"{'hit@1, hit@5':16}" + "".join(f"{name:>16}" for name in rankings))
    for group, rows in groups.items():
        shares = "".join(f"{statistics.mean(column):8.3f}" for column in zip(*rows, strict=True))
        print(f"{group:12}{len(rows):4}{shares}")


def report_latency(label, seconds):
    cuts = statistics.quantiles(seconds, n=20)
    print(f"{label}: median {cuts[9] * 1000:.0f} ms, p95 {cuts[18] * 1000:.0f} ms")


def report_tokens(results):
    import bpe_openai

    from mcp_client.toolkit import HISTORY_NOTICE

    encoding = bpe_openai.get_encoding("o200k_base")
    shown = ({"notice": HISTORY_NOTICE, **result} for result in results)
    texts = (json.dumps(one, ensure_ascii=False, separators=(",", ":")) for one in shown)
    counts = [len(encoding.encode(text)) for text in texts]
    print(f"tokens a result (o200k_base): median {statistics.median(counts)}, most {max(counts)}")


def report_storage(folder):
    raw = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    ((postgres,),) = sql("SELECT pg_database_size(current_database())")
    ((objects,),) = sql("SELECT sum(stored_bytes)::bigint FROM archive_blob")
    print(
        f"storage: Postgres {postgres / 1e6:.0f} MB + S3 {objects / 1e6:.0f} MB "
        f"= {(postgres + objects) / raw:.2f} times the {raw / 1e6:.0f} MB of transcripts"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--questions", type=Path, help="by default, questions.jsonl in the corpus")
    parser.add_argument("--times", type=int, default=10, help="the larger size; 1 skips it")
    given = parser.parse_args()
    path = given.questions or given.corpus / "questions.jsonl"
    if not path.is_file():
        parser.error(f"there is no {path}; give --questions")
    questions = [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line]
    queries = [question["query"] for question in questions]
    with running_server() as server:
        server.manage("fetch_model")
        key = server.adduser("bench@example.test", "Bench")
        sync(server, key, transcripts(given.corpus), "all")
        set_up_django(server)
        report_storage(transcripts(given.corpus))
        api = server.api(key)
        answered = sum(bool(ask(api, query)[0]["sessions"]) for query in OFF_TOPIC)
        print(f"off-topic queries that got results: {answered} of {len(OFF_TOPIC)}")
        results, seconds = zip(*(ask(api, query) for query in queries), strict=True)
        report_latency("the corpus", seconds)
        report_tokens(results)
        ours = [[row["source_id"] for row in result["sessions"]] for result in results]
        usual = list(map(usual_recipe(), queries))
        report_hits(questions, {"Backscroll": ours, "usual recipe": usual})
        if given.times > 1:
            multiply(given.times)
            ask(api, OFF_TOPIC[0])  # Counts the common terms anew.
            report_latency(f"{given.times} times", [ask(api, query)[1] for query in queries])


if __name__ == "__main__":
    main()
