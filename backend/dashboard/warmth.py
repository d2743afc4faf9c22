"""Does at start what would otherwise slow a process's first pages."""

import threading
from contextlib import suppress
from pathlib import Path

from django.template.loader import get_template
from django.urls import reverse
from django.utils import timezone

from backend.dashboard.conversation.markdown import render_markdown
from backend.insights.usage.prices import list_rates
from backend.search.embedding import providers

# Each of the rest costs its first reader a few hundredths of a second.
COMMON_LANGUAGES = ("python", "javascript", "typescript", "bash", "json", "go", "rust", "yaml")


def warm_up() -> None:
    """Touches no store, so a process starts while they are down."""
    reverse("home")
    templates = Path(__file__).with_name("templates")
    for file in templates.glob("dashboard/**/*.html"):
        get_template(file.relative_to(templates).as_posix())
    render_markdown("".join(f"```{language}\nx\n```\n" for language in COMMON_LANGUAGES))
    list_rates("gpt-5", timezone.localdate(), 0)  # Loads the price list.
    threading.Thread(target=_load_embedding_model, daemon=True).start()


def _load_embedding_model() -> None:
    """It takes longer than a hint may wait."""
    with suppress(providers.NoModel):
        if isinstance(model := providers.embedder(), providers.LocalModel) and model.weights():
            model.embed(["ready"])
