"""What hooks add to an assistant's context: a block at the start, and hints with prompts."""
