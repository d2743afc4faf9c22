"""The two ways to find messages and summaries: by words, and by pattern."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar
from uuid import UUID

from django.db.models import QuerySet

from backend.archive.models import Message, Session
from backend.memory.models import Summary
from backend.memory.recall import patterns
from backend.memory.recall.nodes import verbatim
from backend.transcripts.model import Entry, Kind
from backend.transcripts.recall import is_recall

Node = TypeVar("Node", Message, Summary)

# A pattern that matches more than this is ranked among its newest matches.
PATTERN_HITS_AT_MOST = 500


@dataclass(frozen=True)
class Hit(Generic[Node]):
    node: Node
    at: datetime | None
    snippet: str
    score: float


@dataclass
class Finder:
    organization_id: UUID
    sessions: QuerySet[Session]
    query: str
    since: datetime | None = None
    before: datetime | None = None
    is_partial: bool = False

    def _summaries(self) -> QuerySet[Summary]:
        """Those that overlap the dates."""
        bounds = {"ended_at__gte": self.since, "started_at__lt": self.before}
        dated = Summary.objects.filter(**{name: at for name, at in bounds.items() if at})
        return dated.defer("sealed_basis")


class WordFinder(Finder):
    """Imports the ranking late, as it brings in numpy."""

    def messages(self, limit: int, *, newest: bool) -> list[Hit[Message]]:
        from backend.search.messages import search_messages

        hits = search_messages(
            self.organization_id,
            self.sessions,
            self.query,
            limit=limit,
            since=self.since,
            before=self.before,
            newest=newest,
            highlight_chars=patterns.SNIPPET_CHARS,
        )
        return [
            Hit(h.message, h.message.at, h.excerpt.text, h.score)
            for h in hits
            if not _is_recall(h.message)
        ]

    def summaries(self, limit: int) -> list[Hit[Summary]]:
        from backend.search.documents import rank
        from backend.search.highlights import excerpt
        from backend.search.query import parse

        query = parse(self.query)
        rows = self._summaries().filter(session__in=self.sessions).order_by("-ended_at")
        hits = []
        for found in rank(rows, self.query, limit=limit):
            text = found.row.text
            if all(phrase.lower() in text.lower() for phrase in query.phrases):
                snippet = excerpt(text, query, patterns.SNIPPET_CHARS).text
                hits.append(Hit(found.row, found.row.ended_at, snippet, found.score))
        return hits


class PatternFinder(Finder):
    def messages(self) -> list[Hit[Message]]:
        scan = patterns.Scan(self.query)
        bounds = {"at__gte": self.since, "at__lt": self.before}
        wanted = Message.objects.filter(**{name: at for name, at in bounds.items() if at})
        messages = scan.messages(self.sessions, wanted.filter(recalled=False))
        return self._matching(
            scan, ((m, m.at, verbatim(m.entry)) for m in messages if not _is_recall(m))
        )

    def summaries(self) -> list[Hit[Summary]]:
        scan = patterns.Scan(self.query)
        summaries = scan.summaries(self.sessions, self._summaries())
        return self._matching(scan, ((s, s.ended_at, s.text) for s in summaries))

    def _matching(
        self, scan: patterns.Scan, texts: Iterable[tuple[Node, datetime | None, str]]
    ) -> list[Hit[Node]]:
        hits: list[Hit[Node]] = []
        try:
            for node, at, text in texts:
                if found := scan.find(text):
                    is_said = node.kind in (Kind.USER, Kind.ASSISTANT)
                    score = 1 + is_said + found.matches / (patterns.MATCHES_COUNTED + 1)
                    if isinstance(node, Message):  # Hundreds of whole results would fill memory.
                        node.entry, node.body = (
                            Entry("", node.entry.kind, tool=node.entry.tool),
                            b"",
                        )
                    hits.append(Hit(node, at, found.snippet, score))
                    if len(hits) == PATTERN_HITS_AT_MOST:
                        self.is_partial = True
                        break
        except patterns.OutOfTime:
            self.is_partial = True
        return hits


def _is_recall(message: Message) -> bool:
    """A search would otherwise find the call that asked for it."""
    entry = message.entry
    return entry.tool is not None and is_recall(entry.tool, entry.arguments)
