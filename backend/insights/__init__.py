"""What the sessions say about the way of working: usage, signals and replay."""
