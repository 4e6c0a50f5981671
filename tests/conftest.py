import os
import random
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.clock import use_test_clock

# Set before anything loads boto3 or onnxruntime, so that no test can reach a real account.
os.environ.pop("AWS_PROFILE", None)
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_SESSION_TOKEN="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    SAM_CLI_TELEMETRY="0",
    ORT_DISABLE_TELEMETRY="1",
    POWERTOOLS_METRICS_DISABLED="true",
)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Run each test, with its fixtures of every scope, on the test clock.

    `stack` tests keep the system clock, which the emulator and the built functions read.
    """
    with nullcontext() if item.get_closest_marker("stack") else use_test_clock():
        return (yield)


@pytest.fixture(autouse=True)
def seeded_quizzes(monkeypatch):
    """Fix the quiz seeds, so that tests of what a quiz learns are deterministic."""
    monkeypatch.setattr("secrets.randbits", random.Random(0).getrandbits)


@pytest.fixture(scope="session")
def datasets():
    """Return the directory of third-party data sets that tests marked `real` read."""
    if not os.environ.get("PALATE_DATASETS"):
        pytest.fail("Set PALATE_DATASETS to the folder of data sets; see docs/development.md.")
    return Path(os.environ["PALATE_DATASETS"])


@pytest.fixture
def local(tmp_path):
    """Provide an empty installation on SQLite and a local directory."""
    from palate.bootstrap import create_local_context

    return create_local_context(tmp_path / "data")


@pytest.fixture
def on_aws():
    """Provide an empty installation on moto's DynamoDB and S3, with the template's table."""
    import boto3
    from moto import mock_aws

    from palate.bootstrap import create_aws_context
    from tests.support.template import TEMPLATE

    table = TEMPLATE["Resources"]["Table"]["Properties"]
    with mock_aws():
        shape = {key: table[key] for key in ("AttributeDefinitions", "KeySchema", "BillingMode")}
        boto3.client("dynamodb").create_table(TableName="palate", **shape)
        boto3.client("s3").create_bucket(Bucket="palate")
        yield create_aws_context("palate", "palate")


@pytest.fixture(params=["local", "on_aws"])
def each_backend(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def api(local):
    from tests.support.api import Api

    return Api(local)


@pytest.fixture(scope="session")
def sample_api(tmp_path_factory):
    """Provide an API with the sample catalog, shared by tests that do not modify it."""
    from palate.bootstrap import create_local_context
    from tests.support.api import Api
    from tests.support.catalogs import load_sample_dishes, publish_dishes

    app_context = create_local_context(tmp_path_factory.mktemp("sample"))
    publish_dishes(app_context, load_sample_dishes())
    return Api(app_context)


@pytest.fixture(scope="session")
def colour_model_directory(tmp_path_factory):
    from tests.support.tiny_model import write_colour_model

    return write_colour_model(tmp_path_factory.mktemp("colour-model") / "model")


@pytest.fixture
def colour_model(colour_model_directory, monkeypatch):
    """Provide a tiny photo model that classifies a few dishes by colour, with its own cache."""
    from palate_batch.photos.model import SiglipModel

    monkeypatch.setenv("PALATE_CACHE_DIR", str(colour_model_directory.with_name("cache")))
    return SiglipModel(colour_model_directory, print)
