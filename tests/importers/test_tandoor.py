"""Tests for sub-recipes and nutrition in Tandoor's export and API."""

import pytest

from tests.importers.verdicts import get_verdict


def build_step(*foods, instruction="", **fields):
    ingredients = [{"food": {"name": f} if isinstance(f, str) else f, "amount": 2} for f in foods]
    return {"name": "", "instruction": instruction, "ingredients": ingredients} | fields


def build_recipe(name, *steps, **fields):
    return {"name": name, "servings": 3, "steps": list(steps)} | fields


def build_export(*recipes):
    return {f"{index}.zip": {"recipe.json": recipe} for index, recipe in enumerate(recipes)}


POTATOES = build_step("potatoes", instruction="Boil the potatoes.")
DRIZZLE = build_recipe("Green drizzle", build_step("tahini", "parsley"))


@pytest.mark.parametrize(
    "step",
    [
        build_step(name="green Drizzle", instruction="Keep it cold."),
        build_step(instruction="Serve with the green drizzle."),
        build_step("salt", name="Green drizzle"),
        build_step("Green drizzle"),
    ],
)
def test_exported_recipe_is_linked_by_name(dishes, step):
    found = dishes(build_export(build_recipe("Potatoes", POTATOES, step), DRIZZLE), "all.zip")
    assert (get_verdict(found, "sesame"), get_verdict(found, "fish")) == ("contains", "not_found")


@pytest.mark.parametrize(
    "steps",
    [
        [POTATOES, build_step(name="Topping", instruction="Pour over the potatoes.")],
        [POTATOES, build_step(instruction="Prepare this a day ahead and chill.")],
        [POTATOES, build_step(instruction="Make the topping, then serve.")],
        [POTATOES, build_step(instruction="Keeps for a week. See the linked recipe.")],
        [POTATOES, build_step(instruction="Half is enough.")],
        [build_step(instruction="Blend and chill."), POTATOES],
    ],
)
def test_step_that_may_be_a_missing_recipe_is_unknown(dishes, steps):
    found = dishes(build_export(build_recipe("Potatoes", *steps)), "all.zip")
    assert get_verdict(found, "sesame") == "unknown"


def test_ordinary_steps_without_ingredients_are_read(dishes):
    steps = [
        build_step(instruction="Preheat the oven."),
        POTATOES,
        build_step(name="Step 3", instruction="Prepare the potatoes for the oven."),
        build_step(name="Bake", instruction="For 20 minutes."),
        build_step(instruction="Serve hot."),
    ]
    found = dishes(build_export(build_recipe("Baked potatoes", *steps), DRIZZLE), "all.zip")
    assert get_verdict(found, "sesame") == "not_found"


API_STEPS = [
    build_step(instruction="Serve.", step_recipe=8, step_recipe_data=None),
    build_step({"name": "oil", "recipe": {"id": 8, "name": "Green drizzle"}}),
]


@pytest.mark.parametrize("step", API_STEPS)
def test_api_link_is_followed_to_a_later_file_at_any_depth(dishes, step):
    middle = build_recipe("Green drizzle", build_step("parsley", step_recipe=9), id=8)
    inner = build_recipe("Paste", build_step("tahini"), id=9, description="May contain peanuts.")
    files = {"a.json": build_recipe("Potatoes", POTATOES, step, id=1), "b.json": [middle, inner]}
    found = dishes(files, "directory")
    verdicts = [get_verdict(found, allergen) for allergen in ("sesame", "peanut", "fish")]
    assert verdicts == ["contains", "maybe", "not_found"]


@pytest.mark.parametrize("step", API_STEPS)
def test_missing_or_circular_api_link_is_unknown(dishes, step):
    recipe = build_recipe("Potatoes", POTATOES, step, id=1)
    assert get_verdict(dishes([recipe], "api.json"), "fish") == "unknown"
    circular = build_recipe("Green drizzle", build_step("parsley", step_recipe=1), id=8)
    assert get_verdict(dishes([recipe, circular], "api.json"), "fish") == "unknown"


def test_embedded_recipe_counts_and_leaves_the_totals_incomplete(dishes):
    step = build_step(step_recipe=8, step_recipe_data=DRIZZLE | {"id": 8})
    totals = {"1": {"name": "Calories", "unit": "kcal", "total_value": 900}}
    found = dishes(build_recipe("Potatoes", POTATOES, step, food_properties=totals), "api.json")
    assert (get_verdict(found, "sesame"), get_verdict(found, "fish")) == ("contains", "not_found")
    nutrition = found[0].nutrition
    assert (nutrition.amounts, nutrition.quality) == ({"calories": 300}, "incomplete")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"substitute": [{"id": 4, "name": "peanut oil"}]}, ("contains", "maybe")),
        ({"substitute": [4]}, ("unknown",)),
        ({"substitute": [], "substitute_siblings": True}, ("unknown",)),
        ({"substitute": [], "substitute_children": False}, ("not_found",)),
        ({"supermarket_category": {"name": "Contains peanuts"}}, ("contains",)),
        ({"supermarket_category": {"name": "Nuts & Seeds"}}, ("not_found",)),
    ],
)
def test_substitutes_and_category_warnings_count(dishes, fields, expected):
    recipe = build_recipe("Potatoes", POTATOES, build_step({"name": "olive oil"} | fields))
    assert get_verdict(dishes(recipe, "potatoes.json"), "peanut") in expected
