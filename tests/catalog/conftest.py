import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from botocore.session import Session

from palate.context import AppContext
from palate_cli.options import InstallationOptions
from tests.support.api import Api
from tests.support.damage import run_command


@dataclass
class Deployment:
    """An installation under test, with helpers to run its commands and handlers."""

    app_context: AppContext
    where: InstallationOptions
    directory: Path

    def run(self, *arguments):
        flag = ("--stack", self.where.stack) if self.where.stack else ("--data", self.where.data)
        return run_command(*arguments, *flag)

    def import_rows(self, rows, *flags):
        path = self.directory / "menu.jsonl"
        path.write_text("\n".join(map(json.dumps, rows)))
        self.run("catalog", "import", path, "--no-photo-model", *flags)

    def start_api(self):
        """Return handlers with empty caches, as after a cold start."""
        return Api(self.where.open())


@pytest.fixture
def local_deployment(local, tmp_path):
    return Deployment(local, InstallationOptions(data=tmp_path / "data"), tmp_path)


@pytest.fixture
def aws_deployment(on_aws, tmp_path, monkeypatch):
    environment = {"PALATE_TABLE": "palate", "PALATE_BUCKET": "palate"}
    monkeypatch.setattr("palate_cli.stack.fetch_stack_environment", lambda name: environment)
    # A new session parses the service models again, which is most of a short test's time.
    session = Session()
    monkeypatch.setattr("botocore.session.Session", lambda: session)
    return Deployment(on_aws, InstallationOptions(stack="test"), tmp_path)


@pytest.fixture(params=["local_deployment", "aws_deployment"])
def deployment(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def stdin_without_terminal(monkeypatch):
    with Path(os.devnull).open() as empty_input:
        monkeypatch.setattr("sys.stdin", empty_input)
        yield
