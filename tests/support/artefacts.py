"""Builds the zips that `sam deploy` would upload, and runs one with Lambda's runtime client.

with run_emulator() as aws_environment:
    built = build_artefacts(directory, aws_environment)
    with built.start_function("web", aws_environment | {"PALATE_TABLE": …}) as invoke:
        answer = invoke(event)
"""

import json
import os
import platform
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from zipfile import ZipFile

import yaml

from tests.support.emulator import create_aws_client
from tests.support.template import DECLARED, ROOT, TEMPLATE

PYTHON313 = ROOT / ".venv/ministack/bin/python3.13"
_RUNTIME = ROOT / ".venv/lambda-runtime"
BUCKET = "artefacts"


def run_sam(*arguments, environment):
    path = {"PATH": f"{ROOT / '.venv/bin'}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [ROOT / ".venv/sam/bin/sam", *arguments],
        cwd=ROOT,
        env=os.environ | path | {"SAM_CLI_TELEMETRY": "0"} | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def build_artefacts(directory, aws_environment, machine=None):
    """Build for the host or another architecture; package to the emulator in `aws_environment`."""
    settings = aws_environment | {"PALATE_MACHINE": machine or platform.machine()}
    run_sam("build", "--build-dir", directory / "build", environment=settings)
    s3, built = create_aws_client("s3", aws_environment), BuildArtefacts(directory)
    s3.create_bucket(Bucket=BUCKET)
    packaged = directory / "packaged.yaml"
    files = ["--template", built.template, "--output-template-file", packaged]
    run_sam("package", "--s3-bucket", BUCKET, *files, environment=aws_environment)
    for name, resource in yaml.safe_load(packaged.read_text())["Resources"].items():
        properties = resource.get("Properties", {})
        if address := properties.get("CodeUri") or properties.get("ContentUri"):
            s3.download_file(BUCKET, address.rpartition("/")[2], directory / f"{name}.zip")
            with ZipFile(directory / f"{name}.zip") as archive:
                archive.extractall(directory / name)
    return built


@dataclass(frozen=True)
class BuildArtefacts:
    """`directory` holds each artefact as QuizFunction.zip, and unzipped as QuizFunction."""

    directory: Path

    @property
    def template(self):
        return self.directory / "build/template.yaml"

    def list_zips(self, function):
        """Return a function's zip, followed by the zips of its layers."""
        layers = TEMPLATE["Globals"]["Function"]["Layers"] + DECLARED[function].get("Layers", [])
        return [self.directory / f"{name}.zip" for name in (f"{function.title()}Function", *layers)]

    def get_python_command(self, function):
        """Return the command and environment of a Python with the function's import path."""
        code, *layers = (archive.with_suffix("") for archive in self.list_zips(function))
        path = [code, *(layer / "python" for layer in layers), _RUNTIME]
        # Exclude site-packages and the working directory, and do not write missing bytecode.
        return [PYTHON313, "-S", "-P", "-B"], {
            "PYTHONPATH": os.pathsep.join(map(str, path)),
            "OPENBLAS_NUM_THREADS": "1",
        }

    @contextmanager
    def start_function(self, function, environment):
        """Cold-start a function and yield `invoke(event)`. It logs to this process's output."""
        command, variables = self.get_python_command(function)
        with _RuntimeApi() as api:
            Thread(target=api.serve_forever, args=[0.02], daemon=True).start()
            variables["AWS_LAMBDA_RUNTIME_API"] = f"127.0.0.1:{api.server_port}"
            line = [*command, "-m", "awslambdaric", DECLARED[function]["Handler"]]
            with subprocess.Popen(line, env=environment | variables) as process:
                try:
                    yield lambda event: api.invoke(event, process)
                finally:
                    process.kill()
                    api.events.put(None)
                    api.shutdown()


class _RuntimeApi(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _RuntimeApiHandler)
        self.events, self.answers = Queue(), Queue()

    def handle_error(self, request, address):
        """Ignore errors, because a killed function resets its connection."""

    def invoke(self, event, process):
        self.events.put(event)
        while process.poll() is None or not self.answers.empty():
            with suppress(Empty):
                path, answer = self.answers.get(timeout=1)
                assert path.endswith("/response"), answer
                return json.loads(answer)
        raise AssertionError(f"The function ended with status {process.returncode}.")


class _RuntimeApiHandler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True
    # The client waits for "100 Continue" before it sends a large response.
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        if (event := self.server.events.get()) is None:
            self.close_connection = True
        else:
            self._send_reply(200, json.dumps(event).encode())

    def do_POST(self):
        answer = self.rfile.read(int(self.headers["Content-Length"]))
        self._send_reply(202, b"")
        self.server.answers.put((self.path, answer))

    def _send_reply(self, status, body):
        self.send_response(status)
        self.send_header("Lambda-Runtime-Aws-Request-Id", "request")
        self.send_header("Lambda-Runtime-Deadline-Ms", "9999999999999")
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
