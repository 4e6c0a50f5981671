"""Tests that fail each store call of each main route in turn, while the client retries."""

import boto3
import pytest

from palate.bootstrap import create_aws_context
from palate.repositories.webhooks import WebhookSettings, WebhookTarget, update_webhook_settings
from palate.storage.queue import SqsOutbox
from tests.faults.outages import AWS_FAULTS, inject_aws_faults, inject_disk_faults
from tests.support.api import Api, DinerClient
from tests.support.catalogs import build_dish, load_sample_dishes, publish_dishes
from tests.support.context import override_context
from tests.venues.scenario import HERE, MENU, OperatorClient, build_beacon
from tests.venues.test_senders import SECRET, build_signed_event

PHOTO = "a" * 32


class FaultRetryingApi(Api):
    def __init__(self, app_context, turn, renew=None):
        self.app_context, self.turn, self.renew, self.requests = app_context, turn, renew, 0

    def send(self, method, path, headers, content):
        self.requests += 1
        if self.renew:
            self.app_context = self.renew()
        # The `next` cursor contains the time, and a GET is compared with its repetition.
        clock = self.app_context.clock
        now = clock()
        override_context(self.app_context, clock=lambda: now)
        try:
            return self._send_with_retries(method, path, headers, content)
        finally:
            override_context(self.app_context, clock=clock)

    def _send_with_retries(self, method, path, headers, content):
        self.turn.start_request()
        while True:
            self.turn.start_attempt()
            reply = super().send(method, path, headers, content)
            if not self.turn.struck or self.turn.is_made:
                break
            assert reply.status == 503, (method, path, self.turn.struck, reply.content)
            assert reply.expect_problem(503) and reply.headers["Retry-After"] == "2"
        self.turn.is_on = False
        if method == "GET":  # Check that no fault left invalid state in a warm function.
            again = super().send(method, path, headers, content)
            assert (again.status, again.content) == (reply.status, reply.content), path
        if "/explanation" not in path and "/v1/venues" not in path:
            assert b"Satay" not in reply.content, path
        return reply


def populate_context(app_context):
    publish_dishes(
        app_context,
        [*load_sample_dishes()[:60], build_dish("Peanut Satay", "peanuts", calories=500)],
    )
    app_context.files.write(f"photos/{PHOTO}.webp", b"photo")
    target = WebhookTarget(url="https://backend.invalid", secret=SECRET)
    update_webhook_settings(
        app_context.documents, lambda _: WebhookSettings(secrets=(SECRET,), target=target)
    )
    return OperatorClient(Api(app_context)).key


def run_scenario(api, key):
    def call_as_operator(method, path, body=None):
        return api.call(method, f"/v1{path}", body, key).ok

    call_as_operator(
        "PUT", "/venues/mensa", {"name": "Mensa", "location": HERE, "beacons": [build_beacon(1)]}
    )
    call_as_operator("PUT", "/venues/mensa/menu", {"dishes": MENU})
    call_as_operator("PUT", "/venues/mensa/sold-out", {"dish": "stew", "sold_out": True})
    diner = api.create_diner(allergens=["peanut"])
    screen = diner.get("/quiz")
    liked = screen["dishes"][0]["id"]
    assert diner.submit_answer(screen, [liked]).ok["step"] == 2
    for path, body in {
        "/quiz/finish": {},
        "/feedback": {"dish": liked, "rating": 5},
        "/survey/preview": {"allergens": ["peanut"]},
        "/recommendations": {"search": "satay"},
        "/sightings": {"location": HERE},
        "/plan": {"days": 1, "meals": ["dinner"]},
    }.items():
        assert diner.call("POST", path, body).ok
    reads = f"recommendations?limit=500 similar?dish={liked} taste map favourites survey plan"
    for path in reads.split():
        assert diner.get(f"/{path}")
    assert api.call("GET", f"/v1/photos/{PHOTO}.webp").content == b"photo"

    user = call_as_operator("POST", "/admin/diners", {"user_id": "ada"})["id"]
    code = call_as_operator("POST", f"/diners/{user}/links", {})["url"].partition("=")[2]
    friend = DinerClient(api, **api.call("POST", "/v1/sessions", {}, code).ok)
    friend.update_profile(avoid=["peanut"])
    table = api.call("POST", "/v1/tables", {}, diner.token).ok
    assert api.call("POST", "/v1/tables/join", {"code": table["code"]}, friend.token).ok
    shared = f"/v1/tables/{table['id']}/recommendations?venue=mensa"
    assert [d["id"] for d in api.call("GET", shared, None, friend.token).ok["shared"]] == ["dal"]

    assert friend.call("PUT", "/location-sharing", {"enabled": True}).ok
    assert api.send("POST", "/v1/webhooks/events", *build_signed_event(friend)).status < 300
    assert len(friend.get("/inbox")["venues"]) == 1

    dietitian = call_as_operator("POST", "/dietitians", {"name": "Dr Dee"})
    call_as_operator(
        "POST", f"/diners/{diner.id}/grants", {"client_name": "B", "dietitian": dietitian["id"]}
    )
    limits = f"/v1/diners/{diner.id}/restrictions"
    assert api.call("PUT", limits, {"allergens": ["egg"]}, dietitian["token"]).ok
    assert len(diner.get("/export")["feedback"]) == 1
    for member in (diner, friend):
        # If the fault follows the deletion, the retry uses a token that is already invalid.
        assert member.call("DELETE").status in (204, 401)
        assert member.id not in repr(list(api.app_context.documents.scan()))
    print(f"{api.turn.total} faults in {api.requests} requests")


def test_on_sqlite(local, monkeypatch):
    key = populate_context(local)
    turn = inject_disk_faults(monkeypatch, local)
    run_scenario(FaultRetryingApi(local, turn), key)
    assert turn.total > 100


@pytest.mark.parametrize(
    "kind", [None, *(pytest.param(kind, marks=pytest.mark.stack) for kind in AWS_FAULTS)]
)
def test_on_aws(on_aws, monkeypatch, kind):
    """Inject the fault types in rotation, or one type with a cold start for each request."""
    key, sqs = populate_context(on_aws), boto3.client("sqs")
    queue = sqs.create_queue(QueueName="webhooks")["QueueUrl"]

    def create_cold_context():
        app_context = create_aws_context("palate", "palate")
        override_context(app_context, outbox=SqsOutbox(queue))
        return app_context

    turn = inject_aws_faults(monkeypatch, [AWS_FAULTS[kind]] if kind else AWS_FAULTS.values())
    run_scenario(
        FaultRetryingApi(create_cold_context(), turn, create_cold_context if kind else None), key
    )
    queued = sqs.receive_message(QueueUrl=queue, MaxNumberOfMessages=9)["Messages"]
    assert len({message["Body"] for message in queued}) == 1
    assert turn.total > 100
