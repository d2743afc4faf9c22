"""Writes transcripts in the assistants' own formats, for the demo and for tests."""

from backend.transcripts.writers.claude_code import ClaudeTranscript
from backend.transcripts.writers.codex import CodexTranscript

__all__ = ["ClaudeTranscript", "CodexTranscript"]
