import json
import re
from collections import Counter
from importlib.resources import files

from palate.models.dish import Course, Dish
from palate.models.nutrients import LABEL_NUTRIENTS
from palate.placeholders import build_placeholder_code

LINES = (files("palate_cli") / "sample/catalog.jsonl").read_text("utf-8").splitlines()
ROWS = [json.loads(line) for line in LINES]
MEALS = [row for row in ROWS if row["course"] == Course.MEAL]
FLESH = r"chicken|beef|pork|lamb|bacon|ham|fish|anchov|bonito|prawn|oyster|Worcestershire|Parmesan"
FROM_ANIMALS = r"egg|honey|cream|yogurt|ghee|cheese|feta|whole milk|butter$"


def test_every_dish_is_described_and_named_once():
    assert len({row["id"] for row in ROWS}) == len({row["title"] for row in ROWS}) == len(ROWS)
    for row in ROWS:
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", row["id"])
        assert row["description"] and row["cuisine"] and row["tags"]
        assert row["course"] in set(Course)
        assert len(row["ingredients"]) >= 4
        assert all(line[0].isdigit() for line in row["ingredients"]), row["id"]


def test_nutrition_is_complete_marked_and_adds_up():
    for row in ROWS:
        assert all(row[nutrient.stem] >= 0 for nutrient in LABEL_NUTRIENTS)
        assert row["potassium"] > 0
        assert row["notes"] == ["Nutrition is illustrative."]
        energy = 4 * row["protein"] + 4 * row["carbohydrate"] + 9 * row["fat"]
        assert abs(energy - row["calories"]) <= 0.08 * row["calories"], row["id"]
        assert row["saturated_fat"] <= row["fat"], row["id"]
        assert row["sugar"] + row["fibre"] <= row["carbohydrate"] + 1, row["id"]
    assert all(200 <= row["calories"] <= 900 for row in MEALS)


def test_there_is_variety_for_every_diner():
    tags = Counter(tag for row in MEALS for tag in row["tags"])
    assert len(MEALS) >= 175
    assert tags["Soup"] >= 20
    assert tags["Vegan"] >= 45
    assert tags["Vegetarian"] >= 80
    assert len({row["cuisine"] for row in MEALS}) >= 40
    assert {row["course"] for row in ROWS} == set(Course)


def test_diet_labels_agree_with_the_ingredients():
    for label, ruled_out in (("Vegetarian", FLESH), ("Vegan", f"{FLESH}|{FROM_ANIMALS}")):
        lines = {line for row in ROWS if label in row["tags"] for line in row["ingredients"]}
        assert not [line for line in lines if re.search(ruled_out, line)]


def test_every_dish_has_a_card_of_its_own():
    fields = ("id", "title", "ingredients", "tags", "course")
    codes = {build_placeholder_code(Dish(**{name: row[name] for name in fields})) for row in ROWS}
    assert len(codes) == len(ROWS)
    assert not [code for code in codes if code.startswith("covered")]
