"""Has a developer's own assistant write the summaries of their sessions."""
