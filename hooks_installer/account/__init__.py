"""This machine's logins, settings and API client."""
