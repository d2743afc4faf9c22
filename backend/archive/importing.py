"""Takes a normalized session from any tool, and stores it as an upload of its own."""

import hashlib
from typing import Any

import msgspec

from backend.accounts.models import Member
from backend.archive.artifact import SCHEMA_VERSION
from backend.archive.ingest import ingest
from backend.archive.models import Session
from backend.archive.upload_format import SegmentHeader, Upload, check_header
from backend.common.errors import Problem
from backend.common.text import storable
from backend.transcripts import normalized

SEGMENT_BYTES = 4 * 2**20
SUBAGENTS_MAX = 1000
# What an artifact says of itself, and what each server knows for itself.
_OF_THE_FILE = ("schema", "schema_version", "notice", "how_to_read", "contents", "requests")
_OF_THE_SERVER = (
    "session_id",
    "source_id",
    "client",
    "project_name",
    "owner",
    "usage",
    "redactions",
)


class _Part(msgspec.Struct):
    session: dict[str, Any]
    entries: list[Any]
    usage: list[dict[str, Any]] = []


class _Document(_Part):
    schema_version: int = SCHEMA_VERSION
    inherited: list[_Part] = []
    subagents: list[_Part] = []


def import_session(owner: Member, fields: Any) -> tuple[Session, bool]:
    """Also says whether the session is new. Nothing is stored unless all of it can be."""
    try:
        document = msgspec.convert(fields, _Document)
        if document.schema_version > SCHEMA_VERSION:
            raise ValueError(f"schema_version {document.schema_version} needs a newer server")
        if len(document.subagents) > SUBAGENTS_MAX:
            raise ValueError(f"it has more than {SUBAGENTS_MAX} sub-agents")
        known = (*_Document.__struct_fields__, *_OF_THE_FILE)
        document.session |= {name: value for name, value in fields.items() if name not in known}
        document.entries[:0] = [
            msgspec.convert(entry, dict[str, Any]) | {"copied": True, "key": f"inherited:{n}:{m}"}
            for n, part in enumerate(document.inherited)
            for m, entry in enumerate(part.entries)
        ]
        uploads = _uploads(owner, document)
    except (ValueError, msgspec.ValidationError) as error:
        raise Problem(f"This is not a normalized session: {error}.", code="bad_session") from None
    header = uploads[0].header
    named = Session.objects.filter(owner=owner, client=header.client, source_id=header.source_id)
    is_new = not named.exists()
    sessions = [ingest(owner, upload).session for upload in uploads]
    return sessions[0], is_new


def _uploads(owner: Member, document: _Document) -> list[Upload]:
    tool = str(document.session.get("client") or "other").removeprefix(normalized.CLIENT_PREFIX)
    source_id = document.session.get("source_id")
    if not isinstance(source_id, str) or not source_id:
        raise ValueError("session.source_id must be your tool's own id for it")
    # Tokens that the owner's own capture already counts are not counted again.
    captured = {"client": storable(tool), "source_id": storable(source_id)}
    is_copy = Session.objects.filter(owner=owner, **captured).exists()
    uploads = []
    for index, part in enumerate((document, *document.subagents)):
        described = {k: v for k, v in part.session.items() if k not in _OF_THE_SERVER}
        agent_id = described.pop("agent_id", "") or str(index)
        labels = msgspec.convert(described.pop("labels", {}), dict[str, Any])
        usage = [reply | {"copied": True} for reply in part.usage] if is_copy else part.usage
        contents = _cut(list(normalized.to_lines(described, part.entries, usage)))
        header = check_header(
            {
                "client": normalized.CLIENT_PREFIX + tool,
                "source_id": source_id,
                "agent_id": agent_id if index else "",
                "device": "api",
                "labels": {k: described[k] for k in ("cwd", "remote") if described.get(k)} | labels,
            }
        )
        digest = hashlib.sha256()
        for content in contents:
            digest.update(content)
        start = 0
        for content in contents:
            end = start + len(content)
            header.segments.append(
                SegmentHeader("transcript", digest.hexdigest(), start, end, len(content))
            )
            start = end
        uploads.append(Upload(header, contents))
    return uploads


def _cut(lines: list[bytes]) -> list[bytes]:
    contents = [bytearray()]
    for line in lines:
        if len(contents[-1]) >= SEGMENT_BYTES:
            contents.append(bytearray())
        contents[-1] += line
    return [bytes(content) for content in contents]
