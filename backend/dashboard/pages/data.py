"""Settings for stored data: encryption, retention, export and erasure."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from backend.accounts.models import Member
from backend.archive import encryption, erasure, retention, work
from backend.archive.export import export_response
from backend.archive.models import Session
from backend.archive.projects import project_to_manage
from backend.archive.quota import stored_bytes
from backend.common.text import counted
from backend.dashboard.navigation import Tab
from backend.dashboard.shell import admin_page, page, problems_on


class ProjectForm(forms.Form):
    project_name = forms.CharField(label="Project", max_length=300, help_text="Such as acme/shop.")


@admin_page
def encryption_settings(request: HttpRequest, viewer: Member) -> HttpResponse:
    form = ProjectForm(request.POST if "project_name" in request.POST else None)
    if request.method == "POST" and (form.is_valid() or not form.is_bound):
        with problems_on(form):
            is_on = request.POST.get("encrypt") == "on"
            name = form.cleaned_data["project_name"] if form.is_bound else ""
            project = project_to_manage(viewer, name) if name else None
            encryption.require_encryption(project, is_on, actor=viewer)
            messages.success(request, f"Encryption is {'now' if is_on else 'no longer'} required.")
            return redirect(request.path)
    sessions = Session.objects.filter(organization=viewer.organization_id).roots()
    rewriting = work.owed().filter(stage=encryption.RESEAL.name, session__in=sessions)
    context = {
        "form": form,
        "encrypted": sessions.filter(key__isnull=False).count(),
        "rewriting": rewriting.count(),
        "projects": encryption.encrypted_projects(viewer.organization)[:200],
    }
    return render(request, "dashboard/settings/encryption.html", context)


@require_POST
@admin_page
def rotate_keys(request: HttpRequest, viewer: Member) -> HttpResponse:
    count = encryption.rotate_data_keys(actor=viewer)
    messages.success(request, f"Gave {counted(count, 'session')} a new key.")
    return redirect("encryption_settings")


class RetentionForm(forms.Form):
    days = forms.IntegerField(
        label="Days to keep a session after its last activity",
        help_text="Leave it empty to keep everything.",
        required=False,
        min_value=1,
        max_value=retention.RETENTION_MAX_DAYS,
    )


@admin_page
def retention_settings(request: HttpRequest, viewer: Member) -> HttpResponse:
    given = request.POST if request.method == "POST" else request.GET
    initial = {"days": viewer.organization.retention_days}
    form = RetentionForm(given if "days" in given else None, initial=initial)
    if form.is_valid() and request.method == "POST":
        retention.set_retention(form.cleaned_data["days"], actor=viewer)
        messages.success(request, "The retention period is saved.")
        return redirect(request.path)
    context = {
        "form": form,
        "preview": form.is_valid() and retention.preview(form.cleaned_data["days"], viewer=viewer),
        "stored_bytes": stored_bytes(viewer.organization_id),
        "quota_bytes": settings.STORAGE_QUOTA_BYTES,
    }
    return render(request, "dashboard/settings/retention.html", context)


class EraseForm(forms.Form):
    what = forms.ChoiceField()
    name = forms.CharField(
        label="Its name",
        max_length=320,
        help_text="The project's or organization's name, or the member's email address.",
    )

    def offer_to(self, viewer: Member) -> "EraseForm":
        choices = [("my_project", "My part of a project"), ("member", "All my data")]
        if viewer.is_admin:
            choices[1:] = [
                ("project", "A project, with everyone's sessions"),
                ("member", "All of a member's data"),
                ("organization", "This organization"),
            ]
        self.fields["what"] = forms.ChoiceField(label="Erase", choices=choices)
        return self


@page
def data_settings(request: HttpRequest, viewer: Member) -> HttpResponse:
    form = EraseForm(request.POST or None).offer_to(viewer)
    if form.is_valid():
        what, name = form.cleaned_data["what"], form.cleaned_data["name"]
        with problems_on(form):
            if what == "organization":
                erasure.erase_organization(name, actor=viewer)
                logout(request)
                return redirect("/")
            if what == "member":
                count = erasure.erase_member_data(name, actor=viewer)
            else:
                project = project_to_manage(viewer, name)
                count = erasure.erase_project(project, actor=viewer, everyones=what == "project")
            messages.success(request, f"Erased {counted(count, 'session')}.")
            return redirect(request.path)
    return render(request, "dashboard/settings/data.html", {"form": form})


@require_POST
@page
def export(request: HttpRequest, viewer: Member) -> HttpResponseBase:
    return export_response(viewer)


settings_tabs = [
    Tab("Your data", "data_settings", 25),
    Tab("Encryption", "encryption_settings", 70, admin_only=True),
    Tab("Retention", "retention_settings", 80, admin_only=True),
]
urlpatterns = [
    path("settings/data", data_settings, name="data_settings"),
    path("settings/data/export", export, name="export_data"),
    path("settings/encryption", encryption_settings, name="encryption_settings"),
    path("settings/encryption/rotate", rotate_keys, name="rotate_keys"),
    path("settings/retention", retention_settings, name="retention_settings"),
]
