"""`make demo`: a made-up team, loaded through real capture."""
