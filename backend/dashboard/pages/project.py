"""One project, as far as the viewer can see it."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, Max, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from backend.accounts.models import Member
from backend.archive.access import note_read
from backend.archive.models import Project, Session
from backend.archive.projects import visible_projects
from backend.archive.rows import ROW_RELATIONS
from backend.common.errors import NotFound
from backend.common.paging import Page, encode_cursor, page_of
from backend.common.text import counted, one_line, storable
from backend.dashboard.activity import activity_calendar
from backend.dashboard.conversation.code import Highlighter
from backend.dashboard.forms import checked
from backend.dashboard.pages.sessions import newest
from backend.dashboard.shell import admin_page, page
from backend.memory.promoted.reading import project_memories
from backend.search import changes, failures, fixes
from backend.search.files import CHANGES
from backend.search.filters import offset_of
from backend.search.models import Touch
from backend.search.projects import merge_project

PEOPLE_A_PAGE, TOP_FILES, FILES_A_PAGE, ENTRIES_A_PAGE = 8, 6, 30, 10
TOP_MEMORIES = 4
CHANGED_LINES = 24
_OWNER_AND_PROJECT = [f"session__{name}" for name in ROW_RELATIONS]


class Merge(forms.Form):
    into = forms.CharField(max_length=300)


def _access(viewer: Member, project_id: UUID) -> tuple[Project, QuerySet[Session]]:
    merged = Project.objects.filter(id=project_id).values("merged_into")
    if project := visible_projects(viewer).filter(Q(id=project_id) | Q(id__in=merged)).first():
        return project, Session.objects.visible_to(viewer).filter(project=project)
    raise NotFound("No project that you can see has that id. Choose one under Projects.")


def _touches(sessions: QuerySet[Session]) -> QuerySet[Touch]:
    return Touch.objects.filter(session__in=sessions, message__copied=False)


def _busiest(sessions: QuerySet[Session], limit: int, cursor: str = "") -> dict[str, object]:
    start = offset_of(cursor)
    by_path = _touches(sessions).values("path")
    totals = by_path.annotate(
        edits=Count("id", filter=CHANGES),
        reads=Count("id", filter=~CHANGES),
        sessions=Count("session__root", distinct=True),
        last_at=Max("at"),
    )
    rows = list(totals.order_by("-edits", "-reads", "path")[start : start + limit + 1])
    more = encode_cursor([start + limit]) if rows[limit:] else None
    return {"files": rows[:limit], "more_files": more}


def _shown(touch: Touch, change: changes.Change) -> str:
    """A page has room for more of a change than a tool's result has."""
    lines = [storable(line[:300]) for line in changes.changed_lines(touch)]
    rest = [counted(len(lines) - CHANGED_LINES, "more line")] if lines[CHANGED_LINES:] else []
    return "\n".join(lines[:CHANGED_LINES] + rest) or change["diff"]


def _note_reads(viewer: Member, sessions: list[Session]) -> None:
    for session in set(sessions):
        note_read(viewer, session, "project")


@page
def overview(request: HttpRequest, viewer: Member, project_id: UUID) -> HttpResponse:
    project, sessions = _access(viewer, project_id)
    roots = sessions.filter(agent_id="")
    people = Member.objects.filter(sessions__in=roots).annotate(count=Count("sessions"))
    people, cursor = people.select_related("user"), request.GET.get("people", "")
    context = {
        "project": project,
        "sessions": newest(sessions, request.GET.get("cursor", ""), limit=15),
        "people": page_of(people, "-count", "id", cursor=cursor, limit=PEOPLE_A_PAGE),
        "memories": project_memories(viewer, project)[:TOP_MEMORIES],
        "calendar": activity_calendar(sessions),
        **_busiest(sessions, TOP_FILES),
    }
    return render(request, "dashboard/project/overview.html", context)


@page
def files(request: HttpRequest, viewer: Member, project_id: UUID) -> HttpResponse:
    project, sessions = _access(viewer, project_id)
    context = _busiest(sessions, FILES_A_PAGE, request.GET.get("cursor", ""))
    return render(request, "dashboard/project/files.html", {"project": project, **context})


@page
def file_history(request: HttpRequest, viewer: Member, project_id: UUID) -> HttpResponse:
    project, sessions = _access(viewer, project_id)
    name, cursor = request.GET.get("path", ""), request.GET.get("cursor", "")
    edits = _touches(sessions).filter(CHANGES, path=name)
    edits = edits.select_related("message", *_OWNER_AND_PROJECT)
    shown: Page[Touch] = page_of(edits, "-at", "-id", cursor=cursor, limit=ENTRIES_A_PAGE)
    highlighter, entries = Highlighter(), []
    for touch in shown.rows:
        change = None if touch.session.key_id else changes.describe(touch)
        entries.append((touch, change, change and highlighter.excerpt(_shown(touch, change), name)))
    _note_reads(viewer, [touch.session for touch, change, _ in entries if change])
    context = {"project": project, "path": name, "page": shown, "entries": entries}
    return render(request, "dashboard/project/file_history.html", context)


@page
def reason(request: HttpRequest, viewer: Member, project_id: UUID, number: int) -> HttpResponse:
    touch = _touches(_access(viewer, project_id)[1]).filter(id=number, session__key=None).first()
    if touch is None:
        raise NotFound("That change is no longer there. Reload the page.")
    _note_reads(viewer, [touch.session])
    why = changes.why(touch.session, touch.position)
    return render(request, "dashboard/project/reason.html", {"why": why})


@page
def known_fixes(request: HttpRequest, viewer: Member, project_id: UUID) -> HttpResponse:
    project, sessions = _access(viewer, project_id)
    runs = fixes.fixed_failures(sessions).select_related("message", *_OWNER_AND_PROJECT)
    shown = page_of(runs, "-at", "id", cursor=request.GET.get("cursor", ""), limit=ENTRIES_A_PAGE)
    errors = [failures.error_lines(run.message.entry.text)[:1] for run in shown.rows]
    _note_reads(viewer, [run.session for run in shown.rows])
    entries = [
        (run, one_line("".join(error), 300)) for run, error in zip(shown.rows, errors, strict=True)
    ]
    context = {"project": project, "page": shown, "entries": entries}
    return render(request, "dashboard/project/fixes.html", context)


@page
def remedy(request: HttpRequest, viewer: Member, project_id: UUID, number: int) -> HttpResponse:
    run = fixes.failures_in(_access(viewer, project_id)[1]).filter(id=number).first()
    if run is None:
        raise NotFound("That fix is no longer there. Reload the page.")
    _note_reads(viewer, [run.session])
    found, highlighter = fixes.remedy_of(run), Highlighter()
    edits = [(edit, highlighter.excerpt(edit["diff"], edit["path"])) for edit in found["edits"]]
    return render(request, "dashboard/project/remedy.html", {"remedy": found, "edits": edits})


@require_POST
@admin_page
def merge(request: HttpRequest, viewer: Member, project_id: UUID) -> HttpResponse:
    project, _ = _access(viewer, project_id)
    into = merge_project(project.name, checked(Merge(request.POST))["into"], actor=viewer)
    messages.success(request, f"{project.name} is now part of {into.name}.")
    return redirect("project", into.id)


urlpatterns = [
    path("projects/<uuid:project_id>", overview, name="project"),
    path("projects/<uuid:project_id>/files", files, name="project_files"),
    path("projects/<uuid:project_id>/files/history", file_history, name="file_history"),
    path("projects/<uuid:project_id>/changes/<int:number>", reason, name="change_reason"),
    path("projects/<uuid:project_id>/fixes", known_fixes, name="project_fixes"),
    path("projects/<uuid:project_id>/fixes/<int:number>", remedy, name="fix_remedy"),
    path("projects/<uuid:project_id>/merge", merge, name="merge_project"),
]
