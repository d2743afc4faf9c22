"""Measures what compression would have saved, and hidden, in recorded sessions."""
