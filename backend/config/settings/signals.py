"""When each signal fires."""

from backend.config import environment as env

SIGNALS_WINDOW_DAYS = env.number("SIGNALS_WINDOW_DAYS", 7, "The trailing window.", least=1, most=90)

_THRESHOLDS: list[tuple[str, float, float, str]] = [
    # The name, the default, the least value, and the meaning.
    ("restart_count", 3, 1, "Restart churn: restarts that read the same files."),
    ("restart_min_seconds", 10, 0, "A session that starts sooner than this is no restart."),
    ("restart_max_minutes", 30, 1, "Nor is one that starts later than this."),
    ("reread_sessions", 3, 2, "Reread files: sessions that read one file unchanged."),
    ("exploration_calls", 15, 1, "Exploration without landing: exploring calls."),
    ("exploration_calls_an_edit", 10, 1, "And exploring calls for each edit."),
    ("idle_minutes", 20, 5, "Idle gaps: the wait before the cache is rebuilt."),
    ("baseline_sessions", 5, 1, "Sessions that a baseline or a model's record needs."),
    ("bloat_ratio", 1.5, 1, "Session bloat: replies, against the person's usual."),
    ("burn_ratio", 2.0, 1, "Context burn: cached tokens a tool call, against the usual."),
    ("large_context_tokens", 50_000, 0, "Bloat and burn: a smaller context is not worth a word."),
    ("retry_count", 3, 2, "Retry loop: identical failures with no edit between."),
    ("recurring_sessions", 3, 2, "Recurring failure: sessions with one error."),
    ("oversized_tokens", 2000, 500, "Oversized output: tokens of one result."),
    ("oversized_count", 3, 1, "And such results of one command."),
    ("drift_sessions", 1, 1, "Compression drift: sessions that ran without it."),
    ("onboarding_sessions", 5, 1, "Onboarding cost: a newcomer's first sessions."),
    ("onboarding_ratio", 2.0, 1, "And their tokens, against others' on that project."),
    ("duplicate_similarity", 0.8, 0, "Duplicated work: the cosine of two sessions."),
    ("mismatch_price_ratio", 0.7, 0, "Model mismatch: the cheaper model's price, at most."),
    ("mismatch_tolerance", 1.2, 1, "And its tokens, turns and failures, at most."),
]
SIGNAL_THRESHOLDS = {
    name: env.number(f"SIGNALS_{name.upper()}", default, meaning, least=least)
    for name, default, least, meaning in _THRESHOLDS
}
