"""What runs while the assistant waits. It imports nothing that Python has not loaded at start."""
