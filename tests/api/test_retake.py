"""Tests that a retake keeps the old answers until the new quiz has an answer."""

import pytest

from tests.support.api import Api
from tests.support.catalogs import load_sample_dishes, publish_dishes


def get_picks(diner, field="quiz"):
    quiz = diner.get("/export")[field]
    return quiz and [[d["id"] for d in screen if d["picked"]] for screen in quiz["answered"]]


def pick_first_dish(diner):
    screen = diner.get("/quiz")
    dish_id = screen["dishes"][0]["id"]
    diner.submit_answer(screen, [dish_id]).ok  # noqa: B018
    return dish_id


@pytest.fixture
def diner(each_backend):
    """Return a diner who finished a quiz after one pick."""
    publish_dishes(each_backend, load_sample_dishes()[:60])
    diner = Api(each_backend).create_diner()
    pick_first_dish(diner)
    assert diner.call("POST", "/quiz/finish").ok["done"]
    return diner


def test_the_old_answers_count_whenever_the_new_quiz_has_none(diner):
    old_picks, old_results = get_picks(diner), diner.get_recommended_ids()
    screen = diner.call("POST", "/quiz/retake").ok
    assert (screen["step"], screen["done"], screen["uses_previous"]) == (1, False, True)
    assert diner.call("POST", "/quiz/retake").ok == diner.get("/quiz") == screen
    assert (get_picks(diner), diner.get_recommended_ids()) == (old_picks, old_results)

    dish_id = pick_first_dish(diner)
    assert not diner.get("/quiz")["uses_previous"]
    assert (get_picks(diner), get_picks(diner, "inactive_quiz")) == ([[dish_id]], old_picks)
    assert diner.get_recommended_ids() != old_results

    assert diner.call("POST", "/quiz/undo", {"step": 1}).ok["uses_previous"]
    assert (get_picks(diner), diner.get_recommended_ids()) == (old_picks, old_results)
    assert diner.call("POST", "/quiz/finish").ok["done"]
    assert (get_picks(diner), get_picks(diner, "inactive_quiz")) == (old_picks, None)
    assert diner.get_recommended_ids() == old_results


def test_the_old_answers_are_deleted_when_the_new_quiz_ends(diner):
    diner.call("POST", "/quiz/retake").ok  # noqa: B018
    dish_id = pick_first_dish(diner)
    assert diner.call("POST", "/quiz/finish").ok["done"]
    assert (get_picks(diner), get_picks(diner, "inactive_quiz")) == ([[dish_id]], None)


def test_a_restart_during_a_retake_deletes_the_old_answers(diner):
    diner.call("POST", "/quiz/retake").ok  # noqa: B018
    assert not diner.call("POST", "/quiz/restart").ok["uses_previous"]
    assert (get_picks(diner), get_picks(diner, "inactive_quiz")) == ([], None)
