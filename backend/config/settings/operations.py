"""Logs and metrics."""

from backend.config import environment as env
from backend.config import logs

METRICS_TOKEN = env.text("BACKSCROLL_METRICS_TOKEN", "", "Opens /metrics; empty keeps it shut.")
LOGGING = logs.configuration(
    error_text=env.switch(
        "BACKSCROLL_LOG_ERROR_TEXT", False, "Logs what errors say, which may quote transcripts."
    )
)
