"""Backups: a folder that holds the database's rows, the blobs and the keys."""
