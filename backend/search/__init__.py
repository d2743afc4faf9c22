"""Finding things again: ranking by words and meaning, file history and known fixes."""
