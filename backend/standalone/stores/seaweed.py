import json
import shutil
import signal
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from backend.standalone.supervisor import Service, Supervisor

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

BUCKET = ACCESS_KEY = "backscroll"
OPTIONS = (
    "-dir=.",
    "-ip=127.0.0.1",
    "-ip.bind=127.0.0.1",
    "-disableHttp",
    "-filer",
    "-filer.localSocket=filer.sock",
    "-s3",
    "-s3.config=s3.json",
    "-s3.localSocket=s3.sock",
    "-s3.iam=false",
    "-s3.port.iceberg=0",
    "-master.telemetry=false",
    # The default implementation of Raft spends 15 s finding out that it is alone.
    "-master.raftHashicorp",
    "-master.electionTimeout=500ms",
    "-master.volumeSizeLimitMB=1024",
    "-volume.max=10000",
    "-volume.minFreeSpace=100MiB",
)
# The header of an empty volume: format 3, no replicas, no expiry.
EMPTY_VOLUME = b"\x03" + bytes(7)


class Seaweed:
    title = "SeaweedFS"
    replaced_by = ("S3_BUCKET", "S3_ENDPOINT_URL")

    def __init__(self, supervisor: Supervisor, programs: Path) -> None:
        self._supervisor = supervisor
        secrets = supervisor.home.secrets()
        ports = {
            f"{part}.{kind}": supervisor.reserve_port()
            for part in ("master", "volume", "filer", "s3")
            for kind in ("port", "port.grpc")
        }
        self.variables = {
            "S3_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
            "S3_BUCKET": BUCKET,
            "S3_REGION": "us-east-1",
            "S3_ACCESS_KEY_ID": ACCESS_KEY,
            "S3_SECRET_ACCESS_KEY": secrets["s3"],
        }
        folder = supervisor.home.folder("seaweedfs")
        _furnish(folder, secrets["s3"])
        environment = {
            "HOME": str(folder),
            # Without these, the volume port serves and takes data from anyone on this machine.
            "WEED_JWT_SIGNING_KEY": secrets["s3_signing"],
            "WEED_JWT_SIGNING_READ_KEY": secrets["s3_signing"],
            "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1",
        }
        command = [str(programs / "weed"), "-logtostderr", "server", *OPTIONS]
        command += [f"-{name}={port}" for name, port in ports.items()]
        # It loses nothing by a kill, while its own shutdown often waits on itself for 30 s.
        supervisor.start(
            Service("seaweedfs", command, environment, folder, stop_signal=signal.SIGKILL)
        )

    def prepare(self) -> None:
        client = connect(self.variables)
        self._supervisor.wait_until("seaweedfs", lambda: _takes_writes(client))


def _furnish(folder: Path, secret: str) -> None:
    credentials = [{"accessKey": ACCESS_KEY, "secretKey": secret}]
    identity = {"name": ACCESS_KEY, "credentials": credentials, "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    for raft_state in folder.glob("m[0-9]*/"):  # Named after the ports of earlier starts.
        shutil.rmtree(raft_state)
    if not any(folder.glob("*.dat")):
        # SeaweedFS makes no volume of its own in its first 10 s.
        (folder / f"{BUCKET}_1.idx").touch()
        (folder / f"{BUCKET}_1.dat").write_bytes(EMPTY_VOLUME)


def connect(variables: Mapping[str, str]) -> "S3Client":
    return boto3.client(
        "s3",
        endpoint_url=variables["S3_ENDPOINT_URL"],
        region_name=variables["S3_REGION"],
        aws_access_key_id=variables["S3_ACCESS_KEY_ID"],
        aws_secret_access_key=variables["S3_SECRET_ACCESS_KEY"],
        config=Config(retries={"total_max_attempts": 1}, proxies={}),
    )


def _takes_writes(client: "S3Client") -> bool:
    try:
        # The first write makes the bucket; CreateBucket would be refused, as its volume exists.
        client.put_object(Bucket=BUCKET, Key="probe", Body=b"probe")
        client.delete_object(Bucket=BUCKET, Key="probe")
    except (BotoCoreError, ClientError):
        return False
    return True
