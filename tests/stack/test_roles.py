"""Tests that each role allows exactly the calls that its code makes. moto does not enforce IAM."""

import json
from collections import defaultdict
from datetime import UTC, datetime

import boto3
import pytest

from palate.bootstrap import create_context_from_environment
from palate.common.base_models import StoredModel
from palate.repositories.operator_keys import create_key
from palate.repositories.webhooks import (
    WebhookSettings,
    build_webhook_target,
    generate_webhook_secret,
    update_webhook_settings,
)
from palate_cli.gateway import build_http_event, decode_response_body
from palate_cli.main import app
from palate_functions.registry import FUNCTIONS, find_resolver
from tests.photos.photo_catalog import import_photo_catalog, install_photo_model
from tests.stack.roles import (
    GrantedPermission,
    PermissionRecorder,
    RequiredPermission,
    find_denied_permissions,
    find_unused_grants,
    iter_grants,
)
from tests.stack.route_scenario import RouteScenario, build_catalog_entries
from tests.support.api import Api, ApiResponse
from tests.support.backend import run_webhook_receiver
from tests.support.catalogs import publish_dishes
from tests.support.events import render_event
from tests.support.template import DECLARED, ROOT, TRAINING, get_event_sources
from tests.training.synthetic_ratings import MENU, generate_history, write_table
from tests.venues.scenario import HERE

NAMES = {function: name for name, function in FUNCTIONS.items()}


class RecordedApi(Api):
    """Gives each function its own `AppContext`, with the environment that the template sets."""

    def __init__(self, app_context):
        super().__init__(app_context)
        self.recorder, self.used = PermissionRecorder(), defaultdict(set)
        self.queue = boto3.client("sqs").create_queue(QueueName="WebhookQueue")["QueueUrl"]
        self.start_cold()

    def start_cold(self):
        self.installations = {}
        for number, (name, function) in enumerate(DECLARED.items()):
            variables = function.get("Environment", {}).get("Variables", {})
            settings = {key: self.queue for key, ref in variables.items() if ref == "WebhookQueue"}
            # Use different values, so that each function renews the expiry of the diners that it
            # authenticates, as it may in production.
            settings["PALATE_IDLE_DAYS"] = str(30 << number)
            settings |= {"PALATE_TABLE": "palate", "PALATE_BUCKET": "palate"}
            self.installations[name] = create_context_from_environment(settings)

    def invoke(self, name, event):
        with self.recorder.record_role(name):
            return FUNCTIONS[name].handle(event, self.installations[name])

    def send(self, method, path, headers, content):
        event = build_http_event(method, path, headers.items(), content)
        function = find_resolver(event["rawPath"])
        response = self.invoke(NAMES[function], event)
        if response["statusCode"] < 300:
            self.used[NAMES[function]] |= {
                (method, route.openapi_path)
                for route in function.routes
                if route.method == method and route.rule.match(event["rawPath"])
            }
        return ApiResponse(
            response["statusCode"], response["headers"], decode_response_body(response)
        )

    def consume(self, name, bodies):
        records = [{"messageId": "m", "body": body} for body in bodies]
        assert self.invoke(name, {"Records": records}) == {"batchItemFailures": []}
        self.used[name].add("SQS")

    def deliver_webhooks(self, count):
        found = boto3.client("sqs").receive_message(QueueUrl=self.queue, MaxNumberOfMessages=10)
        assert len(found["Messages"]) == count
        self.consume("beacon", [message["Body"] for message in found["Messages"]])


def simulate_geofence_entry(api, tour):
    tour.open_venue("noodle-bar", 3)
    diner = api.create_diner()
    diner.call("PUT", "/location-sharing", {"enabled": True}).ok  # noqa: B018
    event = json.loads((ROOT / "events/beacon-amazon-location.json").read_text())
    event["detail"] |= {"DeviceId": diner.id, "SampleTime": datetime.now(UTC).isoformat()}
    event["detail"]["Position"] = [HERE["lon"], HERE["lat"]]
    api.invoke("beacon", event)
    assert diner.get("/inbox")["venues"]
    api.used["beacon"].add("EventBridgeRule")


def embed_an_imported_photo(api, colour_model):
    (record,) = render_event(ROOT / "events/embedding-queue.json", api, colour_model)["Records"]
    api.consume("embedding", [record["body"]])


def extend_an_expiry(api):
    diner = api.create_diner()
    stored_expiry = api.app_context.diners.require(diner.id).account.expires
    api.invoke("retention", json.loads((ROOT / "events/retention-schedule.json").read_text()))
    assert api.app_context.diners.require(diner.id).account.expires > stored_expiry
    api.used["retention"] |= {"Schedule", "EventBridgeRule"}


def find_policy_mismatches(needs, policies):
    grants = list(iter_grants(policies))
    faults = {
        "denied": find_denied_permissions(needs, grants),
        "unused": list(find_unused_grants(needs, grants)),
    }
    return {kind: mismatches for kind, mismatches in faults.items() if mismatches}


def test_each_function_may_do_what_it_does_and_no_more(on_aws, colour_model, monkeypatch):
    # Another test may have loaded the model, which the function then would not fetch.
    monkeypatch.setattr("palate_vision.towers._loaded", {})
    api = RecordedApi(on_aws)
    with run_webhook_receiver() as (address, _):
        settings = WebhookSettings(
            secrets=(generate_webhook_secret(),), target=build_webhook_target(address, None)
        )
        update_webhook_settings(on_aws.documents, lambda old: settings)
        key = create_key(on_aws.documents, "", 0).text
        tour = RouteScenario(api, key, settings.secrets[0], api.deliver_webhooks)
        install_photo_model(on_aws, colour_model)
        tour.run_without_catalog()
        import_photo_catalog(on_aws, colour_model, build_catalog_entries())
        api.start_cold()
        tour.run_with_catalog()
        simulate_geofence_entry(api, tour)
        embed_an_imported_photo(api, colour_model)
        extend_an_expiry(api)

    faults = {}
    for name, function in DECLARED.items():
        ways_in = {(route.method, route.openapi_path) for route in FUNCTIONS[name].routes}
        ways_in |= {event["Type"] for event in function["Events"].values()} - {"HttpApi"}
        assert not ways_in - api.used[name], "Add these to tests/stack/route_scenario.py."
        if found := find_policy_mismatches(api.recorder.needs[name], function["Policies"]):
            faults[name] = found
    # Before removing a grant, check that `RouteScenario` does not omit the case that needs it.
    assert not faults, "\n".join(f"{name}: {found}" for name, found in faults.items())


@pytest.mark.parametrize(
    "name", [name for name in DECLARED if get_event_sources(DECLARED[name], "SQS")]
)
def test_a_function_reads_no_queue_but_its_own(name):
    """Check for the policy that sam adds for an SQS event, which allows every queue."""
    (source,) = get_event_sources(DECLARED[name], "SQS")
    denial = {"Effect": "Deny", "Action": "sqs:*", "NotResource": source["Queue"]}
    assert denial in DECLARED[name]["Policies"][-1]["Statement"]


def test_training_may_do_what_it_does_and_no_more(on_aws, tmp_path):
    outputs = {name: {"Value": "palate"} for name in ("Table", "Bucket")}
    template = {"Resources": {"Spare": {"Type": "AWS::S3::Bucket"}}, "Outputs": outputs}
    boto3.client("cloudformation").create_stack(StackName="town", TemplateBody=json.dumps(template))
    publish_dishes(on_aws, MENU)
    recorder, ratings = (
        PermissionRecorder(),
        write_table(tmp_path / "ratings.csv", generate_history(30)),
    )

    def run_training():
        with recorder.record_role("training"):
            app(["train", "--stack", "town"], result_action="return_value")

    run_training()  # No training data exists yet.
    app(["ratings", "import", str(ratings), "--stack", "town"], result_action="return_value")
    on_aws.crowd.snapshot_store.write(StoredModel(), [], {})  # Simulate a killed run's leftovers.
    run_training()
    assert on_aws.crowd.get()
    policies = TRAINING["Resources"]["TrainRole"]["Properties"]["Policies"]
    assert not find_policy_mismatches(recorder.needs["training"], policies)


def test_the_comparison_sees_faults_of_both_kinds():
    grant = GrantedPermission("dynamodb:PutItem", "Table", ("diner#*", "table#*"))
    own, key = (
        RequiredPermission(grant.action, "Table", frozenset([pk])) for pk in ("diner#1", "keys")
    )
    both = own._replace(partitions=own.partitions | key.partitions)
    assert find_denied_permissions({own, key, both}, [grant]) == {key, both}
    assert list(find_unused_grants({own}, [grant])) == [grant._replace(partitions=("table#*",))]
    assert list(find_unused_grants({key}, [grant])) == [grant]
