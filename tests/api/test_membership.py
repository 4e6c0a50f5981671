"""Tests for closed sign-up and for the expiry of inactive anonymous diners."""

import time
from dataclasses import replace

import pytest

from palate.bootstrap import create_membership_policy
from palate.common.errors import InvalidInputError
from palate.common.settings import Settings
from palate.models.feedback import FeedbackEvent
from palate.models.membership import MembershipPolicy
from palate.repositories.operator_keys import create_key
from tests.support.api import Api, DinerClient
from tests.support.care import create_dietitian
from tests.support.catalogs import build_dish, publish_dishes
from tests.support.context import override_context
from tests.venues.scenario import OperatorClient

DAY_SECONDS = 24 * 3600


def advance_clock(app_context, days):
    now = time.time() + days * DAY_SECONDS
    app_context.documents._clock = lambda: now
    override_context(app_context, clock=lambda: now)


def test_with_sign_up_closed_only_the_operator_makes_diners(api):
    earlier = api.create_diner()
    override_context(
        api.app_context,
        membership=create_membership_policy(Settings({"PALATE_OPEN_SIGN_UP": "False"})),
    )
    assert "closed" in api.call("POST", "/v1/diners", {}).expect_problem(403)
    api.call("POST", "/v1/diners", {}, earlier.token).expect_problem(403)
    OperatorClient(api).open("a")
    api.call(
        "POST", "/v1/diners", {}, create_key(api.app_context.documents, "", 0, "a").text
    ).expect_problem(403)
    key = create_key(api.app_context.documents, "", 0).text
    assert DinerClient(api, **api.call("POST", "/v1/diners", {}, key).ok).get("/profile")
    assert earlier.get("/profile")


@pytest.mark.parametrize("setting", [{"PALATE_OPEN_SIGN_UP": "no"}, {"PALATE_IDLE_DAYS": "-1"}])
def test_a_setting_that_is_not_understood_is_refused(setting):
    with pytest.raises(InvalidInputError, match=next(iter(setting))):
        create_membership_policy(Settings(setting))


def test_only_an_anonymous_diner_who_stays_away_expires_and_then_whole(each_backend):
    publish_dishes(each_backend, [build_dish("Dal", "lentils")])
    api = Api(each_backend)
    key = create_key(each_backend.documents, "", 0).text
    gone, returns, client = (
        api.create_diner(),
        api.create_diner(allergens=["egg"]),
        api.create_diner(),
    )
    customer = DinerClient(
        api, api.call("POST", "/v1/admin/diners", {"user_id": "1"}, key).ok["id"], key
    )
    create_dietitian(client)
    for diner in (gone, returns):
        diner.call("POST", "/plan", {"days": 1, "meals": ["lunch"]}).ok  # noqa: B018
        each_backend.diners.update(each_backend.diners.load(diner.id), with_a_long_history)

    for days in (364, 728):
        advance_clock(each_backend, days)
        assert returns.get("/dishes")["dishes"]
    gone.call("GET", "/profile").expect_problem(401)
    assert not any(gone.id in str(document) for document in each_backend.documents.scan())
    held = returns.get("/export")
    assert (len(held["feedback"]), held["plan"]["days"]) == (600, 1)
    assert held["profile"]["restrictions"][0]["allergens"] == ["egg"]
    assert [caller.get("/export")["expires_at"] for caller in (client, customer)] == [None, None]


def with_a_long_history(diner):
    events = [FeedbackEvent(1, "chose", None, n, {}) for n in range(600)]
    return replace(diner, feedback=diner.feedback.with_recent_events(events))


def test_a_visit_rewrites_the_expiry_at_most_once_a_month_and_0_keeps_for_ever(api):
    diner = api.create_diner()
    before = list(api.app_context.documents.scan())
    advance_clock(api.app_context, 29)
    diner.get("/profile")
    assert list(api.app_context.documents.scan()) == before
    override_context(api.app_context, membership=MembershipPolicy(idle_days=0))
    diner.get("/profile")
    assert {document.expires for document in api.app_context.documents.scan()} == {None}
