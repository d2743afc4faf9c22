from pathlib import Path

FOLDER = Path(__file__).parent
# A stored login names its server. In the tests' network namespace, any port is free.
PORT = 18765


def conversation(artifact):
    """What must never change; a later parser may add to the rest."""
    return [[entry["id"], entry["kind"], entry.get("text", "")] for entry in artifact["entries"]]
