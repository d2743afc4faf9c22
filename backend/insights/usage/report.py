"""Usage as one viewer may know it: totals of more sessions than they can read, and no content."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Literal
from uuid import UUID

from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.utils import timezone

from backend.accounts.models import Member, Role
from backend.archive.models import Session
from backend.archive.projects import access_projects, visible_projects
from backend.common.errors import Problem
from backend.common.spreadsheet import csv_text
from backend.insights.usage.totals import Figures, Slice, Total, slices, total_of

Grouping = Literal["day", "project", "team", "member", "client", "model"]
GROUPINGS: tuple[Grouping, ...] = ("day", "project", "team", "member", "client", "model")
DEFAULT_DAYS, MAX_DAYS = 30, 3660
PRIVATE_PROJECTS, NO_PROJECT, NO_TEAM = "(private projects)", "(no project)", "(no team)"


class Row(Figures):
    name: str


def counted_for(viewer: Member, scope: str | None) -> QuerySet[Session]:
    """What the viewer can read; also everyone's for an admin, and their teams' for a lead."""
    counted = Q(id__in=Session.objects.visible_to(viewer, scope).values("id"))
    sessions = Session.objects.filter(organization=viewer.organization_id, is_erased=False)
    if viewer.role == Role.ADMIN and scope in (None, "org"):
        return sessions
    if viewer.role != Role.MEMBER and scope != "mine":
        counted |= Q(owner__in=Member.objects.filter(teams__members=viewer))
    return sessions.filter(counted)


class Report:
    def __init__(
        self,
        viewer: Member,
        *,
        date_from: date | None = None,
        date_to: date | None = None,
        days: int = DEFAULT_DAYS,
        scope: str | None = None,
        project_name: str = "",
    ) -> None:
        """Both dates are included, and are days of the active time zone."""
        self.viewer = viewer
        self.date_to = date_to or timezone.localdate()
        if not 2000 <= self.date_to.year <= 3000:
            raise Problem("date_to must lie between the years 2000 and 3000.")
        self.date_from = date_from or self.date_to - timedelta(days=days - 1)
        if not 0 <= (self.date_to - self.date_from).days < MAX_DAYS:
            raise Problem(f"date_from must be on or before date_to, within {MAX_DAYS:,} days.")
        sessions = counted_for(viewer, scope)
        if project_name:
            sessions = sessions.filter(root__project__in=access_projects(viewer, project_name))
        between = (_midnight(self.date_from), _midnight(self.date_to + timedelta(days=1)))
        self.slices = list(slices(viewer.organization_id, sessions, between))

    @property
    def days(self) -> list[date]:
        count = (self.date_to - self.date_from).days + 1
        return [self.date_from + timedelta(days=number) for number in range(count)]

    @cached_property
    def total(self) -> Figures:
        return total_of(self.slices)

    @property
    def unpriced_models(self) -> list[str]:
        return sorted({part.model or "unknown" for part in self.slices if part.cost is None})

    def rows(self, grouping: Grouping) -> list[Row]:
        """Days in order; all else by size. A member of two teams counts in both."""
        totals: dict[str, Total] = defaultdict(Total)
        names_of = self.namer(grouping)
        for part in self.slices:
            for name in names_of(part):
                totals[name].add(part)
        rows = [Row(name=name, **total.figures()) for name, total in sorted(totals.items())]
        return rows if grouping == "day" else sorted(rows, key=lambda row: -row["total_tokens"])

    def namer(self, grouping: Grouping) -> Callable[[Slice], list[str]]:
        members = Member.objects.filter(id__in={part.owner_id for part in self.slices})
        match grouping:
            case "day":
                return lambda part: [part.day.isoformat()]
            case "client":
                return lambda part: [part.client]
            case "model":
                return lambda part: [part.model or "unknown"]
            case "project":
                names: dict[UUID | None, str] = {None: NO_PROJECT}
                names.update(visible_projects(self.viewer).values_list("id", "name"))
                return lambda part: [names.get(part.project_id, PRIVATE_PROJECTS)]
            case "member":
                emails = dict(members.values_list("id", "user__email"))
                return lambda part: [emails[part.owner_id]]
            case "team":
                teams = defaultdict(list)
                for member_id, team in members.values_list("id", "teams__name"):
                    teams[member_id].append(team or NO_TEAM)
                return lambda part: teams[part.owner_id]


def _midnight(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time()))


def csv_response(report: Report, grouping: Grouping) -> HttpResponse:
    columns = list(Figures.__annotations__)
    rows = [
        [row["name"], *("unpriced" if cell is None else cell for cell in map(row.get, columns))]
        for row in report.rows(grouping)
    ]
    return HttpResponse(
        csv_text([[grouping, *columns], *rows]),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="usage-by-{grouping}.csv"'},
    )
