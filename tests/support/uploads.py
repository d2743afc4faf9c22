"""The body of an upload, as docs/protocol.md describes it."""

import json

import zstandard


def upload_body(client, source_id, segments, **header):
    """`segments` are (fields, content) pairs; fields default to a transcript from its start."""
    described = []
    for fields, content in segments:
        start = fields.get("start", 0)
        defaults = {"stream": "transcript", "generation": "1", "start": start}
        described.append(defaults | {"end": start + len(content), "size": len(content)} | fields)
    header = {"protocol": 1, "device": "laptop", "live": True, "segments": described} | header
    line = json.dumps({"client": client, "source_id": source_id, **header}).encode() + b"\n"
    return zstandard.compress(line + b"".join(content for _, content in segments))


def send(api, transcript, start=0, **header):
    """Posts a written transcript from byte `start`, through an httpx client."""
    segments = [({"start": start}, transcript.to_bytes()[start:])]
    body = upload_body(transcript.client, transcript.session_id, segments, **header)
    return api.post("uploads", content=body)


def transferred_entries(api, session_id):
    response = api.get(f"sessions/{session_id}/transfer")
    assert response.is_success, response.text
    assert response.json()["gaps"] == []
    return response.json()["entries"]


def is_caught_up(api):
    response = api.get("progress")
    return response.is_success and response.json()["done"]


def requests_in(api, session_id):
    """What the user said, as a transfer has it; nothing for a session that the server lacks."""
    response = api.get(f"sessions/{session_id}/transfer")
    entries = response.json()["entries"] if response.is_success else []
    return [entry["text"] for entry in entries if entry["kind"] == "user"]
