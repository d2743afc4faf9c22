"""Summaries that need no model. Pure: entries give notes, notes a story, and a story Markdown."""
