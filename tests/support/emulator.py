"""Runs ministack, a local AWS emulator that, unlike moto, handles concurrent writes correctly."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import boto3
import httpx

from tests.support.template import ROOT

MINISTACK = ROOT / ".venv/ministack/bin/ministack"


@contextmanager
def run_emulator():
    """Start an empty emulator on a free loopback port, and yield the environment for boto3."""
    assert MINISTACK.exists(), "Run `make emulator`."
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    aws_environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_SESSION_TOKEN": "testing",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    with TemporaryDirectory(prefix="ministack-") as directory:
        settings = {
            # By default it listens on every interface, and on two more ports.
            "BIND_HOST": "127.0.0.1",
            "MINISTACK_HOST": "127.0.0.1",
            "GATEWAY_PORT": str(port),
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
            # With Docker access, ministack would remove the containers of other instances.
            "DOCKER_HOST": f"unix://{directory}/no-docker",
            "TMPDIR": directory,
            "PATH": f"{MINISTACK.parent}{os.pathsep}{os.defpath}",
            "ORT_DISABLE_TELEMETRY": "1",
        }
        log = Path(directory, "log")
        with log.open("w") as output:
            server = subprocess.Popen(
                MINISTACK,
                env=aws_environment | settings,
                stdout=output,
                stderr=output,
                process_group=0,
            )
        try:
            while not _is_healthy(aws_environment["AWS_ENDPOINT_URL"]):
                assert server.poll() is None, log.read_text()
                time.sleep(0.1)
            yield aws_environment
        finally:
            with suppress(ProcessLookupError):  # Also stop its warm function processes.
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def create_aws_client(service, aws_environment):
    return boto3.client(
        service,
        endpoint_url=aws_environment["AWS_ENDPOINT_URL"],
        region_name=aws_environment["AWS_DEFAULT_REGION"],
        aws_access_key_id=aws_environment["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=aws_environment["AWS_SECRET_ACCESS_KEY"],
    )


def _is_healthy(address):
    with suppress(httpx.ConnectError):
        return httpx.get(f"{address}/_ministack/health", timeout=60, trust_env=False).is_success
