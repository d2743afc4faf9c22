import time

# Far above any real wait, so that a slow machine fails nothing.
PATIENCE_SECONDS = 180


def eventually(condition, what="the condition", seconds=PATIENCE_SECONDS):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    pause = 0.01
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s for {what}."
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)
    return value
