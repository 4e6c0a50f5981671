from dataclasses import replace
from datetime import UTC, datetime

import pytest

from palate.catalog.dish_table import compute_dish_key
from palate.common.errors import NotFoundError
from palate.models.feedback import MAX_EVENTS, MAX_RECENT_EVENTS, FeedbackEvent
from tests.support.api import Api
from tests.support.catalogs import publish_dishes
from tests.support.context import override_context
from tests.training.synthetic_ratings import MENU

# A Monday.
NOON = datetime(2027, 1, 4, 12, tzinfo=UTC).timestamp()


@pytest.fixture
def diner(api):
    publish_dishes(api.app_context, MENU)
    override_context(api.app_context, clock=lambda: NOON)
    return api.create_diner()


def send_feedback(diner, dish="fish-rice", **report):
    return diner.call("POST", "/feedback", {"dish": dish, **report})


def get_stored_feedback(diner):
    return diner.get("/export")["feedback"]


def with_history(count):
    events = [
        FeedbackEvent(compute_dish_key("fish-rice"), "chose", None, n + 1, {}) for n in range(count)
    ]
    return lambda diner: replace(diner, feedback=diner.feedback.with_recent_events(events))


@pytest.mark.parametrize("marks", [{}, {"id": "order-7"}, {"at": "2027-01-03T19:00:00+01:00"}])
def test_a_retry_counts_once(diner, marks):
    receipts = [send_feedback(diner, event="chose", **marks).ok for _ in range(2)]
    assert receipts == [{"counted": True, "events": 1}, {"counted": False, "events": 1}]


def test_the_same_dish_again_later_or_elsewhere_is_another_event(diner):
    send_feedback(diner, event="chose")
    assert send_feedback(diner, event="chose", context={"venue": "north"}).ok["counted"]
    assert send_feedback(diner, event="chose", id="second helping").ok["counted"]
    override_context(diner.api.app_context, clock=lambda: NOON + 3600)
    assert send_feedback(diner, event="chose").ok["events"] == 4


@pytest.mark.parametrize(
    ("zone", "report", "context"),
    [
        (None, {}, {}),
        ("Europe/Berlin", {}, {"meal_time": "lunch", "weekday": "monday"}),
        ("America/New_York", {}, {"meal_time": "breakfast", "weekday": "monday"}),
        ("Europe/Berlin", {"time_zone": "Pacific/Auckland"},
         {"meal_time": "late", "weekday": "tuesday"}),
        (None, {"at": "2027-01-02T19:30-05:00"}, {"meal_time": "dinner", "weekday": "saturday"}),
        (None, {"at": "2027-01-02T19:30Z"}, {}),
        ("America/New_York", {"at": "2027-01-02"}, {"weekday": "saturday"}),
        ("Europe/Berlin", {"context": {"Meal time": "Brunch", "company": 2}},
         {"meal_time": "brunch", "weekday": "monday", "company": "2"}),
    ],
)  # fmt: skip
def test_meal_time_and_weekday_are_local_and_never_guessed(diner, zone, report, context):
    diner.update_profile(time_zone=zone)
    send_feedback(diner, rating=4.5, **report)
    assert [event["context"] for event in get_stored_feedback(diner)] == [context]


@pytest.mark.parametrize(
    ("report", "status", "cause"),
    [
        ({}, 422, "either a rating"),
        ({"rating": 6}, 422, "rating: 6"),
        ({"rating": True}, 422, "rating"),
        ({"rating": 3, "event": "chose"}, 422, "either a rating"),
        ({"event": "ate"}, 422, "'dismissed'"),
        ({"rating": 3, "dish": "nothing"}, 422, "no dish with the id 'nothing'"),
        ({"rating": 3, "time_zone": "../Berlin"}, 422, "Europe/Berlin"),
        ({"rating": 3, "at": "2031-01-01T12:00Z"}, 422, "future"),
        ({"rating": 3, "at": "0001-01-01T00:00+05:00"}, 422, "year"),
        ({"rating": 3, "context": {"with": ["Ann"]}}, 422, "one word"),
        ({"rating": 3, "context": {"note": "x" * 500}}, 422, "400 bytes"),
        ({"rating": 3, "id": "first"}, 409, "already said"),
    ],
)
def test_bad_feedback_is_refused_and_changes_nothing(diner, report, status, cause):
    send_feedback(diner, rating=5, id="first")
    before = get_stored_feedback(diner)
    assert cause in send_feedback(diner, **report).expect_problem(status)
    assert get_stored_feedback(diner) == before


def test_without_a_model_feedback_still_steers_and_what_was_turned_down_stays_away(diner):
    send_feedback(diner, "beans-rice", rating=5)
    send_feedback(diner, "beans-kale", event="chose")
    send_feedback(diner, "beans-peas", event="dismissed")
    send_feedback(diner, "fish-rice", rating=1)
    order = diner.get_recommended_ids()
    assert {"beans-rice", "beans-kale"} < set(order[:4])
    assert {dish.id for dish in MENU} - set(order) == {"beans-peas", "fish-rice"}
    assert set(order) - set(diner.get_recommended_ids("limit=99&new=true")) == {
        "beans-rice",
        "beans-kale",
    }
    send_feedback(diner, "beans-peas", event="chose")
    assert "beans-peas" in diner.get_recommended_ids()


def test_a_retry_is_known_whatever_came_between(diner):
    dated = {"event": "chose", "dish": "soup-kale", "at": "2027-01-03T19:00"}
    send_feedback(diner, event="chose")
    send_feedback(diner, **dated)
    send_feedback(diner, rating=5)
    diner.update_profile(time_zone="Europe/Berlin")
    assert [
        send_feedback(diner, **again).ok["counted"] for again in ({"event": "chose"}, dated)
    ] == [False] * 2


def test_one_order_may_have_several_dishes(diner):
    assert [
        send_feedback(diner, dish.id, event="chose", id=17).ok["events"] for dish in MENU[:2]
    ] == [1, 2]


def test_a_low_rating_holds_against_older_ones_and_any_number_of_later_events(diner):
    send_feedback(diner, "soup-kale", rating=2.8)
    send_feedback(diner, "soup-kale", rating=5, at="2020-01-01T12:00Z")
    assert "soup-kale" not in diner.get_recommended_ids()
    for number in range(MAX_RECENT_EVENTS):
        send_feedback(diner, event="chose", id=number)
    assert "soup-kale" not in diner.get_recommended_ids()
    send_feedback(diner, "soup-kale", rating=4)
    assert "soup-kale" in diner.get_recommended_ids()


def test_a_long_history_is_kept_whole_exported_and_erased(each_backend):
    publish_dishes(each_backend, MENU)
    diner, records = Api(each_backend).create_diner(), each_backend.diners
    records.update(records.require(diner.id), with_history(MAX_EVENTS - 70))
    for number in range(70):
        assert send_feedback(diner, rating=4, id=str(number)).ok["counted"]
    assert "10,000" in send_feedback(diner, rating=4, id="one more").expect_problem(413)

    stale = records.require(diner.id)
    assert len(stale.feedback.recent) <= MAX_RECENT_EVENTS
    export = diner.call("GET", "/export")
    assert len({(event["at"], event["id"]) for event in export.json["feedback"]}) == MAX_EVENTS
    assert len(export.content) < 3_000_000
    ((_, past),) = records.iter_all()
    assert len(past) + len(stale.feedback.recent) == MAX_EVENTS

    diner.call("DELETE").ok  # noqa: B018
    with pytest.raises(NotFoundError):
        records.update(
            stale, lambda d: replace(d, feedback=d.feedback.model_copy(update={"past": 0}))
        )
    assert [document.sk for document in each_backend.documents.scan()] == ["mark"]


def test_a_retry_with_an_id_counts_once_however_late(api):
    publish_dishes(api.app_context, MENU)
    diner, order = api.create_diner(), {"dish": MENU[0].id, "event": "chose"}
    for number in range(300):
        assert diner.call("POST", "/feedback", order | {"id": number}).ok["counted"]
    assert diner.call("POST", "/feedback", order | {"id": 0}).ok == {
        "counted": False,
        "events": 300,
    }
