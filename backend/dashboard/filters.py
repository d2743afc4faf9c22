"""The filters that the session list and search share. They live in the URL."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import QueryDict
from django.utils import timezone

from backend.accounts.models import Member
from backend.archive.models import Session
from backend.archive.projects import access_projects, visible_projects
from backend.dashboard.formats import CLIENT_NAMES

PROJECT_CHOICES = 300


class DayField(forms.DateField):
    widget = forms.DateInput({"type": "date"})

    def validate(self, value: date | None) -> None:
        if value and not 1970 < value.year < 9999:
            raise forms.ValidationError("Give a date after 1970.")


def start_of(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time()))


class Filters(forms.Form):
    scope = forms.ChoiceField(
        label="Whose",
        required=False,
        choices=[("", "All that I can see"), ("mine", "Mine"), ("team", "My teams'")],
    )
    project = forms.CharField(required=False, max_length=300, widget=forms.Select)
    client = forms.ChoiceField(
        label="Assistant", required=False, choices=[("", "Any"), *CLIENT_NAMES.items()]
    )
    date_from = DayField(label="From", required=False)
    date_to = DayField(label="To", required=False)

    def __init__(self, viewer: Member, query: QueryDict) -> None:
        super().__init__(query)
        self.viewer = viewer
        self.fields["project"].widget.choices = forms.ChoiceField(choices=self._projects).choices

    def _projects(self) -> list[tuple[str, str]]:
        projects = visible_projects(self.viewer).order_by("name")[:PROJECT_CHOICES]
        names = {*projects.values_list("name", flat=True), self.data.get("project", "")} - {""}
        return [("", "Any"), *((name, name) for name in sorted(names))]

    @property
    def is_narrowing(self) -> bool:
        return any(self.data.get(name) for name in self.fields)

    def sessions(self) -> QuerySet[Session]:
        """Of a valid form."""
        chosen: dict[str, Any] = self.cleaned_data
        sessions = Session.objects.visible_to(self.viewer, chosen["scope"] or None)
        if chosen["project"]:
            sessions = sessions.filter(project__in=access_projects(self.viewer, chosen["project"]))
        if chosen["client"]:
            sessions = sessions.filter(client=chosen["client"])
        if chosen["date_from"]:
            sessions = sessions.filter(last_activity_at__gte=start_of(chosen["date_from"]))
        if chosen["date_to"]:
            sessions = sessions.filter(started_at__lt=start_of(chosen["date_to"] + timedelta(1)))
        return sessions
