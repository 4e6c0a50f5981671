"""Tests for the usage metrics: quiz starts, completion, duration and acceptance."""

import json

import pytest

from palate.repositories.diner_sample import ScanBudget
from palate.repositories.operator_keys import create_key
from palate.services.accounts import find_or_create_diner
from palate.services.usage_report import build_usage_report
from palate.storage.documents import Document
from palate_batch.ratings.load import load_ratings
from palate_batch.ratings.options import RatingsReadOptions
from palate_batch.ratings.table import read_ratings
from tests.support.api import DinerClient
from tests.support.catalogs import load_sample_dishes, publish_dishes
from tests.support.context import override_context
from tests.training.synthetic_ratings import write_table

DISHES = [dish.id for dish in load_sample_dishes()]


@pytest.fixture
def wait(api):
    """Return a function that advances the clock by a number of seconds."""
    publish_dishes(api.app_context, load_sample_dishes())
    now = [1_900_000_000.0]
    override_context(api.app_context, clock=lambda: now[0])

    def advance_clock(seconds):
        now[0] += seconds

    return advance_clock


def simulate_quiz(diner, wait, screens, seconds=2, finish=True):
    screen = diner.get("/quiz")
    for _ in range(screens):
        wait(seconds)
        screen = diner.submit_answer(screen, [screen["dishes"][0]["id"]]).ok
    if finish:
        assert diner.call("POST", "/quiz/finish").ok["done"]
    return diner


def send_feedback(diner, number, **report):
    assert diner.call("POST", "/feedback", {"dish": DISHES[number], **report}).ok["counted"]


def test_starts_completion_and_duration(api, admin, wait):
    api.create_diner()
    simulate_quiz(api.create_diner(), wait, 0, finish=False)
    simulate_quiz(api.create_diner(), wait, 1, finish=False)
    simulate_quiz(api.create_diner(), wait, 15, finish=False)
    simulate_quiz(api.create_diner(), wait, 1, seconds=3600)
    for seconds in (1, 2, 3, 4):
        simulate_quiz(api.create_diner(), wait, 2, seconds)
    found = admin("GET", "/usage").ok
    assert (found["diners"], found["sample"]) == (9, False)
    assert found["quizzes"] == {
        "started": 8,
        "finished": 6,
        "finished_early": 5,
        "completion": 0.75,
        "answered": [7, 5] + [1] * 13,
    }
    assert found["duration"] == {"quizzes": 5, "median_seconds": 6, "slowest_tenth_seconds": 21.2}


def test_acceptance_is_of_the_last_verdicts_after_the_quiz(api, admin, wait):
    send_feedback(simulate_quiz(api.create_diner(), wait, 1, finish=False), 0, rating=1)
    for _ in range(5):
        diner = api.create_diner()
        send_feedback(diner, 0, rating=1)
        wait(60)
        simulate_quiz(diner, wait, 1)
        send_feedback(diner, 1, rating=5)
        send_feedback(diner, 2, event="chose")
        send_feedback(diner, 3, event="dismissed")
        send_feedback(diner, 4, rating=5)
        send_feedback(diner, 4, rating=3)
        send_feedback(diner, 5, event="dismissed")
        send_feedback(diner, 5, rating=4)
    acceptance = admin("GET", "/usage").ok["acceptance"]
    assert acceptance == {"diners": 5, "judged": 20, "liked": 15, "rate": 0.75}


def test_an_imported_history_changes_no_figure(api, admin, wait, tmp_path):
    key = create_key(api.app_context.documents, "", 0).text
    for user in range(5):
        diner = DinerClient(api, admin("POST", "/diners", {"user_id": user}).ok["id"], key)
        simulate_quiz(diner, wait, 1)
        send_feedback(diner, 0, rating=5, id="a")
        send_feedback(diner, 1, event="dismissed", id="b")
    before = admin("GET", "/usage").ok
    assert before["acceptance"]["rate"] == 0.5

    days = {2: "2020-01-01", 3: "2030-06-01"}
    rows = [(user, DISHES[number], day) for user in range(8) for number, day in days.items()]
    orders = write_table(tmp_path / "orders.csv", rows, "user,dish,date")
    load_ratings(api.app_context, read_ratings(orders, RatingsReadOptions()))
    assert admin("GET", "/usage").ok == before | {"diners": 8, "passed_over": 5}


def test_nothing_is_told_of_a_few_diners(api, admin, wait):
    diners = [simulate_quiz(api.create_diner(allergens=["lupin"]), wait, 1) for _ in range(4)]
    for diner in diners:
        send_feedback(diner, 0, rating=5)
    found = admin("GET", "/usage").ok
    assert found["duration"] is found["acceptance"] is None
    assert found["quizzes"]["completion"] is found["quizzes"]["answered"] is None
    assert not any(word in json.dumps(found) for word in ("lupin", *(d.id for d in diners)))


def test_reading_stops_at_each_bound(each_backend):
    for user in range(12):
        find_or_create_diner(each_backend.diners, str(user), 0)

    def read_usage(**bounds):
        found = build_usage_report(each_backend.documents, ScanBudget(**bounds))
        return found.diners, found.sample

    assert read_usage() == read_usage(diners=12) == (12, False)
    assert read_usage(diners=5) == (5, True)
    assert read_usage(seconds=-1) == (0, True)
    diners, is_sample = read_usage(bytes=4000)
    assert is_sample and 0 < diners < 12


def test_documents_of_other_kinds_count_against_the_bound(local, monkeypatch):
    read = []

    def generate_documents():
        while True:
            read.append(Document(f"erased#{len(read)}", "mark", "{}"))
            yield read[-1]

    monkeypatch.setattr(local.documents, "scan", generate_documents)
    assert build_usage_report(local.documents, ScanBudget(bytes=10_000)).sample
    assert len(read) <= 100
