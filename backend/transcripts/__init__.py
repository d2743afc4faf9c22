"""Turns an assistant's own records into a normalized session. Pure: no database or clock."""
