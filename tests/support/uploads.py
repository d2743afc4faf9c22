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
