"""The admin's policy on compression."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from backend.accounts.models import Compression, Member
from backend.dashboard.navigation import Tab
from backend.dashboard.shell import admin_page
from backend.insights.replay.policy import set_policy


class PolicyForm(forms.Form):
    policy = forms.ChoiceField(
        label="Compression on members' laptops",
        choices=Compression.choices,
        help_text="A laptop learns of a change with its next upload.",
    )


@admin_page
def compression_policy(request: HttpRequest, viewer: Member) -> HttpResponse:
    sent = request.POST if request.method == "POST" else None
    form = PolicyForm(sent, initial={"policy": viewer.organization.compression})
    if form.is_valid():
        set_policy(form.cleaned_data["policy"], actor=viewer)
        messages.success(request, "The compression policy is saved.")
        return redirect("compression_policy")
    return render(request, "dashboard/compression.html", {"form": form})


urlpatterns = [path("settings/compression", compression_policy, name="compression_policy")]
settings_tabs = [Tab("Compression", "compression_policy", 95, admin_only=True)]
