"""The audit log."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import path

from backend.accounts.audit_log import audit_events, export_csv
from backend.accounts.models import Member
from backend.common.errors import Problem
from backend.common.paging import page_of
from backend.dashboard.navigation import Tab
from backend.dashboard.shell import admin_page


class FilterForm(forms.Form):
    event = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "session.read"}))
    actor = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "Email"}))
    subject_id = forms.CharField(required=False, widget=forms.HiddenInput)
    date_from = forms.DateField(
        label="From (UTC)", required=False, widget=forms.DateInput({"type": "date"})
    )
    date_to = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))

    def filters(self) -> dict[str, Any]:
        if not self.is_valid():
            raise Problem("Write dates as year, month and day, such as 2026-01-31.")
        return self.cleaned_data


@admin_page
def audit_log(request: HttpRequest, viewer: Member) -> HttpResponse:
    form = FilterForm(request.GET)
    events = audit_events(viewer, **form.filters())
    context = {"form": form, "events": page_of(events, "-id", cursor=request.GET.get("cursor", ""))}
    return render(request, "dashboard/settings/audit.html", context)


@admin_page
def audit_csv(request: HttpRequest, viewer: Member) -> HttpResponseBase:
    return export_csv(viewer, **FilterForm(request.GET).filters())


settings_tabs = [Tab("Audit log", "audit", 90, admin_only=True)]
urlpatterns = [
    path("settings/audit", audit_log, name="audit"),
    path("settings/audit.csv", audit_csv, name="audit_csv"),
]
