"""A session's messages as HTML. Nothing that a transcript holds may run or load anything."""
