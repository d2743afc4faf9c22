"""Memory: review, edit, pin, share and archive lessons."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, F, Max, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from backend.accounts.models import Member
from backend.archive.models import Project
from backend.archive.projects import visible_projects
from backend.archive.visibility import SCOPES
from backend.common.paging import page_of
from backend.dashboard import charts
from backend.dashboard.forms import checked
from backend.dashboard.shell import in_any_organization, page, problems_on
from backend.memory.models.memories import NOTE, Memory, Vote
from backend.memory.promoted import changes, reading
from backend.memory.promoted.rows import rows_of

MEMORIES_A_PAGE = 25
PROJECTS_IN_TABLE = 5
AUDIENCES = dict(zip(SCOPES, ("Private", "My teams", "The organization"), strict=True))
VIEWS = {
    "": "All in use",
    "mine": "Mine",
    "pinned": "Pinned",
    "archived": "Archived",
    "superseded": "Superseded",
}


def _projects(viewer: Member) -> dict[str, Project]:
    taught = Project.objects.filter(id__in=Memory.objects.visible_to(viewer).values("project"))
    return {each.name: each for each in (taught | visible_projects(viewer)).order_by("name")}


class MemoryFilters(forms.Form):
    q = forms.CharField(label="Words", required=False, max_length=1000)
    project = forms.ChoiceField(required=False)
    show = forms.ChoiceField(required=False, choices=list(VIEWS.items()))


class MemoryForm(forms.Form):
    text = forms.CharField(
        label="Lesson",
        max_length=changes.TEXT_MAX_CHARS,
        widget=forms.Textarea({"rows": 5}),
        help_text="One or two sentences that make sense alone. Name the files that it is about.",
    )
    tags = forms.CharField(required=False, max_length=2000, help_text="Separated by commas.")
    scope = forms.ChoiceField(label="Shared with", choices=list(AUDIENCES.items()))

    def clean_tags(self) -> list[str]:
        return changes.clean_tags(self.cleaned_data["tags"].split(","))


class Action(forms.Form):
    vote = forms.IntegerField(required=False, min_value=-1, max_value=1)
    pinned = forms.NullBooleanField()
    archived = forms.NullBooleanField()
    erase = forms.NullBooleanField()
    back = forms.CharField(required=False)


def _cards(viewer: Member, memories: Sequence[Memory]) -> list[dict[str, Any]]:
    votes = Vote.objects.filter(member=viewer, memory__in=memories)
    mine = dict(votes.values_list("memory", "value"))
    return [
        {
            **row,
            "memory": memory,
            "my_vote": mine.get(memory.id),
            "may_change": changes.may_change(viewer, memory),
        }
        for memory, row in zip(memories, rows_of(viewer, memories), strict=True)
    ]


def _by_project(memories: QuerySet[Memory]) -> list[Any]:
    rows = memories.values(name=F("project__name")).annotate(
        count=Count("id", distinct=True),
        pinned=Count("id", distinct=True, filter=Q(is_pinned=True)),
        newest=Max("at"),
    )
    return list(rows.order_by("-count", "name")[:PROJECTS_IN_TABLE])


@page
def memories_page(request: HttpRequest, viewer: Member) -> HttpResponse:
    projects, filters = _projects(viewer), MemoryFilters(request.GET)
    choices = [("", "All projects"), *((name, name) for name in projects)]
    filters.fields["project"] = forms.ChoiceField(required=False, choices=choices)
    chosen = checked(filters)
    in_use, visible = Memory.objects.in_use_by(viewer), Memory.objects.visible_to(viewer)
    memories = {
        "": in_use,
        "mine": in_use.filter(author=viewer),
        "pinned": in_use.filter(is_pinned=True),
        "archived": visible.filter(is_archived=True),
        "superseded": visible.filter(superseded_by__isnull=False),
    }[chosen["show"]].select_related(*reading.RELATIONS)
    if chosen["project"]:
        memories = memories.about([projects[chosen["project"]]])
    if chosen["q"]:
        found, cursor = reading.search(memories, chosen["q"], limit=2 * MEMORIES_A_PAGE), None
    else:
        after = request.GET.get("cursor", "")
        listed = page_of(memories, "-is_pinned", "-at", "id", cursor=after, limit=MEMORIES_A_PAGE)
        found, cursor = listed.rows, listed.next_cursor
    kinds = memories.values_list("kind").annotate(count=Count("id", distinct=True))
    counts = [(kind.capitalize(), count) for kind, count in kinds.order_by("-count", "kind")]
    context = {
        "filters": filters,
        "chart": charts.ranking(counts, colour=""),
        "by_project": _by_project(memories),
        "is_narrowed": any(chosen.values()),
        "cards": _cards(viewer, found),
        "cursor": cursor,
    }
    return render(request, "dashboard/memory/list.html", context)


@page
def new_memory(request: HttpRequest, viewer: Member) -> HttpResponse:
    projects, form = _projects(viewer), MemoryForm(request.POST or None)
    choices = [("", "Every project"), *((name, name) for name in projects)]
    form.fields["project"] = forms.ChoiceField(label="Applies in", required=False, choices=choices)
    if form.is_valid():
        with problems_on(form):
            project = projects.get(form.cleaned_data.pop("project"))
            _, merged = changes.store(actor=viewer, project=project, **form.cleaned_data)
            messages.success(request, "That was already known." if merged else "It is stored.")
            return redirect("memories")
    return render(request, "dashboard/memory/one.html", {"form": form})


@page
def memory_page(request: HttpRequest, viewer: Member, memory_id: str) -> HttpResponse:
    viewer, memory = in_any_organization(request, lambda one: changes.access_memory(one, memory_id))
    initial = {"text": memory.body.text, "tags": ", ".join(memory.tags), "scope": memory.scope}
    form = MemoryForm(request.POST or None, initial=initial)
    if memory.author_id != viewer.id:
        del form.fields["scope"]
    elif memory.session_id:
        form.fields["scope"].help_text = "Whoever can read its session sees it too."
    if form.is_valid():
        with problems_on(form):
            edits = {name: form.cleaned_data[name] for name in form.changed_data}
            changes.change(memory.id, actor=viewer, **edits)
            messages.success(request, "The memory is saved.")
            return redirect("memories")
    (card,) = _cards(viewer, [memory])
    context = {"card": card, "form": card["may_change"] and form, "is_note": memory.kind == NOTE}
    return render(request, "dashboard/memory/one.html", context)


@require_POST
@page
def act(request: HttpRequest, viewer: Member, memory_id: str) -> HttpResponse:
    asked = checked(Action(request.POST))
    if asked["erase"]:
        changes.erase(memory_id, actor=viewer)
        messages.success(request, "The memory is erased.")
    elif asked["vote"] is not None:
        changes.vote(memory_id, asked["vote"], actor=viewer)
    else:
        changes.change(memory_id, actor=viewer, pinned=asked["pinned"], archived=asked["archived"])
    back = asked["back"]
    is_ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, None)
    return redirect(f"{back}#{memory_id}" if is_ours else "memories")


urlpatterns = [
    path("memory", memories_page, name="memories"),
    path("memory/new", new_memory, name="new_memory"),
    path("memory/<str:memory_id>", memory_page, name="memory"),
    path("memory/<str:memory_id>/action", act, name="memory_action"),
]
