"""Tests that a longer or disabled idle period also applies to inactive diners."""

import json

import httpx
import pytest

from palate.models.membership import MembershipPolicy
from palate.repositories.diners import DinerRepository
from palate.storage.documents import DocumentCopy
from palate_functions.registry import FUNCTIONS
from tests.api.test_membership import DAY_SECONDS, advance_clock, with_a_long_history
from tests.support.api import Api, HttpApi
from tests.support.context import override_context
from tests.support.server import run_server
from tests.support.template import DECLARED, ROOT, get_event_sources

EVENT = json.loads((ROOT / "events/retention-schedule.json").read_text())


def set_idle_days(app_context, idle_days):
    override_context(app_context, membership=MembershipPolicy(idle_days=idle_days))
    assert FUNCTIONS["retention"].handle(EVENT, app_context) == {}


def get_days_left(app_context, diner):
    """Return the days until the expiry that all of the diner's documents share."""
    (expires,) = {document.expires for document in app_context.documents.query(f"diner#{diner.id}")}
    assert expires == app_context.diners.require(diner.id).account.expires
    return expires and round((expires - app_context.clock()) / DAY_SECONDS)


def write_account_in_format_2(app_context, diner, version):
    account = app_context.documents.get(f"diner#{diner.id}", "now#account")
    fields = json.loads(account.body) | {"format": 2}
    del fields["idle_days"]
    copy = account._replace(body=json.dumps(fields), version=version)
    app_context.documents.commit(DocumentCopy(copy, account.version))


def test_0_keeps_every_document_of_a_diner_who_stays_away(each_backend):
    diner = Api(each_backend).create_diner(allergens=["egg"])
    each_backend.diners.update(each_backend.diners.load(diner.id), with_a_long_history)
    set_idle_days(each_backend, 0)
    assert get_days_left(each_backend, diner) is None
    advance_clock(each_backend, 4000)
    assert diner.get("/profile")["allergens"] == ["egg"]
    assert len(each_backend.diners.load_past_events(each_backend.diners.load(diner.id))) > 0


def test_a_longer_period_counts_from_the_last_visit(each_backend):
    override_context(each_backend, membership=MembershipPolicy(idle_days=120))
    absent, returning = Api(each_backend).create_diner(), Api(each_backend).create_diner()
    advance_clock(each_backend, 100)
    returning.get("/profile")
    advance_clock(each_backend, 110)
    set_idle_days(each_backend, 240)
    assert [get_days_left(each_backend, diner) for diner in (absent, returning)] == [150, 250]
    advance_clock(each_backend, 261)
    absent.call("GET", "/profile").expect_problem(401)


@pytest.mark.parametrize("idle_days", [365, 30])
def test_an_equal_or_shorter_period_writes_nothing(each_backend, idle_days):
    Api(each_backend).create_diner()
    before = list(each_backend.documents.scan())
    advance_clock(each_backend, 200)
    set_idle_days(each_backend, idle_days)
    assert list(each_backend.documents.scan()) == before


@pytest.mark.parametrize(
    ("version", "idle_days", "expected_days"), [(1, 120, 30), (1, 240, 160), (2, 240, 260)]
)
def test_an_account_in_format_2_is_extended_once(each_backend, version, idle_days, expected_days):
    override_context(each_backend, membership=MembershipPolicy(idle_days=120))
    diner = Api(each_backend).create_diner()
    write_account_in_format_2(each_backend, diner, version)
    for day in (100, 110):
        advance_clock(each_backend, day)
        set_idle_days(each_backend, idle_days)
        assert get_days_left(each_backend, diner) == expected_days - (day - 100)


def test_a_diner_who_is_erased_during_the_run_stays_erased(each_backend, monkeypatch):
    diner, scan_accounts = Api(each_backend).create_diner(), DinerRepository.scan_accounts

    def scan_then_erase(records):
        yield from scan_accounts(records)
        assert diner.call("DELETE").status == 204

    monkeypatch.setattr(DinerRepository, "scan_accounts", scan_then_erase)
    set_idle_days(each_backend, 0)
    assert each_backend.documents.query(f"diner#{diner.id}") == []


@pytest.mark.parametrize(("idle_days", "expected_status"), [(0, 200), (730, 200), (365, 401)])
def test_serve_applies_the_period_before_it_deletes(local, tmp_path, idle_days, expected_status):
    advance_clock(local, -400)
    diner = Api(local).create_diner(allergens=["egg"])
    with (
        run_server("serve", "--data", tmp_path / "data", "--idle-days", idle_days) as address,
        httpx.Client(base_url=address) as client,
    ):
        diner.api = HttpApi(client)
        assert diner.call("GET", "/profile").status == expected_status


def test_the_stack_applies_the_period_after_each_update_and_daily():
    (rule,) = get_event_sources(DECLARED["retention"], "EventBridgeRule")
    assert rule["Pattern"]["detail"]["stack-id"] == ["AWS::StackId"]
    assert "UPDATE_COMPLETE" in rule["Pattern"]["detail"]["status-details"]["status"]
    assert get_event_sources(DECLARED["retention"], "Schedule") == [{"Schedule": "rate(1 day)"}]
