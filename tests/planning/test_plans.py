import math
import random
import time
from datetime import date
from itertools import combinations

import pytest

from palate.planning import linear_programs
from tests.support.api import Api
from tests.support.care import create_dietitian
from tests.support.catalogs import build_dish, load_sample_dishes, publish_dishes

MONDAY = "2031-03-03"
RANGES = {"calories": {"min": 1500, "max": 1700}, "protein_g": {"min": 70}}


def get_plan_dishes(plan):
    return [meal["dish"] for day in plan["days"] for meal in day["meals"]]


def get_dish_ids(plan):
    return [dish["id"] for dish in get_plan_dishes(plan)]


def compute_daily_totals(plan, nutrient):
    return [sum(m["dish"]["nutrition"][nutrient] for m in day["meals"]) for day in plan["days"]]


def create_plan(diner, **request):
    return diner.call("POST", "/plan", request).ok


def build_stews(*calories, **fields):
    return [
        build_dish(f"Stew {n}", "lentils", course="main", calories=amount, **fields)
        for n, amount in enumerate(calories)
    ]


def test_a_week_keeps_every_bound_without_repeats_and_is_stored(sample_api):
    diner = sample_api.create_diner(allergens=["peanut"], daily_limits={"sodium_mg": {"max": 1900}})
    plan = create_plan(diner, daily=RANGES, start=MONDAY)

    assert [day["day"] for day in plan["days"]] == [f"2031-03-0{n}" for n in range(3, 10)]
    assert len(set(get_dish_ids(plan))) == 21
    assert set(get_dish_ids(plan)) <= set(diner.get_recommended_ids("limit=500&course=any"))
    assert all(1500 <= total <= 1700 for total in compute_daily_totals(plan, "calories"))
    assert min(compute_daily_totals(plan, "protein_g")) >= 70
    assert max(compute_daily_totals(plan, "sodium_mg")) <= 1900
    assert [day["totals"]["calories"] for day in plan["days"]] == compute_daily_totals(
        plan, "calories"
    )
    assert [bound["source"] for bound in plan["bounds"]] == ["medical", "asked", "asked"]
    assert diner.get("/plan") == plan
    assert [[d["id"] for d in day] for day in diner.get("/export")["plan"]["dishes"]] == [
        get_dish_ids(plan)[n : n + 3] for n in range(0, 21, 3)
    ]
    diner.call("DELETE", "/plan").ok  # noqa: B018
    assert diner.call("GET", "/plan").content == b"null"
    assert "no plan" in diner.call(
        "POST", "/plan/swaps", {"day": MONDAY, "dish": "x"}
    ).expect_problem(404)


def test_by_default_it_has_usual_calories_breakfasts_and_what_the_diner_likes(sample_api):
    tags = {dish.id: dish.tags for dish in load_sample_dishes()}
    diner, other_diner = sample_api.create_diner(), sample_api.create_diner()
    diner.complete_quiz(lambda dish: "Soup" in tags[dish["id"]])
    plan = create_plan(diner)

    assert all(1500 <= total <= 2100 for total in compute_daily_totals(plan, "calories"))
    assert all(
        "Breakfast" in tags[dish_id] or "omelette" in dish_id for dish_id in get_dish_ids(plan)[::3]
    )
    assert not any(
        "Breakfast" in tags[dish_id]
        for dish_id in get_dish_ids(plan)[1::3] + get_dish_ids(plan)[2::3]
    )
    soups = [
        sum("Soup" in tags[dish_id] for dish_id in get_dish_ids(p))
        for p in (plan, create_plan(other_diner))
    ]
    assert soups[0] >= max(6, 2 * soups[1])


@pytest.mark.parametrize(
    ("limit", "low", "high"),
    [({"max": 1800}, 1200, 1680), ({"max": 1200}, 960, 1200), ({"min": 1900}, 1900, 2380)],
)
def test_one_side_of_the_calories_leaves_the_other_usual(sample_api, limit, low, high):
    diner = sample_api.create_diner(goals={"calories": "reduce"}, daily_limits={"calories": limit})
    assert all(
        low <= total <= high for total in compute_daily_totals(create_plan(diner), "calories")
    )


def test_the_longest_plan_is_found(sample_api, monkeypatch):
    # Measure the planner's deadline in CPU time, so that other processes cannot use it up.
    # HiGHS has only a wall-clock limit, so that one is lifted.
    monkeypatch.setattr(time, "monotonic", time.process_time)
    monkeypatch.setitem(linear_programs._SOLVER_OPTIONS, "time_limit", math.inf)
    meals = ["breakfast", "lunch", "lunch", "snack", "dinner"]
    assert (
        len(set(get_dish_ids(create_plan(sample_api.create_diner(), days=14, meals=meals)))) == 70
    )


def test_a_swap_changes_one_meal_and_nothing_swapped_out_comes_back(sample_api):
    diner = sample_api.create_diner()
    plan, gone = create_plan(diner, daily=RANGES, start=MONDAY), []
    for number in (1, 1, 1, 2, 1, 2):
        before = get_dish_ids(plan)
        gone.append(before[number])
        swap = {"day": MONDAY, "dish": before[number]}
        plan = diner.call("POST", "/plan/swaps", swap).ok
        assert [n for n, dish_id in enumerate(get_dish_ids(plan)) if dish_id != before[n]] == [
            number
        ]
        assert not set(gone) & set(get_dish_ids(plan))
        assert len(set(get_dish_ids(plan))) == 21
        assert 1500 <= compute_daily_totals(plan, "calories")[0] <= 1700
        assert diner.call("POST", "/plan/swaps", swap).ok == plan
    diner.call(
        "POST", "/plan/swaps", {"day": "2031-03-04", "dish": get_dish_ids(plan)[0]}
    ).expect_problem(409)
    diner.call(
        "POST", "/plan/swaps", {"day": "2031-03-02", "dish": get_dish_ids(plan)[-1]}
    ).expect_problem(409)
    assert not set(gone) & set(get_dish_ids(create_plan(diner, daily=RANGES)))


def test_a_swap_with_nothing_to_swap_for_says_why_and_changes_nothing(api):
    publish_dishes(api.app_context, build_stews(400, 500, 900))
    diner = api.create_diner()
    plan = create_plan(diner, days=1, meals=["lunch", "dinner"], daily={"calories": {"max": 950}})
    refusal = diner.call("POST", "/plan/swaps", {"day": plan["start"], "dish": "Stew 0"})
    assert "calories at most 950" in refusal.expect_problem(422)
    assert diner.get("/plan") == plan


def test_a_stored_plan_is_screened_again_and_mended(sample_api):
    diner = sample_api.create_diner()
    before = create_plan(diner, start=MONDAY)
    diner.update_profile(allergens=["fish"])
    fitting = set(diner.get_recommended_ids("limit=500&course=any"))
    kept = [
        old == new
        for old, new in zip(get_dish_ids(before), get_dish_ids(diner.get("/plan")), strict=True)
    ]
    assert kept == [old in fitting for old in get_dish_ids(before)]
    assert not all(kept)
    create_dietitian(diner).limit(daily_limits={"sodium_mg": {"max": 1800}})
    plan = diner.get("/plan")

    assert len(set(get_dish_ids(plan))) == 21
    assert set(get_dish_ids(plan)) <= set(diner.get_recommended_ids("limit=500&course=any"))
    assert (
        max(compute_daily_totals(plan, "sodium_mg"))
        <= 1800
        < max(compute_daily_totals(before, "sodium_mg"))
    )
    assert plan["bounds"][0]["set_by"] == "set by Dr Rao"
    assert "was changed" in plan["notes"][0]
    assert get_dish_ids(diner.get("/plan")) == get_dish_ids(plan)


def test_a_day_that_cannot_be_mended_shows_no_dish_and_comes_back(api):
    publish_dishes(api.app_context, build_stews(400, 500))
    diner = api.create_diner()
    plan = create_plan(diner, days=1, meals=["lunch", "dinner"])
    diner.update_profile(daily_limits={"calories": {"max": 800}})
    broken = diner.get("/plan")
    assert (get_dish_ids(broken), broken["shopping"]) == ([], [])
    assert "calories at most 800 kcal a day" in broken["notes"][0]
    diner.update_profile(daily_limits={})
    assert get_dish_ids(diner.get("/plan")) == get_dish_ids(plan)


@pytest.mark.parametrize(
    ("profile", "daily", "cause"),
    [
        ({}, {"protein_g": {"min": 400}}, "protein at least 400 g a day (as asked), where"),
        ({"daily_limits": {"sodium_mg": {"min": 9000}}}, RANGES, "sodium at least 9000 mg"),
        (
            {"daily_limits": {"calories": {"max": 1400}}},
            RANGES,
            "1500 kcal a day (as asked); and calories at most 1400",
        ),
        ({}, {"purine_mg": {"max": 400}}, "reliable purine value"),
        ({"daily_limits": {"purine_mg": {"max": 400}}}, {}, "No dish has a reliable purine"),
        ({"required_tags": ["Pizza"]}, {}, "“tagged Pizza” hides"),
    ],
)
def test_without_a_plan_the_answer_names_what_is_in_the_way(sample_api, profile, daily, cause):
    diner = sample_api.create_diner(**profile)
    assert cause in diner.call("POST", "/plan", {"daily": daily}).expect_problem(422)
    assert diner.get("/export")["plan"] is None


def test_a_bound_that_holds_only_on_average_is_named(api):
    publish_dishes(api.app_context, build_stews(200, 200, 200, 900))
    request = {"days": 2, "meals": ["lunch", "dinner"], "daily": {"calories": {"min": 700}}}
    assert "calories at least 700" in api.create_diner().call(
        "POST", "/plan", request
    ).expect_problem(422)


def test_an_unknown_or_estimated_amount_never_counts_as_within_a_bound(api):
    doubtful = [
        build_dish("Plain", "rice"),
        build_dish("Guess", "rice", calories=300, quality="estimated"),
    ]
    publish_dishes(api.app_context, [*doubtful, *build_stews(600)])
    diner = api.create_diner()
    for bound in ({"max": 700}, {"min": 100}):
        assert get_dish_ids(
            create_plan(diner, days=1, meals=["dinner"], daily={"calories": bound})
        ) == ["Stew 0"]
    assert "usual number of calories" in create_plan(diner, days=1)["notes"][0]


def test_dishes_are_planned_only_for_days_on_which_they_are_served(each_backend):
    served = {"Dal": 3, "Chilli": 4, "Curry": 6}
    publish_dishes(
        each_backend,
        [build_dish(name, "lentils", days=[date(2031, 3, n)]) for name, n in served.items()],
    )
    plan = create_plan(Api(each_backend).create_diner(), start=MONDAY, days=4, meals=["lunch"])
    assert [[m["dish"]["id"] for m in day["meals"]] for day in plan["days"]] == [
        ["Dal"], ["Chilli"], [], ["Curry"],
    ]  # fmt: skip
    assert plan["notes"] == ["Nothing is served on Wednesday, 5 March."]


def test_a_menus_dishes_do_not_outlast_it_and_a_day_without_a_fitting_one_is_named(api):
    served = {"lentils": 3, "beef": 4, "rice": 5, "beans": 1}
    publish_dishes(
        api.app_context, [build_dish(f, f, days=[date(2031, 3, n)]) for f, n in served.items()]
    )
    plan = create_plan(
        api.create_diner(diets=["vegetarian"]), start=MONDAY, days=4, meals=["lunch"]
    )
    assert [len(day["meals"]) for day in plan["days"]] == [1, 0, 1, 0]
    assert plan["notes"][0].startswith("Tuesday, 4 March is empty")
    assert "vegetarian diet" in plan["notes"][0]


def test_a_plan_is_found_exactly_when_one_exists(api):
    rng, outcomes = random.Random(0), set()
    sizes = [(rng.randrange(200, 900), rng.randrange(100, 900)) for _ in range(9)]
    menu = [
        build_dish(f"Stew {n}", "rice", calories=c, sodium_mg=s) for n, (c, s) in enumerate(sizes)
    ]
    publish_dishes(api.app_context, menu)
    diner = api.create_diner()
    for _ in range(60):
        min_calories, salt = rng.randrange(600, 1500), rng.randrange(600, 1500)
        days = [
            {a, b}
            for a, b in combinations(sizes, 2)
            if min_calories <= a[0] + b[0] <= min_calories + 250 and a[1] + b[1] <= salt
        ]
        exists = any(len(set.union(*week)) == 6 for week in combinations(days, 3))
        daily = {
            "calories": {"min": min_calories, "max": min_calories + 250},
            "sodium_mg": {"max": salt},
        }
        reply = diner.call(
            "POST", "/plan", {"days": 3, "meals": ["lunch", "dinner"], "daily": daily}
        )
        assert reply.status == (201 if exists else 422)
        outcomes.add(exists)
    assert outcomes == {True, False}


def test_the_shopping_list_adds_up_only_what_is_plain(api):
    first = ["For the soup:", "1½ cups red lentils", "2 garlic cloves", "1 onion", "0.5 kg rice"]
    second = ["1/2 cup red lentils", "3 cloves of garlic", "2 large onions, sliced", "250g rice"]
    first += ["2 cups water", "1 (400 g) can tomatoes", "200 g chicken thighs", "1 glorpnik"]
    second += ["2 tomatoes", "300 g minced chicken", "1,5 kg potatoes", "2 to 3 carrots"]
    first += ["50 g yogurt (milk, cultures)", "1 red bell pepper"]
    second += ["70 g yogurt (milk, cultures)", "4 leaves radicchio", "2 EL olive oil"]
    first += ["1 tbsp dried oregano", "2 tbsp fresh oregano"]
    publish_dishes(api.app_context, [build_dish("Soup", *first), build_dish("Pilaf", *second)])
    shopping = create_plan(api.create_diner(), days=1, meals=["lunch", "dinner"])["shopping"]

    fresh_last = sorted(shopping, key=lambda item: item["aisle"] != "Pantry")
    assert [item["amounts"] for item in fresh_last if item["name"] == "tomato"] == [[], ["2"]]
    assert {item["name"]: item["amounts"] for item in fresh_last} == {
        "red lentil": ["2 cups"],
        "garlic": ["5 cloves"],
        "onion": ["3"],
        "rice": ["750 g"],
        "yogurt": ["120 g"],
        "red bell pepper": ["1"],
        "tomato": ["2"],
        "radicchio": ["4 leaves"],
        "dried oregano": ["1 tbsp"],
        "oregano": ["2 tbsp"],
        **{name: [] for name in ("olive oil", "chicken", "potato", "carrot", "1 glorpnik")},
    }
    assert sum(len(item["lines"]) for item in shopping) == len(first + second) - 2
    assert shopping[0]["aisle"] == "Fruit and vegetables"


@pytest.mark.parametrize("link", ["[pesto](/pesto.html)", '<a href="/pesto.html">pesto</a>'])
def test_a_link_to_another_recipe_is_shown_and_bought_by_its_name(api, link):
    pesto = build_dish("Pesto", "basil", course="sauce")
    publish_dishes(api.app_context, [build_dish("Pasta", f"2 tbsp {link}", course="main"), pesto])
    plan = create_plan(api.create_diner(), days=1, meals=["lunch"])

    assert plan["days"][0]["meals"][0]["dish"]["ingredients"] == ["2 tbsp pesto"]
    assert [(item["name"], item["amounts"]) for item in plan["shopping"]] == [("pesto", ["2 tbsp"])]
