"""Findings about where tokens and time go, each with evidence and one thing to do."""
