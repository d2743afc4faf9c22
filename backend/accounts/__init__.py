"""Organizations, teams, members, keys and the audit log."""
