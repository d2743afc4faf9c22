"""Models that write summaries in place of the extractive ones."""
