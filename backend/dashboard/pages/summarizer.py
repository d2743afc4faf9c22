"""Settings for what writes an organization's summaries."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.forms.models import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from backend.accounts.models import Member
from backend.dashboard.navigation import Tab
from backend.dashboard.shell import admin_page, problems_on
from backend.memory.summarizers.choosing import CAP_MAX_TOKENS, choose_summarizer
from backend.memory.summarizers.options import (
    PROCESS_PROVIDERS,
    choice_of,
    missing_setting,
    options_for,
)

SERVERS = "The server's setting"


class SummarizerForm(forms.Form):
    provider = forms.ChoiceField(
        choices=[("", SERVERS), *((name, name) for name in settings.SUMMARY_PROVIDERS)],
        required=False,
        help_text="extractive needs no model. A process provider uses each member's own assistant.",
    )
    model = forms.CharField(max_length=200, required=False, help_text="Empty for the default.")
    automatic = forms.NullBooleanField(
        label="The server's model runs",
        widget=forms.Select(
            choices=[("", SERVERS), (False, "Only on request"), (True, "For every session")]
        ),
    )
    max_output_tokens = forms.IntegerField(
        label="Output tokens a session",
        min_value=0,
        max_value=CAP_MAX_TOKENS,
        required=False,
        help_text="Models stop here. 0 is no cap; empty is the server's setting.",
    )


@admin_page
def summarizer_settings(request: HttpRequest, viewer: Member) -> HttpResponse:
    chosen = model_to_dict(choice_of(viewer.organization_id))
    form = SummarizerForm(request.POST if request.method == "POST" else None, initial=chosen)
    if form.is_valid():
        with problems_on(form):
            choose_summarizer(actor=viewer, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("summarizer_settings")
    options = options_for(viewer.organization_id)
    context = {
        "form": form,
        "options": options,
        "missing_setting": missing_setting(options.provider),
        "runs_on_laptops": options.provider in PROCESS_PROVIDERS,
    }
    return render(request, "dashboard/settings/summarizer.html", context)


settings_tabs = [Tab("Summaries", "summarizer_settings", 85, admin_only=True)]
urlpatterns = [path("settings/summaries", summarizer_settings, name="summarizer_settings")]
