"""A SeaweedFS S3 server on loopback, and the `s3` fixture that gives tests access to it.

Processes started under that fixture get dummy credentials, a region and a loopback endpoint. The
metadata service is disabled, and the user's AWS and proxy settings are removed.
"""

import contextlib
import fcntl
import json
import os
import socket
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from s3_proxy import S3Proxy

WEED_EXECUTABLE = Path(__file__).parents[2] / ".dev" / "native" / "servers" / "bin" / "weed"
BUCKET = "lakes"
WRITER_KEY, READER_KEY, SECRET = "DUMMYWRITERKEY", "DUMMYREADERKEY", "dummy-secret-of-the-tests"
PORT_FLAGS = [
    f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]


def make_aws_environment(endpoint):
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": WRITER_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


def set_aws_environment(endpoint, monkeypatch):
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name, value in make_aws_environment(endpoint).items():
        monkeypatch.setenv(name, value)


def create_client(endpoint, retries=4):
    import boto3
    from botocore.config import Config

    with pytest.MonkeyPatch.context() as monkeypatch:
        set_aws_environment(endpoint, monkeypatch)
        config = Config(
            request_checksum_calculation="when_required", retries={"max_attempts": retries}
        )
        return boto3.Session().client("s3", endpoint_url=endpoint, config=config)


def find_free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [item.getsockname()[1] for item in sockets]


def wait_until_writable(endpoint, process, log_path):
    from botocore.exceptions import BotoCoreError, ClientError

    client, deadline = create_client(endpoint, retries=0), time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        try:
            if not client.list_buckets().get("Buckets"):
                client.create_bucket(Bucket=BUCKET)
            client.put_object(Bucket=BUCKET, Key="ready", Body=b"yes")
            return
        except (BotoCoreError, ClientError):
            time.sleep(0.2)
    raise RuntimeError(f"SeaweedFS did not start:\n{log_path.read_text()[-2000:]}")


@contextlib.contextmanager
def run_seaweedfs(directory):
    """Run SeaweedFS with its data in the new `directory`, and yield its S3 endpoint."""
    directory.mkdir()
    permissions = {WRITER_KEY: ["Admin", "Read", "List", "Write"], READER_KEY: ["Read", "List"]}
    identities = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}], "actions": actions}
        for key, actions in permissions.items()
    ]
    (directory / "s3.json").write_text(json.dumps({"identities": identities}))
    ports = dict(zip(PORT_FLAGS, find_free_ports(len(PORT_FLAGS)), strict=True))
    command = [
        *(WEED_EXECUTABLE, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
        *("-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=1024"),
        *("-volume.max=100", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock"),
        *("-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock"),
        *(f"{flag}={port}" for flag, port in ports.items()),
    ]
    endpoint, log_path = f"http://127.0.0.1:{ports['-s3.port']}", directory / "log"
    environment = make_aws_environment(endpoint) | {"HOME": str(directory)}
    with (
        log_path.open("w") as output,
        subprocess.Popen(
            command, cwd=directory, env=environment, stdout=output, stderr=output
        ) as process,
    ):
        try:
            wait_until_writable(endpoint, process, log_path)
            yield endpoint
        finally:
            process.kill()
            for port in ports.values():  # no flag sets the directory of these sockets
                for socket_file in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                    socket_file.unlink()


@pytest.fixture(scope="session")
def s3_endpoint(tmp_path_factory):
    """One server for all xdist workers. The worker that starts it stops it after all finish."""
    base_directory = tmp_path_factory.getbasetemp()
    shared_directory = (
        base_directory.parent if "PYTEST_XDIST_WORKER" in os.environ else base_directory
    )
    endpoint_file = shared_directory / "s3-endpoint"
    with (
        contextlib.ExitStack() as server,
        (shared_directory / "s3-startup.lock").open("w") as startup_lock,
        (shared_directory / "s3-usage.lock").open("w") as usage_lock,
    ):
        fcntl.flock(startup_lock, fcntl.LOCK_EX)
        fcntl.flock(usage_lock, fcntl.LOCK_SH)
        if is_owner := not endpoint_file.exists():
            endpoint_file.write_text(
                server.enter_context(run_seaweedfs(base_directory / "seaweed"))
            )
        fcntl.flock(startup_lock, fcntl.LOCK_UN)
        yield endpoint_file.read_text()
        if is_owner:
            fcntl.flock(usage_lock, fcntl.LOCK_EX)
            endpoint_file.unlink()


@pytest.fixture(scope="session")
def s3_client(s3_endpoint):
    return create_client(s3_endpoint)


class S3Prefix:
    """A key prefix unique to one test. Object names are relative to it."""

    def __init__(self, client, proxy):
        self.client = client
        self.proxy = proxy
        self.prefix = f"{uuid.uuid4().hex}/"

    def get_url(self, name):
        return f"s3://{BUCKET}/{self.prefix}{name}"

    def put(self, name, contents):
        self.client.put_object(Bucket=BUCKET, Key=self.prefix + name, Body=contents)

    def get(self, name):
        return self.client.get_object(Bucket=BUCKET, Key=self.prefix + name)["Body"].read()

    def delete(self, name):
        self.client.delete_object(Bucket=BUCKET, Key=self.prefix + name)

    def list_keys(self, directory):
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=BUCKET, Prefix=f"{self.prefix}{directory}/"
        )
        keys = (item["Key"] for page in pages for item in page.get("Contents", []))
        return [key.removeprefix(self.prefix) for key in keys]

    def upload(self, directory, name="lake"):
        """Upload the local `directory` under `name`, and return its URL."""

        def put_file(file):
            self.put(f"{name}/{file.relative_to(directory)}", file.read_bytes())

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(put_file, filter(Path.is_file, Path(directory).rglob("*"))))
        return self.get_url(name)

    def pop_downloaded_keys(self, directory):
        """Return the sorted keys downloaded from `directory`, and clear the request log."""
        path_prefix = f"/{BUCKET}/{self.prefix}{directory}/"
        requests, self.proxy.requests = self.proxy.requests, []
        paths = (request.path for request in requests if request.method == "GET")
        return sorted(
            path.removeprefix(path_prefix) for path in paths if path.startswith(path_prefix)
        )


@pytest.fixture
def s3(s3_endpoint, s3_client, tmp_path, monkeypatch):
    """An `S3Prefix`. lakelift, in this process or a child, accesses it through its `proxy`."""
    with S3Proxy(s3_endpoint) as proxy:
        set_aws_environment(proxy.endpoint, monkeypatch)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield S3Prefix(s3_client, proxy)
