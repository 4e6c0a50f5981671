"""Tests for yields, serial dates, ingredient objects and list-valued schema.org properties."""

import json
from datetime import date

import pytest

from tests.importers.verdicts import get_verdict

RECIPE = {"@type": "Recipe", "name": "Mash", "recipeIngredient": ["potatoes"]}


@pytest.mark.parametrize(
    ("recipe_yield", "expected"),
    [
        *((text, 5) for text in (5, "5", "about 5", "4-6", "Serves 4 or 6", "für 5 Personen")),
        ("Makes 30 (serves 10)", 10),
        ("Makes 18 / serves 3 as a snack", 3),
        ("2 8-inch tarts; 12 servings", 12),
        ("18 (6 servings)", 6),
        ("3 per serving, 6 servings", 6),
        ("6 (1-cup) servings", 6),
        ("4 main-course servings", 4),
        ("Serves 4 (2 each)", 4),
        (["30", "30 bites, serves 10"], 10),
        (["6", "6 bowls"], 6),
        (["10", "1 loaf"], 10),
        (["750", "750 g"], None),
        (["3", "3 jars"], None),
        ("1 (8-inch) cake", None),
        ("Makes 18", 18),
        (["8", "8 tacos"], 8),
        (["2", "2 (8-inch) round cakes"], None),
        ("Servings: 24 cookies", None),
        ("2 pieces per serving", None),
        ("1,5 l", None),
    ],
)
def test_yield_gives_only_servings(dish, recipe_yield, expected):
    assert dish(RECIPE | {"recipeYield": recipe_yield}, "mash.json").servings == expected


@pytest.mark.parametrize(
    ("cell", "days"),
    [
        (46100, [19]),
        ("46100.0", [19]),
        ("46100,75", [19]),
        ("46100,46102", [19, 21]),
        ("46100-46102", [19, 20, 21]),
        ("46100; 2026-03-25", [19, 25]),
        (20260319, [19]),
    ],
)
@pytest.mark.parametrize("name", ["menu.csv", "menu.xlsx"])
def test_serial_date_is_a_serving_day(dish, name, cell, days):
    rows = [["Dish", "Date"], ["Mash", cell]]
    found = dish(rows if name == "menu.csv" else {"Menu": rows}, name)
    assert found.days == tuple(date(2026, 3, day) for day in days)


def test_serial_date_is_read_only_in_its_range(read):
    reading = read("Dish,Valid to\nMash,46100\nSlaw,12345")
    assert [entry.dish.available_until for entry in reading.entries] == [date(2026, 3, 19), None]
    assert [problem.row for problem in reading.problems] == [3]


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ({"label": "leeks", "uuid": "9b-1c", "image": "/leek.png"}, "leeks"),
        ({"title": "leeks", "imageUrl": "https://cdn.example/1", "gousto_id": 7}, "leeks"),
        ({"ingredientName": "leeks", "qty": 2, "media": "x/1.webp", "sortOrder": 3}, "2 leeks"),
        ({"name": "leeks", "allergens": [], "freeFrom": ["milk"]}, "leeks"),
        ({"sausage link": 2, "id": 5}, "2 sausage link"),
    ],
)
def test_ingredient_object_keeps_only_its_food(dish, item, expected):
    found = dish({"title": "Side", "ingredients": [item]}, "side.json")
    assert (found.ingredients, found.declaration.contains) == ((expected,), ())


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"allergens": ["sesame"]}, "contains"),
        ({"Allergens": "sesame, milk"}, "contains"),
        ({"allergens": [{"slug": "sesame"}]}, "contains"),
        ({"allergens": {"sesame": True}}, "contains"),
        ({"containsSesame": True}, "contains"),
        ({"type": "sesame"}, "contains"),
        ({"mayContain": ["sesame"]}, "maybe"),
        ({"allergens": {"sesame": False}}, "not_found"),
        ({"allergens": "none"}, "not_found"),
        ({"allergen_ids": [1]}, "unknown"),
        ({"has_allergens": True}, "unknown"),
    ],
)
def test_declaration_in_an_ingredient_object(dishes, fields, expected):
    items = [{"name": "leeks"} | fields]
    sources = {
        "plain.json": {"title": "Leeks", "ingredients": items},
        "schema.json": RECIPE | {"recipeIngredient": items},
        "table.csv": [["Title", "Ingredients"], ["Leeks", json.dumps(items)]],
    }
    for name, content in sources.items():
        found = dishes(content, name)
        assert (found[0].ingredients, get_verdict(found, "sesame")) == (("leeks",), expected)


def test_schema_org_properties_can_be_lists(dish):
    properties = {
        "name": "Mash",
        "identifier": "m1",
        "description": "Soft.",
        "url": "https://food.example/mash",
        "totalTime": "PT20M",
        "recipeYield": "2",
        "recipeCuisine": "Irish",
        "recipeIngredient": ["potatoes", "salt"],
        "recipeInstructions": {"text": ["Boil."]},
        "offers": {"price": ["4.50"], "priceCurrency": ["EUR"]},
        "nutrition": {"calories": ["300 kcal"], "fatContent": [1.125]},
    }
    found = dish(RECIPE | {key: [value] for key, value in properties.items()}, "lists.json")
    assert found == dish(RECIPE | properties, "plain.json")
    assert (found.id, found.minutes, found.price, found.currency) == ("m1", 20, 4.5, "EUR")
    assert found.nutrition.amounts == {"calories": 300, "fat_g": 1.125}


@pytest.mark.parametrize(
    "fields",
    [
        {"name": [{"@value": "Mash", "@language": "en"}, "Mash with walnuts"]},
        {"recipeInstructions": [{"name": "Add walnuts", "text": "Stir well."}]},
        {"recipeIngredient": {"@list": ["potatoes", "walnuts"]}},
    ],
)
def test_food_in_any_schema_org_value_counts(dishes, fields):
    found = dishes(RECIPE | fields, "mash.json")
    assert (found[0].title, get_verdict(found, "tree_nut") != "not_found") == ("Mash", True)


@pytest.mark.parametrize("item", [{"id": 7}, {"foodId": 7, "quantity": 2}, {"uuid": "9b-1c"}])
def test_ingredient_object_without_a_name_is_unknown(dishes, item):
    found = dishes({"title": "Leeks", "ingredients": ["leeks", item]}, "side.json")
    assert get_verdict(found, "sesame") == "unknown"


def test_code_fence_around_a_table_is_no_dish(dish):
    assert dish("```csv\nDish,Ingredients\nMash,potatoes\n```\n").title == "Mash"
