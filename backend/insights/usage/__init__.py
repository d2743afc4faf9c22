"""Tokens, estimated cost, sessions and active time."""
