"""Finds summaries and messages, and follows a summary back to its exact sources."""
