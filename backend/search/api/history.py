from datetime import datetime
from typing import Any, TypedDict

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.common.paging import PageQuery
from backend.common.rest import documented
from backend.search import briefs, changes, files, fixes
from backend.search.api import inputs, rows

# Each of these carries diffs, so a few are all that anyone should read at once.
EVIDENCE_MAX_ROWS = 20


class FilesQuery(inputs.InProject, PageQuery):
    file_path = inputs.Typed(4096, required=True)
    limit = serializers.IntegerField(default=10, min_value=1, max_value=100)


class VisitRow(rows.FoundRow):
    last_touched_at: datetime
    files: list[files.FileUse]
    more_files: int


class Visits(TypedDict):
    sessions: list[VisitRow]
    notes: list[str]
    next_cursor: str | None


class FilesView(MemberView):
    @documented(returns=Visits, query=FilesQuery)
    def get(self, request: Request) -> Response:
        """The sessions that touched a file or folder: those that changed it first."""
        given = FilesQuery.check(request.query_params)
        touches = files.own_touches(self.viewer, given["file_path"], inputs.filters_of(given))
        visits, cursor = files.visits(touches, given["limit"], given["cursor"])
        found = [
            rows.row_of(visit.session, given["compact"])
            | {"last_touched_at": visit.last_at.replace(microsecond=0)}
            | {"files": visit.files, "more_files": visit.more_files}
            for visit in visits
        ]
        body = {"sessions": found, "notes": [] if found else [files.NOT_TOUCHED]}
        sessions = (visit.session for visit in visits)
        return rows.respond(body | {"next_cursor": cursor}, sessions, given["compact"])


class BriefQuery(inputs.InProject):
    path = inputs.Typed(4096, required=True)
    snippet = inputs.Typed(20_000)
    limit = serializers.IntegerField(default=5, min_value=1, max_value=EVIDENCE_MAX_ROWS)


class ChapterRow(rows.FoundRow, changes.Why):
    files: list[files.FileUse]
    changes: list[changes.Change]
    snippet_lines_written: int | None


class Brief(TypedDict):
    sessions: list[ChapterRow]
    notes: list[str]


class BriefView(inputs.QuestionView):
    @documented(returns=Brief, query=BriefQuery)
    def get(self, request: Request) -> Response:
        """Who changed a file, when and why; with a snippet, the edits that wrote its lines."""
        given = self.given(request, BriefQuery)
        brief = briefs.file_brief(
            self.viewer,
            given["path"],
            inputs.filters_of(given),
            snippet=given["snippet"],
            limit=given["limit"],
        )
        found: list[dict[str, Any]] = [
            rows.row_of(chapter.session, given["compact"])
            | {**chapter.why, "files": chapter.files, "changes": chapter.changes}
            | {"snippet_lines_written": chapter.lines_written}
            for chapter in brief.chapters
        ]
        sessions = (chapter.session for chapter in brief.chapters)
        return rows.respond({"sessions": found, "notes": brief.notes}, sessions, given["compact"])

    @documented(returns=Brief, body=BriefQuery)
    def post(self, request: Request) -> Response:
        """The same as GET, for a long snippet."""
        return self.get(request)


class FixesQuery(inputs.InProject):
    error = inputs.Typed(inputs.PASTED_MAX_CHARS, required=True)
    limit = serializers.IntegerField(default=3, min_value=1, max_value=EVIDENCE_MAX_ROWS)


class FixRow(rows.FoundRow, fixes.Remedy):
    pass


class Fixes(TypedDict):
    fixes: list[FixRow]
    notes: list[str]


class FixesView(inputs.QuestionView):
    @documented(returns=Fixes, query=FixesQuery)
    def get(self, request: Request) -> Response:
        """Where a command failed with this error, and what was done before it passed."""
        given = self.given(request, FixesQuery)
        filters = inputs.filters_of(given)
        result = fixes.find_fix(self.viewer, given["error"], filters, limit=given["limit"])
        found = [
            {**rows.row_of(fix.session, given["compact"]), **fix.remedy} for fix in result.fixes
        ]
        sessions = (fix.session for fix in result.fixes)
        return rows.respond({"fixes": found, "notes": result.notes}, sessions, given["compact"])

    @documented(returns=Fixes, body=FixesQuery)
    def post(self, request: Request) -> Response:
        """The same as GET, for a long error."""
        return self.get(request)
