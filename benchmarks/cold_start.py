"""Time the quiz function's cold start to first response, against only importing its libraries.

    make emulator; python -m benchmarks.cold_start [ROUNDS]

Both start alternately from the built zips under Lambda's runtime client. The first response is a
new diner's first quiz screen, from the emulator's table and bucket; the baseline reads nothing.
"""

import os
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

os.environ.update(POWERTOOLS_LOG_LEVEL="ERROR", POWERTOOLS_METRICS_DISABLED="true")

from palate.bootstrap import create_context_from_environment
from palate_cli.gateway import build_http_event
from palate_cli.options import InstallationOptions
from tests.faults.stacks import create_stack
from tests.support.api import Api
from tests.support.artefacts import build_artefacts
from tests.support.catalogs import load_sample_dishes, publish_dishes
from tests.support.emulator import run_emulator
from tests.support.template import DECLARED

BARE_HANDLER_SOURCE = """
import numpy, pydantic, aws_lambda_powertools, boto3
clients = boto3.client("dynamodb"), boto3.client("s3")
def handler(event, context):
    return {"statusCode": 200}
"""
# Both packages import lazily, so load the two classes that any such function uses.
IN_USE = """
from pydantic import BaseModel
from aws_lambda_powertools.event_handler import APIGatewayHttpResolver
"""
LAMBDA = {"AWS_LAMBDA_FUNCTION_NAME": "quiz", "POWERTOOLS_LOG_LEVEL": "ERROR"}


def measure_cold_starts(built, aws_environment, rounds):
    (built.directory / "QuizFunction/bare.py").write_text(BARE_HANDLER_SOURCE)
    (built.directory / "QuizFunction/in_use.py").write_text(IN_USE + BARE_HANDLER_SOURCE)
    os.environ.update(aws_environment)
    stores = InstallationOptions(stack=create_stack()).get_environment()
    api = Api(create_context_from_environment(stores))
    publish_dishes(api.app_context, load_sample_dishes())
    seconds = {"bare.handler": [], "in_use.handler": [], DECLARED["quiz"]["Handler"]: []}
    for _ in range(rounds):
        diner = api.create_diner(allergens=["peanut"], goals={"calories": "reduce"})
        headers = [("Authorization", f"Bearer {diner.token}")]
        event = build_http_event("GET", f"/v1/diners/{diner.id}/quiz", headers, b"")
        for handler, durations in seconds.items():
            started = time.perf_counter()
            with (
                patch.dict(DECLARED["quiz"], Handler=handler),
                built.start_function("quiz", aws_environment | stores | LAMBDA) as invoke,
            ):
                assert invoke(event)["statusCode"] == 200
                durations.append(time.perf_counter() - started)
    *_, ours = seconds.values()
    for handler, durations in seconds.items():
        ratio = median(mine / other for mine, other in zip(ours, durations, strict=True))
        print(f"{handler:30} {median(durations):.3f} s; the quiz takes {ratio:.2f} times as long")


if __name__ == "__main__":
    with TemporaryDirectory() as directory, run_emulator() as aws_environment:
        measure_cold_starts(
            build_artefacts(Path(directory), aws_environment),
            aws_environment,
            int(sys.argv[1]) if sys.argv[1:] else 21,
        )
