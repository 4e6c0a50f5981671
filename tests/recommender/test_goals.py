from itertools import product

import numpy as np
import pytest

from palate.models.goals import Goal, GoalNutrient
from palate.nutrition.goals import choose_pool, compute_percentiles
from tests.support.catalogs import build_dish, publish_dishes

NAMES = (GoalNutrient.CALORIES, GoalNutrient.PROTEIN, GoalNutrient.FAT)


@pytest.fixture(scope="module")
def percentiles():
    """Return percentiles for meals whose nutrients scale with portion size, as in real data."""
    random = np.random.default_rng(1)
    portion = random.lognormal(0, 0.45, 2000)
    protein, fat, carbohydrate = portion * random.lognormal([[3.2], [3.2], [3.6]], 0.5, (3, 2000))
    amounts = (4 * protein + 9 * fat + 4 * carbohydrate, protein, fat)
    return {
        n.nutrient: compute_percentiles(values) for n, values in zip(NAMES, amounts, strict=True)
    }


@pytest.mark.parametrize("setting", list(product(Goal, repeat=3)), ids="-".join)
def test_every_goal_moves_its_way_and_maintained_ones_stay(percentiles, setting):
    goals = dict(zip(NAMES, setting, strict=True))
    pool = choose_pool(percentiles, np.arange(2000), goals)
    assert len(pool.rows) == 200
    for name, goal in goals.items():
        moved = percentiles[name.nutrient][pool.rows].mean() - 0.5
        in_middle_third = abs(moved) < 1 / 6
        assert {"reduce": moved < 0, "increase": moved > 0, "maintain": in_middle_third}[goal]


def test_more_protein_does_not_mean_larger_portions(percentiles):
    pool = choose_pool(percentiles, np.arange(2000), {GoalNutrient.PROTEIN: Goal.INCREASE})
    assert abs(percentiles["calories"][pool.rows].mean() - 0.5) < 0.12
    assert percentiles["protein_g"][pool.rows].mean() > 0.7
    assert pool.notes == []


def test_a_calorie_goal_passes_over_the_most_extreme_servings(percentiles):
    pool = choose_pool(percentiles, np.arange(2000), {GoalNutrient.CALORIES: Goal.INCREASE})
    pool_percentiles = percentiles["calories"][pool.rows]
    assert 0.85 < pool_percentiles.min() < pool_percentiles.max() < 0.98


def test_goals_that_pull_against_each_other_are_named(percentiles):
    goals = dict(zip(NAMES, (Goal.REDUCE, Goal.INCREASE, Goal.INCREASE), strict=True))
    (note,) = choose_pool(percentiles, np.arange(2000), goals).notes
    assert "lower calories, higher protein and higher fat" in note


def test_goals_order_a_small_menu_and_dishes_without_nutrition_come_last(api):
    menu = [
        build_dish("none"),
        *(build_dish(f"{kcal}", calories=kcal) for kcal in (900, 300, 24_117, 600)),
    ]
    publish_dishes(api.app_context, menu)
    dishes = api.create_diner(goals={"calories": "increase"}).get("/recommendations")["dishes"]
    assert [dish["id"] for dish in dishes[:3]] == ["900", "600", "300"]
    assert dishes[0]["reasons"] == ["900 kcal, more than most meals here"]
    assert all("no usable calories value" in dish["notes"][-1] for dish in dishes[3:])
    assert len(dishes) == 5


def test_a_goal_without_data_is_reported_and_changes_nothing(api):
    publish_dishes(
        api.app_context, [build_dish(f"{kcal}", calories=kcal) for kcal in range(300, 900, 50)]
    )
    diner = api.create_diner(goals={"sugar": "reduce"})
    assert "no usable sugar data" in diner.get("/recommendations")["notes"][0]
    assert diner.get_recommended_ids() == api.create_diner().get_recommended_ids()


def test_values_per_100_g_serve_goals(api):
    publish_dishes(
        api.app_context, [build_dish(f"{n}", calories=n, per="100g") for n in (200, 90, 150)]
    )
    dishes = api.create_diner(goals={"calories": "reduce"}).get("/recommendations")["dishes"]
    assert dishes[0]["reasons"] == ["90 kcal per 100 g, less than most meals here"]


def test_meals_come_by_default_and_other_courses_on_request(api):
    menu = [
        build_dish("Mint Sauce", calories=20),
        build_dish("Iced Tea", calories=5),
        build_dish("Coleslaw", calories=120),
        build_dish("Lentil Curry", calories=480),
    ]
    publish_dishes(api.app_context, menu)
    diner = api.create_diner(goals={"calories": "reduce"})
    assert diner.get_recommended_ids("limit=1") == ["Lentil Curry"]
    assert diner.get_recommended_ids() == ["Lentil Curry", "Coleslaw"]
    assert "sides fill the list" in diner.get("/recommendations")["notes"][0]
    assert diner.get_recommended_ids("course=meal") == ["Lentil Curry"]
    assert diner.get_recommended_ids("course=drink") == ["Iced Tea"]
    assert len(diner.get_recommended_ids("course=any")) == 4
    assert "drink" in diner.get("/recommendations?course=dessert")["notes"][0]


def test_a_bakery_without_meals_still_recommends(api):
    publish_dishes(api.app_context, [build_dish("Brownies"), build_dish("Lemon Cheesecake")])
    assert len(api.create_diner().get_recommended_ids()) == 2


@pytest.mark.parametrize("goals", [{}, {"fibre": "increase"}])
def test_pages_of_fitting_dishes_join_up(sample_api, goals):
    diner = sample_api.create_diner(goals=goals)
    whole = diner.get("/dishes?limit=500&course=any")
    pages = [diner.get(f"/dishes?limit=35&offset={n}&course=any") for n in range(0, 245, 35)]
    assert [dish for page in pages for dish in page["dishes"]] == whole["dishes"]
    assert len({dish["id"] for dish in whole["dishes"]}) == whole["fitting"]
