"""End-to-end tests from `sam build` to a diner's erasure, sharing one emulated deployment."""

import json
import re
import subprocess
from functools import partial

import boto3
import pytest
from standardwebhooks import Webhook

from palate.bootstrap import create_aws_context, create_context_from_environment
from palate.services.dish_lookup import get_dishes
from palate_cli.gateway import build_http_event
from palate_cli.server import SAMPLE_CATALOG_PATH
from palate_cli.stack import fetch_stack_environment
from tests.photos.images import generate_photo
from tests.stack.dockerfile import install_image
from tests.stack.route_scenario import PIZZA, RouteScenario
from tests.support.api import Api
from tests.support.artefacts import build_artefacts
from tests.support.backend import run_webhook_receiver
from tests.support.deployment import Deployment
from tests.support.emulator import run_emulator
from tests.support.events import list_event_files, render_event
from tests.support.server import run_palate
from tests.support.template import DECLARED, TRAINING, get_event_sources, get_resources_by_type
from tests.training.synthetic_ratings import MENU, generate_history, write_table

pytestmark = pytest.mark.stack

SETTINGS = {"TrainingImage": "palate-training:1", "AlarmEmail": "ops@example.com"}


def run_stack_command(*arguments):
    return json.loads(run_palate(*arguments, "--stack", "palate", "--json").stdout)


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    directory = tmp_path_factory.mktemp("stack")
    with run_emulator() as aws_environment, pytest.MonkeyPatch.context() as patch:
        for name, value in (
            aws_environment | {"PALATE_CACHE_DIR": str(directory / "cache")}
        ).items():
            patch.setenv(name, value)
        patch.setattr("boto3.DEFAULT_SESSION", None)
        deployment = Deployment(build_artefacts(directory, aws_environment), aws_environment)
        deployment.deploy(**SETTINGS)
        deployment.add_routes()
        yield deployment


@pytest.fixture(scope="module")
def populated_stack(deployed, colour_model_directory):
    """Load a catalog, a photo model and past ratings into the deployment through the CLI."""
    directory, model = deployed.built.directory, ("--photo-model", colour_model_directory)
    (directory / "pizza.jpg").write_bytes(generate_photo("pizza", 0))
    fields = {"id", "title", "ingredients", "course"}
    dishes = [dish.model_dump(include=fields) for dish in (PIZZA, *MENU)]
    dishes[0] |= {"calories": 800, "image": "pizza.jpg"}
    lines = [*map(json.dumps, dishes), SAMPLE_CATALOG_PATH.read_text()]
    (directory / "catalog.jsonl").write_text("\n".join(lines))
    (directory / "labels.txt").write_text("pizza\nsalad\nsoup\n")
    run_stack_command("catalog", "import", directory / "catalog.jsonl", *model)
    run_stack_command("photo-model", "install", "--labels", directory / "labels.txt", *model)
    run_stack_command(
        "ratings", "import", write_table(directory / "ratings.csv", generate_history())
    )
    return create_context_from_environment(fetch_stack_environment("palate"))


@pytest.fixture(scope="module")
def trained(deployed, populated_stack, tmp_path_factory):
    """Run the training task's command in the Dockerfile's installation, and return its stderr."""
    root = tmp_path_factory.mktemp("image")
    entry_point, variables = install_image(root)
    (container,) = TRAINING["Resources"]["Task"]["Properties"]["ContainerDefinitions"]
    arguments = [
        {"StackName": deployed.name}.get(argument, argument) for argument in container["Command"]
    ]
    run = partial(
        subprocess.run, cwd=root, env=variables | deployed.aws_environment, capture_output=True
    )
    for line in (["pip", "check"], [*entry_point, *arguments]):
        done = run(line, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    return done.stderr


def test_the_training_image_publishes_a_model(populated_stack, trained):
    assert (
        f"Published the crowd model {populated_stack.crowd.snapshot_store.read_pointer().current}"
        in trained
    )


@pytest.mark.parametrize("name", DECLARED)
def test_a_zip_answers_its_events_with_nothing_else_on_the_path(
    deployed, populated_stack, trained, colour_model, name
):
    with deployed.built.start_function(
        name, deployed.aws_environment | fetch_stack_environment("palate")
    ) as invoke:
        for path in list_event_files(name):
            answer = invoke(render_event(path, Api(populated_stack), colour_model))
            expected = {} if name == "retention" else {"batchItemFailures": []}
            assert answer.get("statusCode") in (200, 201) or answer == expected


def test_every_route_works_through_cloudfront_and_the_built_functions(
    deployed, populated_stack, trained
):
    with run_webhook_receiver() as (address, taken), deployed.open_site() as api:
        outgoing = Webhook(run_stack_command("webhooks", "send-to", address)["secret"])

        def wait_for_webhooks(count):
            for _ in range(count):
                assert outgoing.verify(*taken.get(timeout=60))["type"] == "venue.nearby"

        api.app_context, key = populated_stack, run_stack_command("keys", "create")["key"]
        tour = RouteScenario(
            api, key, run_stack_command("webhooks", "secret")["secret"], wait_for_webhooks
        )
        erased = tour.run_with_catalog()
        assert tour.call_as_operator("GET", "/admin/model")["model"]["id"] in trained
    left = str(boto3.client("dynamodb").scan(TableName=deployed.outputs["Table"])["Items"])
    assert "erased#" in left
    assert not [diner.id for diner in erased if diner.id in left]


def test_the_site_takes_tokens_only_over_tls_and_links_lead_to_it(deployed, populated_stack):
    with deployed.open_site() as api:
        diner, site, plain = api.create_diner(), api.client, {"x-forwarded-proto": "http"}
        for answer in (diner.call("GET", "/profile"), site.get("/")):
            assert "max-age=31536000" in answer.headers["strict-transport-security"]
        assert site.post("/v1/diners", headers=plain).status_code == 403
        assert site.get("/", headers=plain).status_code == 301
    headers = [("authorization", f"Bearer {diner.token}")]
    link = deployed.invoke(build_http_event("POST", f"/v1/diners/{diner.id}/links", headers, b""))
    assert link.ok["url"].startswith(f"{deployed.outputs['Url']}/#link=")


def test_api_gateway_may_call_each_function_on_each_route(deployed):
    """Check source ARNs: sam leaves some path parameters unreplaced, and no request matches."""
    permissions = get_resources_by_type("AWS::Lambda::Permission", deployed.expanded).values()
    for name, function in DECLARED.items():
        allowed = {
            permission["SourceArn"]["Fn::Sub"][0].partition("${__Stage__}/")[2]
            for permission in permissions
            if permission["FunctionName"] == {"Ref": f"{name.title()}Function"}
            and permission["Principal"] == "apigateway.amazonaws.com"
        }
        routes = (
            route["Method"] + route["Path"] for route in get_event_sources(function, "HttpApi")
        )
        assert allowed == {re.sub(r"\{.*?\}", "*", route) for route in routes}


def test_the_expanded_template_is_within_cloudformations_limits(deployed):
    assert len(deployed.expanded["Resources"]) <= 500
    assert len(json.dumps(deployed.expanded)) <= 1_000_000


def test_a_change_of_parameters_reaches_the_functions_and_the_data_outlives_the_stack(
    deployed, populated_stack
):
    """Update and then delete the stack. This test must run last."""
    with deployed.open_site() as api:
        diner = api.create_diner(allergens=["peanut"])
    deployed.deploy(**SETTINGS, OpenSignUp="false")
    with deployed.open_site() as diner.api:
        assert diner.get("/profile")["allergens"] == ["peanut"]
        assert "closed" in diner.api.call("POST", "/v1/diners", {}).expect_problem(403)

    deployed.stacks.delete_stack(StackName=deployed.name)
    waiter = deployed.stacks.get_waiter("stack_delete_complete")
    waiter.wait(StackName=deployed.name, WaiterConfig={"Delay": 1})
    assert not boto3.client("lambda").list_functions()["Functions"]
    kept = create_aws_context(deployed.outputs["Table"], deployed.outputs["Bucket"])
    assert kept.diners.load(diner.id)
    assert get_dishes(kept).require_row(PIZZA.id) >= 0
