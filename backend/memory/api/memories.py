from typing import Any, TypedDict

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.accounts.models import Member
from backend.archive.models import Project
from backend.archive.projects import identify, project_at, project_for, project_to_manage
from backend.archive.visibility import SCOPES
from backend.common.paging import PageQuery, page_of
from backend.common.rest import Input, documented
from backend.memory.api.injection import FromSession, session_of
from backend.memory.models.memories import Memory
from backend.memory.promoted import changes, reading
from backend.memory.promoted.rows import MemoryRow, rows_of


def _text(**options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=changes.TEXT_MAX_CHARS, **options)


def tags_field(**options: Any) -> serializers.ListField:
    tag = serializers.CharField(max_length=changes.TAG_MAX_CHARS, allow_blank=True)
    return serializers.ListField(child=tag, max_length=changes.TAGS_MAX, **options)


class ListQuery(PageQuery):
    project_name = serializers.CharField(default="", allow_blank=True, max_length=300)


class Listed(TypedDict):
    memories: list[MemoryRow]
    next_cursor: str | None


class NewMemory(FromSession):
    text = _text()
    tags = tags_field(default=list)
    scope = serializers.ChoiceField(SCOPES, default="mine")
    project_name = serializers.CharField(default="", allow_blank=True, max_length=300)


class Stored(MemoryRow):
    merged: bool  # Its audience already had this lesson, under this id.


def _project(author: Member, given: dict[str, Any]) -> Project | None:
    """A lesson from a folder that is no repository, and has no sessions, applies everywhere."""
    labels = given["labels"]
    if given["project_name"]:
        return project_to_manage(author, given["project_name"])
    if labels.keys() & {"remote", "repository_id"} and (identity := identify(labels)):
        return project_for(author.organization_id, identity)
    return project_at(author, labels)


class MemoryView(MemberView):
    def respond(self, memory: Memory, status: int = 200, **more: object) -> Response:
        return Response({**rows_of(self.viewer, [memory])[0], **more}, status=status)


class MemoriesView(MemoryView):
    @documented(returns=Listed, query=ListQuery, operation_id="memories_list")
    def get(self, request: Request) -> Response:
        """The memories in use, the newest first."""
        given = ListQuery.check(request.query_params)
        memories = reading.in_reach(self.viewer, project_name=given.pop("project_name"))
        page = page_of(memories.select_related(*reading.RELATIONS), "-at", "id", **given)
        rows = rows_of(self.viewer, page.rows)
        return Response(Listed(memories=rows, next_cursor=page.next_cursor))

    @documented(returns=Stored, body=NewMemory, status=201)
    def post(self, request: Request) -> Response:
        """Stores a lesson. It is private unless `scope` says otherwise."""
        given = NewMemory.check(request.data)
        memory, merged = changes.store(
            given["text"],
            actor=self.viewer,
            tags=given["tags"],
            scope=given["scope"],
            project=_project(self.viewer, given),
            stored_in=session_of(self.viewer, given),
            branch=str(given["labels"].get("branch", "")),
        )
        return self.respond(memory, 201, merged=merged)


class MemoryChange(Input):
    text = _text(required=False)
    tags = tags_field(required=False)
    scope = serializers.ChoiceField(SCOPES, required=False)
    pinned = serializers.BooleanField(required=False)
    archived = serializers.BooleanField(required=False)


class OneMemoryView(MemoryView):
    @documented(returns=MemoryRow)
    def get(self, request: Request, memory_id: str) -> Response:
        """One memory, even if it has been archived or superseded."""
        return self.respond(changes.access_memory(self.viewer, memory_id))

    @documented(returns=MemoryRow, body=MemoryChange)
    def patch(self, request: Request, memory_id: str) -> Response:
        """Edits, pins, shares or archives it."""
        given = MemoryChange.check(request.data)
        return self.respond(changes.change(memory_id, actor=self.viewer, **given))

    @documented(status=204)
    def delete(self, request: Request, memory_id: str) -> Response:
        """Erases one that was stored by hand."""
        changes.erase(memory_id, actor=self.viewer)
        return Response(status=204)


class Ballot(Input):
    vote = serializers.IntegerField(min_value=-1, max_value=1, help_text="0 takes a vote back.")


class VoteView(MemoryView):
    @documented(returns=MemoryRow, body=Ballot)
    def put(self, request: Request, memory_id: str) -> Response:
        """Sets the caller's one vote."""
        value = Ballot.check(request.data)["vote"]
        return self.respond(changes.vote(memory_id, value, actor=self.viewer))


class Correction(Input):
    text = _text()
    tags = tags_field(required=False)


class CorrectionView(MemoryView):
    @documented(returns=MemoryRow, body=Correction, status=201)
    def post(self, request: Request, memory_id: str) -> Response:
        """Supersedes it with a new memory, for the same audience."""
        given = Correction.check(request.data)
        return self.respond(changes.supersede(memory_id, actor=self.viewer, **given), 201)
