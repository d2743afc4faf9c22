"""Searches sessions. The dashboard, the command line and MCP all come through here."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from backend.accounts.models import Member
from backend.archive.models import Session
from backend.archive.rows import ROW_RELATIONS
from backend.common.paging import encode_cursor, page_of
from backend.common.text import one_line
from backend.search import keyword, ranking
from backend.search.embedding.nearness import Meaning
from backend.search.embedding.providers import NoModel
from backend.search.filters import Filters, offset_of
from backend.search.highlights import HIGHLIGHT_CHARS, excerpt
from backend.search.query import parse
from backend.search.results import Highlight, Hit, Results
from backend.search.scope import Scope

MAX_RESULTS = 200  # Over all pages of one query.
NOTHING_FOUND = "Nothing that you can see matches. Try other words, or fewer filters."

# (viewer, text, filters, limit) to rows. The memory app, which is above this one, sets it.
MemorySearch = Callable[[Member, str, Filters, int], list[dict[str, Any]]]
_memory_searches: list[MemorySearch] = []


def searches_memories(function: MemorySearch) -> MemorySearch:
    _memory_searches.append(function)
    return function


def search_sessions(
    viewer: Member,
    text: str,
    filters: Filters | None = None,
    *,
    limit: int = 5,
    cursor: str = "",
    typing: bool = False,
    highlight_chars: int = HIGHLIGHT_CHARS,
) -> Results:
    """With no text, the newest first. With `typing`, the last word may be unfinished."""
    filters = filters or Filters()
    if filters.record_type == "memory":
        found = [row for search in _memory_searches for row in search(viewer, text, filters, limit)]
        return Results(memories=found, notes=[] if found else [NOTHING_FOUND])
    if not text.strip():
        listed = filters.listed(viewer).select_related(*ROW_RELATIONS)
        page = page_of(listed, "-started_at", "id", cursor=cursor, limit=limit)
        return Results([Hit(session) for session in page.rows], next_cursor=page.next_cursor)
    scope = Scope.of(viewer.organization_id, filters.sessions(viewer))
    results = Results(encrypted=scope.encrypted)
    start, query = offset_of(cursor, MAX_RESULTS), parse(text, typing=typing)
    end = min(start + limit, MAX_RESULTS)
    if query.terms:
        with ThreadPoolExecutor(1) as beside:  # The model works while Postgres does.
            embedding = beside.submit(Meaning.of, query.text)
            matches = keyword.match(scope, query)
        results.notes += _notes_on(matches)
        try:
            meaning = embedding.result()
        except NoModel as reason:
            meaning = None
            results.notes.append(f"Keyword search only. {reason}")
        ranked = ranking.rank(scope, matches, meaning, end + 1, by_root=filters.by_root)
        results.hits = _hits(ranked[start:end], matches, highlight_chars)
        if len(ranked) > end and end < MAX_RESULTS:
            results.next_cursor = encode_cursor([end])
    if not results.hits:
        results.notes.insert(0, NOTHING_FOUND)
    if scope.encrypted:
        results.notes.append(
            f"{scope.encrypted} encrypted session{' was' if scope.encrypted == 1 else 's were'} "
            "not searched; they are found by project, file and date."
        )
    return results


def _notes_on(matches: keyword.Matches) -> list[str]:
    guesses = (term for term in matches.query.terms if term.is_guess)
    guessed = [term.spelling for term in guesses if not term.forms[0].startswith(term.spelling)]
    notes = [f"Not found, so near spellings were used: {', '.join(guessed)}."] if guessed else []
    if matches.query.phrases and matches.quoted is None:
        quoted = one_line('", "'.join(matches.query.phrases), 60)
        notes.append(f'No session holds "{quoted}" exactly, so the quotes were ignored.')
    return notes


def _hits(ranked: list[ranking.Candidate], matches: keyword.Matches, chars: int) -> list[Hit]:
    sessions = Session.objects.select_related(*ROW_RELATIONS).in_bulk([one.id for one in ranked])
    weights = matches.weights.of_terms.tolist()
    hits = []
    for one in ranked:
        # The row shows the title anyway, so a message is the better highlight.
        evidence = [pair for pair in one.evidence if pair[0].message_id] or one.evidence
        highlights: dict[str, Highlight] = {}
        for passage, text in evidence[:2]:
            shown = excerpt(text, matches.query, chars, weights)
            highlights.setdefault(shown.text, Highlight(shown, passage.message))
        if one.id in sessions:
            hits.append(Hit(sessions[one.id], list(highlights.values())))
    return hits
