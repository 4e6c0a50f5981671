"""Tests for undo, pairs-only quizzes, search, favourites and the taste map."""

from statistics import mean, median

import pytest

from palate.bootstrap import create_local_context
from tests.support.api import Api
from tests.support.catalogs import build_dish, load_sample_dishes, publish_dishes

SOUPS = {dish.id for dish in load_sample_dishes() if "Soup" in dish.tags}


def test_undo_reopens_the_latest_screen_and_forgets_its_answer(sample_api):
    diner = sample_api.create_diner()
    first = diner.get("/quiz")
    second = diner.submit_answer(first, [first["dishes"][0]["id"]]).ok
    diner.submit_answer(second)

    diner.call("POST", "/quiz/undo", {"step": 1}).expect_problem(409)
    for _ in "ab":
        assert diner.call("POST", "/quiz/undo", {"step": 2}).ok["dishes"] == second["dishes"]
    assert diner.call("POST", "/quiz/undo", {"step": 1}).ok["dishes"] == first["dishes"]
    assert diner.get("/export")["quiz"]["answered"] == []

    last = diner.complete_quiz()[-1]
    again = diner.call("POST", "/quiz/undo", {"step": 15}).ok
    assert (again["dishes"], again["done"]) == (last["dishes"], False)


def test_undo_does_not_reopen_a_dish_that_no_longer_fits(sample_api):
    diner = sample_api.create_diner()
    diner.submit_answer(diner.get("/quiz"))
    diner.update_profile(diets=["vegan"])
    shown = {dish["id"] for dish in diner.call("POST", "/quiz/undo", {"step": 1}).ok["dishes"]}
    assert shown
    assert shown <= set(diner.get_recommended_ids("limit=500&course=any"))


@pytest.mark.parametrize("engine", ["palate", "yum-me"])
def test_a_watch_gets_pairs_only(tmp_path, engine):
    api = Api(create_local_context(tmp_path, engine))
    publish_dishes(api.app_context, load_sample_dishes())
    diner, sizes = api.create_diner(), []
    assert diner.get("/quiz")["kind"] == "grid"
    screen = diner.get("/quiz?pairs=true")
    while not screen["done"]:
        sizes.append(len(screen["dishes"]))
        picks = {"step": screen["step"], "liked": [screen["dishes"][0]["id"]]}
        screen = diner.call("POST", "/quiz/answers?pairs=true", picks).ok
    assert sizes == [2] * 15


def test_search_finds_whole_words_with_titles_first_and_only_what_fits(api):
    publish_dishes(
        api.app_context,
        [
            build_dish("Dal", "lentils", "tomatoes"),
            build_dish("Tomato Sorbet", "tomatoes", "sugar", course="dessert"),
            build_dish("Tomato Satay", "tomatoes", "peanuts"),
            build_dish("Pilaf", "rice", cuisine="Persian"),
        ],
    )
    diner = api.create_diner(allergens=["peanut"])
    assert diner.get_recommended_ids("search=TOMATOES") == ["Tomato Sorbet", "Dal"]
    assert diner.get_recommended_ids("search=tomato&course=meal") == ["Dal"]
    assert diner.get_recommended_ids("search=lentil+tomato") == ["Dal"]
    assert diner.get_recommended_ids("search=persian") == ["Pilaf"]
    for words in ("satay", "???"):
        found = diner.call("POST", "/recommendations", {"search": words}).ok
        assert found["dishes"] == []
        assert f"search for {words}" in found["notes"][0]


def test_favourites_are_screened_and_compared_with_the_recommendations(sample_api):
    diner = sample_api.create_diner(goals={"calories": "reduce"})
    heaviest = sorted(load_sample_dishes(), key=lambda dish: -dish.nutrition.amounts["calories"])[
        :5
    ]
    for dish in heaviest:
        diner.call("POST", "/feedback", {"dish": dish.id, "rating": 5})
    diner.call("POST", "/feedback", {"dish": heaviest.pop(0).id, "rating": 3})
    calories = [dish.nutrition.amounts["calories"] for dish in heaviest]
    diner.update_profile(limits={"calories": {"max": calories[0] - 1}})

    found = diner.get("/favourites")
    assert [dish["id"] for dish in found["dishes"]] == [dish.id for dish in heaviest[:0:-1]]
    assert found["hidden"] == 1
    assert diner.get("/favourites?limit=0") == found | {"dishes": []}
    recommended = [
        dish["nutrition"]["calories"] for dish in diner.get("/recommendations")["dishes"]
    ]
    contrast = found["comparison"][0]
    assert (contrast["favourites"], contrast["recommended"]) == (
        median(calories),
        median(recommended),
    )


def test_the_map_shows_what_fits_and_where_the_diners_taste_lies(sample_api):
    diner = sample_api.create_diner(allergens=["milk"])
    diner.complete_quiz(lambda dish: dish["id"] in SOUPS)
    cells = diner.get("/map?side=12")["cells"]

    assert len({(cell["x"], cell["y"]) for cell in cells}) == len(cells) > 30
    assert {cell["id"] for cell in cells} <= set(diner.get_recommended_ids("limit=500&course=any"))
    assert {cell["id"] for cell in cells if cell["verdict"] == "liked"} <= SOUPS
    chances = [[c["chance"] for c in cells if (c["id"] in SOUPS) == is_soup] for is_soup in (1, 0)]
    assert mean(chances[0]) > mean(chances[1]) + 0.2
    assert sample_api.create_diner(required_tags=["none"]).get("/map")["notes"] == ["No dish fits."]
