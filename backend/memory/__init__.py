"""Summaries that lead back to their messages, handoffs, and lessons that outlive a session."""
