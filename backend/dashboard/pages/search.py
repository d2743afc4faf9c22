"""Search: its page, and the palette that opens over any page."""

from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from backend.accounts.models import Member
from backend.archive.models import Session
from backend.dashboard.filters import Filters, start_of
from backend.dashboard.forms import checked
from backend.dashboard.shell import is_fragment, page, problems_on
from backend.search import filters as search
from backend.search.results import Highlight, Hit, Results
from backend.search.sessions import search_sessions

# Longer would not fit in an address.
QUERY_MAX_CHARS = 2000
PAGE_HITS, PALETTE_HITS = 15, 6
MARKED_WORDS = 6


class Words(forms.Form):
    q = forms.CharField(required=False, max_length=QUERY_MAX_CHARS)


class SearchFilters(Filters):
    file = forms.CharField(
        required=False, max_length=1000, widget=forms.TextInput({"placeholder": "Path or name"})
    )

    def for_search(self) -> search.Filters:
        chosen = self.cleaned_data
        return search.Filters(
            scope=chosen["scope"] or None,
            project_name=chosen["project"],
            file_path=chosen["file"],
            client=chosen["client"],
            date_from=chosen["date_from"] and start_of(chosen["date_from"]),
            date_to=chosen["date_to"] and start_of(chosen["date_to"] + timedelta(days=1)),
        )


@dataclass(frozen=True)
class Match:
    pieces: list[tuple[str, bool]]
    url: str


@dataclass(frozen=True)
class Row:
    session: Session
    url: str
    matches: list[Match]


def _match(session: Session, highlight: Highlight) -> Match:
    pieces = list(highlight.excerpt.pieces())
    if highlight.message is None:
        return Match(pieces, f"/sessions/{session.id}")
    words = list(dict.fromkeys(text for text, is_match in pieces if is_match))[:MARKED_WORDS]
    query = urlencode({"mark": words}, doseq=True)
    return Match(pieces, f"/messages/{highlight.message.public_id}?{query}".rstrip("?"))


def _row(hit: Hit) -> Row:
    matches = [_match(hit.session, highlight) for highlight in hit.highlights]
    return Row(hit.session, matches[0].url if matches else f"/sessions/{hit.session.id}", matches)


def _notes(results: Results) -> list[str]:
    """With no hits, the first note says so, as the empty state does."""
    return results.notes if results.hits else results.notes[1:]


@page
def search_page(request: HttpRequest, viewer: Member) -> HttpResponse:
    text, filters = checked(Words(request.GET))["q"], SearchFilters(viewer, request.GET)
    results, cursor = Results(), request.GET.get("cursor", "")
    if filters.is_valid():
        with problems_on(filters):
            chosen = filters.for_search()
            results = search_sessions(
                viewer, text, chosen, limit=PAGE_HITS, cursor=cursor, typing=True
            )
    context = {
        "text": text,
        "filters": filters,
        "rows": [_row(hit) for hit in results.hits],
        "notes": _notes(results),
        "next_cursor": results.next_cursor,
    }
    template = "results" if is_fragment(request) else "page"
    return render(request, f"dashboard/search/{template}.html", context)


@page
def palette(request: HttpRequest, viewer: Member) -> HttpResponse:
    text = checked(Words(request.GET))["q"]
    results = search_sessions(viewer, text, limit=PALETTE_HITS, typing=True, highlight_chars=110)
    context = {"text": text, "rows": [_row(hit) for hit in results.hits]}
    return render(request, "dashboard/search/options.html", context)


urlpatterns = [
    path("search", search_page, name="search"),
    path("search/palette", palette, name="palette"),
]
