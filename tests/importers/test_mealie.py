"""Tests for the Mealie recipe fields that can contain a food or a time."""

import pytest

from tests.importers.verdicts import get_verdict

RECIPE = {"slug": "mash", "name": "Mash", "recipeIngredient": [{"note": "3 potatoes"}]}
OIL = {"name": "Herb oil", "recipeIngredient": [{"note": "olive oil"}]}


@pytest.mark.parametrize(
    "fields",
    [
        {"recipeInstructions": [{"summary": "Scatter the walnuts", "text": "Serve."}]},
        *(
            {"recipeIngredient": [line]}
            for line in (
                {"note": "oil", "substitutions": [{"substituteFood": {"name": "walnut oil"}}]},
                {"note": "oil", "substitutions": [{"note": "ground walnuts"}]},
                {"food": {"name": "oil", "description": "Pressed from walnuts"}},
                {"food": {"name": "oil", "extras": {"allergens": "walnuts"}}},
                {"referencedRecipe": OIL | {"recipeInstructions": [{"text": "Add walnuts."}]}},
                {"referencedRecipe": OIL | {"notes": [{"text": "May contain walnuts."}]}},
                {"referencedRecipe": OIL | {"description": "May contain walnuts."}},
            )
        ),
    ],
)
def test_food_in_any_field_counts(dishes, fields):
    found = dishes(RECIPE | fields, "mash.json")
    assert get_verdict(found, "tree_nut") in ("contains", "maybe")
    assert get_verdict(found, "fish") == "not_found"


@pytest.mark.parametrize(
    "line",
    [
        {"referencedRecipe": {"id": "c4", "name": "Carrots"}},
        {"note": "carrots", "referencedRecipeId": "c4"},
        {"note": "carrots", "substitutions": [{"substituteFoodId": "c4"}]},
    ],
)
def test_reference_without_its_contents_is_unknown(dishes, line):
    found = dishes(RECIPE | {"recipeIngredient": [{"note": "salt"}, line]}, "mash.json")
    assert get_verdict(found, "milk") == "unknown"


@pytest.mark.parametrize(
    ("fields", "minutes"),
    [
        ({"totalTime": None, "totalTimeSeconds": 2700, "prepTimeSeconds": 300}, 45),
        ({"prep_time_seconds": 300, "perform_time_seconds": 1200}, 25),
        ({"prepTime": "10 min", "performTimeSeconds": 1200}, 30),
        ({"prepTime": "overnight", "prepTimeSeconds": 60, "performTimeSeconds": 1200}, None),
    ],
)
def test_times_in_seconds(dish, fields, minutes):
    assert dish(RECIPE | fields, "mash.json").minutes == minutes


def test_edited_food_is_kept_beside_the_original_text(dish):
    lines = [{"originalText": text, "food": {"name": "egg"}} for text in ("1 eggplant", "2 eggs")]
    found = dish(RECIPE | {"recipeIngredient": lines}, "mash.json")
    assert found.ingredients == ("1 eggplant egg", "2 eggs")


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Contains peanuts", "contains"),
        ("May contain peanuts", "maybe"),
        ("Nuts & Seeds", "not_found"),
    ],
)
def test_food_label_counts_only_as_a_warning(dishes, label, expected):
    line = {"food": {"name": "rice", "label": {"name": label}}}
    found = dishes(RECIPE | {"recipeIngredient": [line]}, "mash.json")
    assert get_verdict(found, "peanut") == expected
