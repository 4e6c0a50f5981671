"""SQS messages, DynamoDB items and outgoing webhooks."""

import json

import boto3

from tests.contract.internals import PHOTO_MESSAGE_MODEL, create_api
from tests.contract.json_paths import list_value_paths
from tests.contract.recordings import assert_matches_recording
from tests.support.template import ROOT
from tests.venues.scenario import HERE, MENU, build_beacon
from tests.venues.test_senders import build_signed_event


def test_outgoing_webhooks_match_the_recording(scenario):
    lines = []
    for body, headers in scenario.webhook_requests:
        event = json.loads(body)
        lines += [f"type = {event['type']}", *list_value_paths(event)]
        lines += [f"header {name}" for name in headers if name.startswith("webhook-")]
    assert_matches_recording("webhooks", lines)


def test_photo_messages_match_the_recording():
    (record,) = json.loads((ROOT / "events/embedding-queue.json").read_text())["Records"]
    body = PHOTO_MESSAGE_MODEL.model_validate_json(record["body"]).model_dump_json()
    assert_matches_recording("photo_queue", list_value_paths(json.loads(body)))


def test_webhook_messages_match_the_recording(scenario, on_aws, tmp_path):
    sqs = boto3.client("sqs")
    queue_url = sqs.create_queue(QueueName="webhooks")["QueueUrl"]
    # A restored copy has the scenario's key and secret, and leaves its installation unchanged.
    scenario.restore_copy(tmp_path)
    api = create_api(PALATE_DATA=str(tmp_path), PALATE_WEBHOOK_QUEUE=queue_url)
    venue = {"name": "Mensa", "location": HERE, "beacons": [build_beacon(1)]}
    assert api.call("PUT", "/v1/venues/cafe", venue, scenario.key).ok
    assert api.call("PUT", "/v1/venues/cafe/menu", {"dishes": MENU}, scenario.key).ok
    diner = api.create_diner()
    assert diner.call("PUT", "/location-sharing", {"enabled": True}).ok
    event = build_signed_event(diner, secret=scenario.secret)
    assert api.send("POST", "/v1/webhooks/events", *event).status < 300
    (message,) = sqs.receive_message(QueueUrl=queue_url)["Messages"]
    assert_matches_recording("webhook_queue", list_value_paths(json.loads(message["Body"])))


def test_dynamodb_items_match_the_recording(on_aws):
    create_api(PALATE_TABLE="palate", PALATE_BUCKET="palate").create_diner(allergens=["egg"])
    items = boto3.client("dynamodb").scan(TableName="palate")["Items"]
    assert_matches_recording("dynamodb", list_value_paths(items))
