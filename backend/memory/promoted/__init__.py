"""Promoted memory: lessons that outlive the session in which they were learned."""
