import pytest

from palate.bootstrap import create_context
from tests.support.api import Api
from tests.support.catalogs import build_dish, load_sample_dishes, publish_dishes
from tests.support.context import override_context


def get_dish_ids(screen):
    return [dish["id"] for dish in screen["dishes"]]


def test_the_open_screen_stays_until_it_is_answered(sample_api):
    diner = sample_api.create_diner()
    first = diner.get("/quiz")
    diner.update_profile(goals={"protein": "increase"})
    assert diner.get("/quiz") == first
    second = diner.submit_answer(first, get_dish_ids(first)[:2]).ok
    assert diner.get("/quiz") == second
    assert second["step"] == 2


def test_the_same_answer_twice_counts_once(sample_api):
    diner = sample_api.create_diner()
    first = diner.get("/quiz")
    second = diner.submit_answer(first, get_dish_ids(first)[:2]).ok
    assert diner.submit_answer(first, get_dish_ids(first)[1::-1]).ok == second
    assert len(diner.get("/export")["quiz"]["answered"]) == 1


def test_bad_answers_change_nothing(sample_api):
    diner = sample_api.create_diner()
    assert "Get the quiz first" in diner.submit_answer({"step": 1}).expect_problem(409)
    first = diner.get("/quiz")
    second = diner.submit_answer(first).ok
    third = diner.submit_answer(second).ok
    before = diner.get("/export")

    assert "already answered" in diner.submit_answer(first).expect_problem(409)
    assert "already answered" in diner.submit_answer(
        second, get_dish_ids(second)[:1]
    ).expect_problem(409)
    assert "open screen is step 3" in diner.submit_answer({"step": 9}).expect_problem(409)
    assert get_dish_ids(first)[0] in diner.submit_answer(
        third, [get_dish_ids(third)[0], get_dish_ids(first)[0]]
    ).expect_problem(422)
    assert "liked is missing" in diner.call("POST", "/quiz/answers", {"step": 3}).expect_problem(
        422
    )
    assert diner.get("/export") == before


@pytest.mark.parametrize(
    ("size", "screens"),
    [(1, []), (2, [2]), (5, [5]), (11, [10]), (15, [10, 5]), (25, [10, 10, 2, 2])],
)
def test_a_small_menu_gives_a_short_quiz_and_all_its_dishes(api, size, screens):
    publish_dishes(api.app_context, [build_dish(f"Dish {number}") for number in range(size)])
    diner = api.create_diner()
    taken = diner.complete_quiz(lambda dish: dish["id"].endswith("1"))
    assert [len(screen["dishes"]) for screen in taken] == screens
    assert {screen["steps"] for screen in taken} <= {len(screens)}
    assert len(diner.get_recommended_ids()) == size


def test_no_dish_is_shown_twice_and_the_stored_quiz_is_small(sample_api):
    diner = sample_api.create_diner()
    shown = [
        item for screen in diner.complete_quiz(lambda item: True) for item in get_dish_ids(screen)
    ]
    assert len(set(shown)) == len(shown) == 46
    stored = sample_api.app_context.documents.get(f"diner#{diner.id}", "now#quiz")
    assert len(stored.pk + stored.sk + stored.body) < 950


def test_the_last_answer_counts(api):
    publish_dishes(
        api.app_context, [build_dish(name) for name in ("Dal", "Pho", "Paella", "Ramen", "Gumbo")]
    )
    for favourite in ("Dal", "Gumbo"):
        diner = api.create_diner()
        diner.complete_quiz(lambda dish, favourite=favourite: dish["id"] == favourite)
        best = diner.get("/recommendations")["dishes"][0]
        assert (best["id"], best["reasons"]) == (favourite, ["You picked this in the quiz"])


def test_stopping_early_keeps_the_answers_and_restarting_drops_them(sample_api):
    diner = sample_api.create_diner()
    untouched, first = diner.get_recommended_ids(), diner.get("/quiz")
    second = diner.submit_answer(first, get_dish_ids(first)[:1]).ok
    assert diner.call("POST", "/quiz/finish").ok["done"]
    assert diner.get("/quiz")["done"]
    diner.submit_answer(second).expect_problem(409)
    assert diner.get_recommended_ids() != untouched

    again = diner.call("POST", "/quiz/restart").ok
    assert (again["step"], again["done"]) == (1, False)
    assert get_dish_ids(again) != get_dish_ids(first)
    assert diner.call("POST", "/quiz/restart").ok == again
    assert diner.get_recommended_ids() == untouched


def test_a_stricter_profile_replaces_the_open_screen(api):
    nutty = [build_dish(f"Satay {number}", "peanuts", "rice") for number in range(8)]
    publish_dishes(
        api.app_context, [*nutty, *(build_dish(f"Dal {n}", "lentils") for n in range(4))]
    )
    diner = api.create_diner()
    assert any("Satay" in dish_id for dish_id in get_dish_ids(diner.get("/quiz")))
    diner.update_profile(allergens=["peanut"])
    screen = diner.get("/quiz")
    assert (screen["step"], sorted(get_dish_ids(screen))) == (1, [f"Dal {n}" for n in range(4)])


def test_a_quiz_goes_on_in_a_new_catalog(api):
    publish_dishes(api.app_context, load_sample_dishes())
    diner = api.create_diner()
    first = diner.get("/quiz")
    second = diner.submit_answer(first, get_dish_ids(first)[:3]).ok
    gone = {get_dish_ids(first)[0], get_dish_ids(second)[0]}
    publish_dishes(
        api.app_context, [dish for dish in reversed(load_sample_dishes()) if dish.id not in gone]
    )

    screens = diner.complete_quiz()
    assert [screen["step"] for screen in screens] == list(range(2, 16))
    assert gone.isdisjoint([*get_dish_ids(screens[0]), *diner.get_recommended_ids()])
    assert diner.get("/export")["quiz"]["answered"][0][0]["picked"]


def test_an_answer_makes_one_read_and_one_write(on_aws):
    publish_dishes(on_aws, load_sample_dishes())
    diner = Api(on_aws).create_diner()
    screen = diner.submit_answer(diner.get("/quiz")).ok
    calls = []
    for store in (on_aws.documents, on_aws.files):
        store._client.meta.events.register(
            "before-call", lambda model, **_: calls.append(model.name)
        )
    diner.submit_answer(screen).ok  # noqa: B018
    assert calls == ["Query", "PutItem"]


def test_the_time_that_each_screen_takes_is_recorded(api):
    publish_dishes(api.app_context, load_sample_dishes())
    diner, now = api.create_diner(), [2e9]
    override_context(api.app_context, clock=lambda: now[0])
    for seconds in (12.3, 7200, 1.5):
        screen = diner.get("/quiz")
        now[0] += seconds
        diner.submit_answer(diner.get("/quiz")).ok  # noqa: B018
        diner.submit_answer(screen).ok  # noqa: B018
    assert diner.get("/export")["quiz"]["seconds"] == [12.3, None, 1.5]


def test_confidence_follows_the_answers_and_results_are_offered_before_the_end(sample_api):
    soups = {dish.id for dish in load_sample_dishes() if "Soup" in dish.tags}
    keen, bored = sample_api.create_diner(), sample_api.create_diner()
    screens = keen.complete_quiz(lambda dish: dish["id"] in soups)
    bored.complete_quiz()
    ready = [screen["ready"] for screen in screens]
    assert ready == sorted(ready)
    assert (ready[3], ready[-1]) == (False, True)
    assert screens[0]["confidence"] == 0.5
    assert bored.get("/quiz")["confidence"] < 0.2 < 0.35 < keen.get("/quiz")["confidence"]
    assert len(soups.intersection(keen.get_recommended_ids("limit=10"))) >= 8


def test_a_dismissed_dish_is_not_in_the_quiz(api):
    publish_dishes(api.app_context, [build_dish(f"Dish {number}") for number in range(5)])
    diner = api.create_diner()
    diner.get("/quiz")
    diner.call("POST", "/feedback", {"dish": "Dish 0", "event": "dismissed"}).ok  # noqa: B018
    assert sorted(get_dish_ids(diner.get("/quiz"))) == [f"Dish {number}" for number in range(1, 5)]


def test_a_quiz_goes_on_under_the_papers_engine(api):
    publish_dishes(api.app_context, load_sample_dishes())
    diner, app_context = api.create_diner(), api.app_context
    diner.submit_answer(diner.get("/quiz")).ok  # noqa: B018
    diner.api = Api(create_context(app_context.documents, app_context.files, "yum-me", 0))
    screens = diner.complete_quiz(lambda dish: "Soup" in dish["title"])
    assert [screen["step"] for screen in screens] == list(range(2, 16))
    assert (screens[-1]["confidence"], screens[-1]["ready"]) == (None, False)
    assert len(diner.get_recommended_ids("limit=10")) == 10
