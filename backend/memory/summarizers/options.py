"""Which summarizer an organization has: the server's settings, under its own overrides."""

from dataclasses import dataclass
from uuid import UUID

from django.conf import settings

from backend.archive.models import Session
from backend.memory.models import SummarizerChoice

DEFAULT_MODELS = {"anthropic": "claude-haiku-4-5", "openai": "gpt-5.4-mini"}
PROCESS_PROVIDERS = ("claude-process", "codex-process", "copilot-process")
# With less than this left under the cap, a model could not finish a sentence.
LEAST_ALLOWANCE_TOKENS = 20


@dataclass(frozen=True)
class Options:
    provider: str  # Never "auto".
    model: str
    automatic: bool
    max_output_tokens: int  # For one session; 0 is no cap.

    @property
    def author(self) -> str:
        return f"{self.provider}:{self.model}" if self.model else self.provider

    @property
    def runs_on_server(self) -> bool:
        return self.provider in DEFAULT_MODELS and not missing_setting(self.provider)

    def runs_unasked(self, session: Session) -> bool:
        """An encrypted session goes to a model only when its owner asks."""
        return self.runs_on_server and self.automatic and session.key_id is None

    def allowance(self, wanted: int, spent: int) -> int:
        """How many of the wanted tokens the cap leaves."""
        left = self.max_output_tokens - spent if self.max_output_tokens else wanted
        return min(wanted, left) if left >= LEAST_ALLOWANCE_TOKENS else 0


def missing_setting(provider: str) -> str:
    """What the server lacks to use a provider, if anything."""
    if provider == "anthropic" and not settings.ANTHROPIC_API_KEY:
        return "ANTHROPIC_API_KEY"
    if provider == "openai" and not (settings.OPENAI_API_KEY or settings.OPENAI_BASE_URL):
        return "OPENAI_API_KEY or OPENAI_BASE_URL"
    return ""


def _resolved(provider: str) -> str:
    configured = (name for name in DEFAULT_MODELS if not missing_setting(name))
    return next(configured, "extractive") if provider == "auto" else provider


def choice_of(organization_id: UUID) -> SummarizerChoice:
    choices = SummarizerChoice.objects.filter(organization=organization_id)
    return next(iter(choices), SummarizerChoice(organization_id=organization_id))


def options_for(organization_id: UUID) -> Options:
    choice, servers = choice_of(organization_id), _resolved(settings.LCM_SUMMARY_PROVIDER)
    provider = _resolved(choice.provider or servers)
    model = choice.model or (settings.LCM_SUMMARY_MODEL if provider == servers else "")
    takes_a_model = provider in (*DEFAULT_MODELS, *PROCESS_PROVIDERS)
    cap = choice.max_output_tokens
    return Options(
        provider=provider,
        model=model or DEFAULT_MODELS.get(provider, "") if takes_a_model else "",
        automatic=settings.LCM_SUMMARY_AUTOMATIC if choice.automatic is None else choice.automatic,
        max_output_tokens=settings.LCM_SUMMARY_MAX_OUTPUT_TOKENS if cap is None else cap,
    )
