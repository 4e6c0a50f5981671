"""Tests for third-party location events: who is notified, when, and the operator's webhooks."""

import base64
import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count
from threading import Thread

import boto3
import pytest
from standardwebhooks import Webhook

from palate.bootstrap import create_local_context
from palate.repositories.webhooks import (
    WebhookSettings,
    build_webhook_target,
    generate_webhook_secret,
    update_webhook_settings,
)
from palate.services.notifications import LocationEvent, handle_location_event
from palate.storage.queue import SqsOutbox
from palate.venues.observations import LocationObservation
from palate_cli.background_tasks import run_expiry_and_delivery
from palate_functions import beacon as function
from tests.support.api import Api, DinerClient
from tests.support.context import override_context
from tests.support.template import ROOT
from tests.venues.scenario import (
    HERE,
    UUID,
    OperatorClient,
    build_beacon,
    find_nearby_venues,
    get_ids,
)

SECRET, HOUR_SECONDS, NUMBERS = generate_webhook_secret(), 3600, count()


@pytest.fixture
def diner(operator):
    return create_consenting_diner(operator)


def create_consenting_diner(operator, target=None):
    operator.open()
    settings = WebhookSettings(secrets=(SECRET,), target=target)
    update_webhook_settings(operator.app_context.documents, lambda old: settings)
    diner = operator.api.create_diner(allergens=["peanut"])
    diner.call("PUT", "/location-sharing", {"enabled": True}).ok  # noqa: B018
    return diner


def build_signed_event(diner, age=0, secret=SECRET, signed_ago=0, kind="diner.sighted", **data):
    """Return the headers and body of a signed event."""
    at = datetime.fromtimestamp(diner.api.app_context.clock() - age, UTC).isoformat()
    data = {"diner_id": diner.id, "beacons": [build_beacon(1, rssi=-60)]} | data
    body, name = json.dumps({"type": kind, "timestamp": at, "data": data}), f"m{next(NUMBERS)}"
    sent = datetime.fromtimestamp(time.time() - signed_ago, UTC)
    headers = {
        "webhook-id": name,
        "webhook-timestamp": str(int(sent.timestamp())),
        "webhook-signature": Webhook(secret).sign(name, sent, body),
    }
    return headers, body.encode()


def send_event(diner, event=None, **how):
    return diner.api.send(
        "POST", "/v1/webhooks/events", *(event or build_signed_event(diner, **how))
    )


def get_inbox_venue_ids(diner):
    return get_ids(diner.get("/inbox")["venues"])


def test_an_event_fills_the_inbox_which_is_screened_when_read(diner):
    assert send_event(diner).ok == {}
    assert sorted(get_ids(diner.get("/inbox")["venues"][0]["dishes"])) == ["dal", "stew"]
    diner.update_profile(diets=["vegan"])
    assert get_ids(diner.get("/inbox")["venues"][0]["dishes"]) == ["dal"]
    assert diner.get("/export")["location"]["inbox"][0]["venue"] == "mensa"


@pytest.mark.parametrize(
    "how",
    [
        {"age": 700},
        {"age": -400},
        {"event": "exit"},
        {"event": "dwell", "battery": 80},
        {"beacons": [{"id": "abcd"}], "venue": "Main Hall"},
        {"kind": "invoice.paid"},
        {"beacons": [build_beacon(1, rssi=-97)]},
        {"beacons": [build_beacon(7, rssi=-50)]},
        {"beacons": None, "location": HERE | {"accuracy_m": 150}},
        {"diner_id": None, "user_id": "nobody"},
        {"diner_id": "f" * 24},
    ],
    ids=str,
)
def test_what_is_of_no_use_is_accepted_and_changes_nothing(diner, how):
    before = list(diner.api.app_context.documents.scan())
    assert send_event(diner, build_signed_event(diner, **how)).ok == {}
    assert list(diner.api.app_context.documents.scan()) == before


def test_a_bad_signature_or_position_is_refused(diner):
    headers, body = build_signed_event(diner)
    for event in (
        ({}, body),
        (headers, body.replace(b"-60", b"-61")),
        (headers | {"webhook-signature": "nonsense"}, body),
        build_signed_event(diner, secret=generate_webhook_secret()),
        build_signed_event(diner, signed_ago=400),
    ):
        assert "signature" in send_event(diner, event).expect_problem(401)
    assert "lat" in send_event(diner, location={"lat": 99, "lon": 0}).expect_problem(422)
    update_webhook_settings(diner.api.app_context.documents, lambda old: WebhookSettings())
    send_event(diner, (headers, body)).expect_problem(401)
    assert get_inbox_venue_ids(diner) == []


def test_nothing_happens_without_consent_and_a_replay_never_counts(operator, diner):
    other_diner, event = operator.api.create_diner(), build_signed_event(diner)
    early = build_signed_event(other_diner, age=2)
    send_event(other_diner, early).ok  # noqa: B018
    other_diner.call("PUT", "/location-sharing", {"enabled": True}).ok  # noqa: B018
    send_event(other_diner, early).ok  # noqa: B018
    assert get_inbox_venue_ids(other_diner) == []
    send_event(diner, event).ok  # noqa: B018
    for enabled in (False, True):
        diner.call("PUT", "/location-sharing", {"enabled": enabled}).ok  # noqa: B018
    send_event(diner, event).ok  # noqa: B018
    assert get_inbox_venue_ids(diner) == []


def test_a_closed_venue_or_one_with_nothing_to_eat_tells_nobody(operator, diner):
    diner.update_profile(avoid=["lentils", "beef"])
    send_event(diner).ok  # noqa: B018
    diner.update_profile(avoid=[])
    operator.set_clock(datetime(2031, 3, 3, 12, tzinfo=UTC).timestamp())
    operator.open(time_zone="UTC", hours=[{"opens": "18:00", "closes": "22:00"}])
    send_event(diner).ok  # noqa: B018
    assert get_inbox_venue_ids(diner) == []


def test_the_cooldown_outlasts_a_meal_and_an_exit_but_never_quiets_a_request(operator, diner):
    start = time.time()

    def get_notification_times(hours_later):
        operator.set_clock(start + hours_later * HOUR_SECONDS)
        send_event(diner, build_signed_event(diner, event="exit")).ok  # noqa: B018
        send_event(diner).ok  # noqa: B018
        return [entry["at"] for entry in diner.get("/inbox")["venues"]]

    assert get_notification_times(0) == get_notification_times(2.5) != []
    background = diner.call("POST", "/sightings", {"venue": "mensa", "background": True}).ok
    assert (background["notify"], len(background["venues"][0]["dishes"])) == (False, 2)
    first = get_notification_times(2.9)
    operator.set_clock(start + 3.1 * HOUR_SECONDS)
    assert get_inbox_venue_ids(diner) == []
    assert get_notification_times(3.1) > first


def test_of_racing_events_one_notifies(diner, tmp_path):
    def handle_event(number):
        own = create_local_context(tmp_path / "data")
        return handle_location_event(
            own, read, LocationEvent(str(number), time.time(), LocationObservation(["mensa"]))
        )

    read = diner.api.app_context.diners.require(diner.id)
    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(handle_event, range(8))) == 1
    diner.call("DELETE").ok  # noqa: B018
    assert not handle_event(9)
    assert diner.id not in str(list(diner.api.app_context.documents.scan()))


def test_an_expired_inbox_leaves_the_database_file(diner, tmp_path):
    send_event(diner).ok  # noqa: B018
    app_context = diner.api.app_context
    notice = app_context.diners.require(diner.id).outing.notices[0]
    app_context.documents._clock = lambda: time.time() + 4 * HOUR_SECONDS
    run_expiry_and_delivery(app_context)
    stored = b"".join(path.read_bytes() for path in (tmp_path / "data").glob("palate.db*"))
    assert notice.id.encode() not in stored


def send_owntracks_message(diner, password, message):
    basic = base64.b64encode(f"palate:{password}".encode()).decode()
    body = json.dumps({"tst": int(time.time())} | message).encode() if message else b""
    return diner.api.send(
        "POST", "/v1/webhooks/owntracks", {"Authorization": f"Basic {basic}"}, body
    )


def create_owntracks_password(diner):
    return diner.call("POST", "/location-sharing/owntracks").ok["password"]


TRANSITION = {"_type": "transition", "event": "enter", "wtst": 1, "tid": "JP", "acc": 10}


@pytest.mark.parametrize(
    ("message", "is_notified"),
    [
        (
            TRANSITION
            | {"rid": "f7676c", "desc": "mensa", "t": "b", "lat": 0, "lon": 0, "acc": 900},
            1,
        ),
        (TRANSITION | {"rid": "f7676c", "desc": "My lunch place", "t": "c", **HERE}, 1),
        (TRANSITION | {"desc": "mensa", "t": "c", **HERE, "acc": 900}, 0),
        (TRANSITION | {"desc": "mensa", "event": "leave"}, 0),
        (
            {
                "_type": "beacon",
                "uuid": UUID.upper(),
                "major": 1,
                "minor": 1,
                "rssi": -70,
                "acc": 2,
            },
            1,
        ),
        ({"_type": "location", **HERE, "acc": 12, "batt": 80, "t": "u"}, 1),
        ({"_type": "location", **HERE, "tst": 1_700_000_000}, 0),
        ({"_type": "waypoint", "desc": "mensa"}, 0),
        ({"_type": "beacon", "uuid": UUID}, 0),
        ({"_type": "location", **HERE, "tst": None}, 0),
        (TRANSITION | {"desc": "mensa", "t": "c", "lat": 0, "lon": 0}, 0),
        (None, 0),
    ],
)
def test_owntracks(diner, message, is_notified):
    assert send_owntracks_message(diner, create_owntracks_password(diner), message).ok == []
    assert get_inbox_venue_ids(diner) == ["mensa"] * is_notified


def test_an_owntracks_password_opens_nothing_else(diner):
    old, password, message = (
        create_owntracks_password(diner),
        create_owntracks_password(diner),
        {"_type": "location", **HERE},
    )
    for wrong in (old, diner.token, ""):
        assert (
            send_owntracks_message(diner, wrong, message)
            .headers["WWW-Authenticate"]
            .startswith("Basic")
        )
    diner.api.call("GET", f"/v1/diners/{diner.id}/export", None, password).expect_problem(403)
    send_owntracks_message(diner, password, message | {"lat": 123}).expect_problem(422)
    diner.call("DELETE").ok  # noqa: B018
    assert send_owntracks_message(diner, password, message).ok == []


def sample_event(name, **replacements):
    text = (ROOT / f"events/beacon-{name}.json").read_text()
    for placeholder, value in replacements.items():
        text = text.replace(placeholder, value)
    return json.loads(text)


def test_the_sample_events_of_both_webhooks_reach_the_inbox(operator, diner):
    stall = {"uuid": "7a1a7e00-f00d-4c0a-9b5e-5a3d1e0c0001", "major": 1, "minor": 1}
    operator.open("noodle-bar", beacons=[stall])
    user = operator.api.call("POST", "/v1/admin/diners", {"user_id": "customer-1042"}, operator.key)
    user = DinerClient(operator.api, user.ok["id"], operator.key)
    user.call("PUT", "/location-sharing", {"enabled": True}).ok  # noqa: B018
    now, basic = (
        datetime.now(UTC),
        base64.b64encode(f"a:{create_owntracks_password(diner)}".encode()).decode(),
    )
    times = {"1798891200": str(int(now.timestamp())), "2027-01-02T12:00:00Z": now.isoformat()}
    signature = Webhook(SECRET).sign("msg_1", now, sample_event("signed", **times)["body"])
    for event in (
        sample_event("owntracks", BASIC=basic, **times),
        sample_event("signed", SENT=times["1798891200"], SIGNATURE=signature, **times),
    ):
        assert function.handler.handle(event, operator.app_context)["statusCode"] == 200
    assert get_inbox_venue_ids(diner) == get_inbox_venue_ids(user) == ["noodle-bar"]


def test_amazon_location(operator, diner):
    operator.open("noodle-bar", 2, location={"lat": 38.7069, "lon": -9.1456})
    event = sample_event("amazon-location", DINER_ID=diner.id)
    operator.set_clock(datetime.fromisoformat(event["detail"]["SampleTime"]).timestamp() + 10**9)
    now = {"SampleTime": datetime.fromtimestamp(operator.app_context.clock(), UTC).isoformat()}

    def send_geofence_event(**changes):
        changed = event | {"detail": event["detail"] | now | changes}
        assert function.handler.handle(changed, operator.app_context) == {}
        return get_inbox_venue_ids(diner)

    assert (
        send_geofence_event(EventType="EXIT")
        == send_geofence_event(DeviceId="nobody")
        == send_geofence_event(GeofenceId="x", Position=[0, 0])
        == []
    )
    assert (
        send_geofence_event(Accuracy={"Horizontal": 500})
        == send_geofence_event(SampleTime=None)
        == []
    )
    assert send_geofence_event() == send_geofence_event() == ["noodle-bar"]


@pytest.fixture
def backend():
    """Mock the operator's backend, which returns `statuses` in order and records `requests`."""

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            server.requests.append((body, dict(self.headers)))
            self.send_response(server.statuses.pop(0))
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Receiver)
    server.requests, server.statuses = [], [500, 307, 204]
    server.target = build_webhook_target(f"http://127.0.0.1:{server.server_port}/hook", None)
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()


def test_the_operator_gets_one_signed_webhook_however_often_it_is_tried(operator, backend):
    diner, start = create_consenting_diner(operator, backend.target), time.time()
    send_event(diner).ok, send_event(diner).ok
    for seconds, tries in ((0, 1), (2, 1), (10, 2), (60, 3), (900, 3)):
        operator.set_clock(start + seconds)
        run_expiry_and_delivery(operator.app_context)
        assert len(backend.requests) == tries
    events = [Webhook(backend.target.secret).verify(*request) for request in backend.requests]
    assert len({headers["webhook-id"] for _, headers in backend.requests}) == 1
    data = events[-1]["data"]
    assert (data["diner_id"], data["venue"]["id"]) == (diner.id, "mensa")
    assert sorted(data["dishes"], key=str) == [
        {"id": "dal", "title": "Dal"},
        {"id": "stew", "title": "Beef Stew"},
    ]


def test_nothing_is_sent_for_a_diner_who_has_been_erased(operator, backend):
    diner = create_consenting_diner(operator, backend.target)
    send_event(diner).ok, diner.call("DELETE").ok
    assert diner.id not in str(list(operator.app_context.documents.scan()))
    run_expiry_and_delivery(operator.app_context)
    assert backend.requests == []


def test_on_aws_the_webhook_waits_in_sqs_and_a_failure_to_queue_it_is_retried(on_aws, backend):
    sqs, diner = (
        boto3.client("sqs"),
        create_consenting_diner(OperatorClient(Api(on_aws)), backend.target),
    )
    url, event = sqs.create_queue(QueueName="hooks")["QueueUrl"], build_signed_event(diner)
    override_context(on_aws, outbox=SqsOutbox(f"{url}-missing"))
    send_event(diner, event).expect_problem(500)
    override_context(on_aws, outbox=SqsOutbox(url))
    send_event(diner, event).ok  # noqa: B018
    (message,) = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=9)["Messages"]
    records = {"Records": [{"messageId": "m", "body": message["Body"]}]}
    failures = [function.handler.handle(records, on_aws)["batchItemFailures"] for _ in range(3)]
    assert failures == [[{"itemIdentifier": "m"}]] * 2 + [[]]
    assert len(find_nearby_venues(diner, venue="mensa")) == 1
