"""The Backscroll service."""
