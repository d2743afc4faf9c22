"""A session as one Markdown document: a summary to paste, or a handoff to carry on from."""
