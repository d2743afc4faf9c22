"""The originals in S3, under ORGANIZATION/SESSION/."""

import uuid
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

from backend.archive import codec
from backend.archive.models import Blob, Segment, Session

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client


@cache
def client() -> "S3Client":
    import boto3  # A third of a second, which most commands need not pay.
    from botocore.config import Config

    return boto3.session.Session().client(
        "s3",
        endpoint_url=settings.S3_ENDPOINT_URL or None,
        region_name=settings.S3_REGION,
        aws_access_key_id=settings.S3_ACCESS_KEY_ID or None,
        aws_secret_access_key=settings.S3_SECRET_ACCESS_KEY or None,
        config=Config(
            signature_version="s3v4",
            s3={"addressing_style": "path" if settings.S3_ENDPOINT_URL else "auto"},
            # Many compatible stores reject boto3's default checksums.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
            connect_timeout=3,
            read_timeout=30,
            retries={"total_max_attempts": 2},
            max_pool_connections=32,
        ),
    )


def folder_of(session: Session) -> str:
    return f"{session.organization_id}/{session.id}/"


def put(session: Session, data: bytes) -> Blob:
    """Writes the object. The caller saves the row, or else the object is collected later."""
    sealed = codec.seal(data, session.key_id)
    path = folder_of(session) + uuid.uuid4().hex
    client().put_object(Bucket=settings.S3_BUCKET, Key=path, Body=sealed)
    return Blob(
        organization_id=session.organization_id,
        session=session,
        path=path,
        key_id=session.key_id,
        stored_bytes=len(sealed),
    )


def get(blob: Blob) -> bytes:
    return codec.unseal(
        client().get_object(Bucket=settings.S3_BUCKET, Key=blob.path)["Body"].read()
    )


def read_segments(segments: Iterable[Segment]) -> Iterator[tuple[Segment, bytes]]:
    """Holds one blob at a time. Select the segments with their `blob`."""
    held, data = None, b""
    for segment in segments:
        if segment.blob_id != held:
            held, data = segment.blob_id, get(segment.blob)
        yield segment, data[segment.offset : segment.offset + segment.size]


def delete(paths: Iterable[str]) -> None:
    # One by one: some compatible stores reject the checksum of a bulk delete.
    for path in paths:
        client().delete_object(Bucket=settings.S3_BUCKET, Key=path)


def listing(prefix: str = "") -> Iterator[tuple[str, datetime]]:
    pages = client().get_paginator("list_objects_v2")
    for page in pages.paginate(Bucket=settings.S3_BUCKET, Prefix=prefix):
        for item in page.get("Contents", ()):
            yield item["Key"], item["LastModified"]
