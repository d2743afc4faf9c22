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

PARTS = ("master", "volume", "filer", "s3")
OPTIONS = (
    "-dir=.",
    "-ip=127.0.0.1",
    "-ip.bind=127.0.0.1",
    "-disableHttp",
    "-filer",
    "-filer.localSocket=filer.sock",
    "-s3",
    "-s3.localSocket=s3.sock",
    "-s3.iam=false",
    "-s3.port.iceberg=0",
    "-master.telemetry=false",
    "-master.volumeSizeLimitMB=1024",
    "-volume.max=10000",
    "-volume.minFreeSpace=100MiB",
    "-volume.preStopSeconds=0",
)


class Seaweed:
    title = "SeaweedFS"
    replaced_by = ("S3_BUCKET", "S3_ENDPOINT_URL")

    def __init__(self, supervisor: Supervisor, programs: Path) -> None:
        self._supervisor = supervisor
        secrets = supervisor.home.secrets()
        ports = {
            f"{part}.{kind}": supervisor.reserve_port()
            for part in PARTS
            for kind in ("port", "port.grpc")
        }
        self.variables = {
            "S3_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
            "S3_BUCKET": "backscroll",
            "S3_REGION": "us-east-1",
            "S3_ACCESS_KEY_ID": "backscroll",
            "S3_SECRET_ACCESS_KEY": secrets["s3"],
        }
        folder = supervisor.home.folder("seaweedfs")
        environment = {
            "HOME": str(folder),
            "AWS_ACCESS_KEY_ID": "backscroll",
            "AWS_SECRET_ACCESS_KEY": secrets["s3"],
            # Without these, the volume port serves and takes data from anyone on this machine.
            "WEED_JWT_SIGNING_KEY": secrets["s3_signing"],
            "WEED_JWT_SIGNING_READ_KEY": secrets["s3_signing"],
            "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1",
        }
        command = [str(programs / "weed"), "-logtostderr", "server", *OPTIONS]
        command += [f"-{name}={port}" for name, port in ports.items()]
        for part in PARTS:
            # SeaweedFS opens these whatever it is told, and leaves some behind.
            socket = Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock")
            supervisor.afterwards.callback(socket.unlink, missing_ok=True)
        supervisor.start(
            Service("seaweedfs", command, environment, folder, stop_signal=signal.SIGINT)
        )

    def prepare(self) -> None:
        client = connect(self.variables)
        self._supervisor.wait_until("seaweedfs", lambda: takes_writes(client, "backscroll"))


def connect(variables: Mapping[str, str]) -> "S3Client":
    return boto3.client(
        "s3",
        endpoint_url=variables["S3_ENDPOINT_URL"],
        region_name=variables["S3_REGION"],
        aws_access_key_id=variables["S3_ACCESS_KEY_ID"],
        aws_secret_access_key=variables["S3_SECRET_ACCESS_KEY"],
        config=Config(retries={"total_max_attempts": 1}, proxies={}),
    )


def takes_writes(client: "S3Client", bucket: str) -> bool:
    """Makes `bucket` if it is missing, and tries a write large enough to need a volume."""
    try:
        if bucket not in [found["Name"] for found in client.list_buckets()["Buckets"]]:
            client.create_bucket(Bucket=bucket)
        client.put_object(Bucket=bucket, Key="probe", Body=bytes(8192))
        client.delete_object(Bucket=bucket, Key="probe")
    except (BotoCoreError, ClientError):
        return False
    return True
