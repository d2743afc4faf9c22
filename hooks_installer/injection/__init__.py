"""Adds recalled history to an assistant's context, under a deadline."""
