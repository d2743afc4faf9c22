"""Runs the stages that sessions are owed: fairly, and again after any failure."""
