"""The summary DAG, and the models that may write it."""

from backend.config import environment as env

SUMMARY_PROVIDERS = (
    *("auto", "extractive", "anthropic", "openai"),
    *("claude-process", "codex-process", "copilot-process", "disabled"),
)

LCM_CONTEXT_THRESHOLD = env.number(
    "LCM_CONTEXT_THRESHOLD", 0.75, "The share of the context window that starts folding.", most=1
)
LCM_FRESH_TAIL_COUNT = env.number(
    "LCM_FRESH_TAIL_COUNT", 8, "How many of a session's newest messages stay raw.", most=10_000
)
LCM_CONDENSED_TARGET_TOKENS = env.number(
    "LCM_CONDENSED_TARGET_TOKENS", 900, "The size of a condensed summary.", least=50, most=10_000
)
LCM_IDLE_SECONDS = env.number(
    "LCM_IDLE_SECONDS", 900, "How long a session is quiet before it is folded.", most=86_400
)
LCM_SUMMARY_PROVIDER = env.choice(
    "LCM_SUMMARY_PROVIDER", "auto", "What writes summaries.", among=SUMMARY_PROVIDERS
)
LCM_SUMMARY_MODEL = env.text("LCM_SUMMARY_MODEL", "", "Replaces the provider's default model.")
LCM_SUMMARY_AUTOMATIC = env.switch(
    "LCM_SUMMARY_AUTOMATIC", False, "Whether the server's model runs without being asked."
)
LCM_SUMMARY_MAX_OUTPUT_TOKENS = env.number(
    "LCM_SUMMARY_MAX_OUTPUT_TOKENS", 50_000, "What models may write for one session; 0 is no cap."
)
ANTHROPIC_API_KEY = env.text("ANTHROPIC_API_KEY", "", "For the anthropic summarizer.")
ANTHROPIC_BASE_URL = env.url(
    "ANTHROPIC_BASE_URL", "", "A gateway in place of Anthropic's API.", schemes=("https", "http")
)
OPENAI_API_KEY = env.text("OPENAI_API_KEY", "", "For the openai summarizer.")
OPENAI_BASE_URL = env.url(
    "OPENAI_BASE_URL", "", "Any server that speaks Chat Completions.", schemes=("https", "http")
)
