"""One parser for each assistant."""
