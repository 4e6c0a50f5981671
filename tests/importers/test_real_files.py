"""Tests for importing unmodified files from third-party programs and web sites."""

import csv
import html
import json
import re
from xml.etree import ElementTree

import pytest

from palate.catalog.analysis import analyze_dishes
from palate.ingredients.vocabulary import Vocabulary
from palate_batch.importers import ReadOptions, read_catalog

pytestmark = pytest.mark.real


def load_dishes(path, **options):
    reading = read_catalog(path, ReadOptions(**options))
    assert [problem for problem in reading.problems if problem.skipped] == []
    return [entry.dish for entry in reading.entries]


def normalize_title(title):
    return "".join(html.unescape(title).lower().split())


def test_every_sample_loads(datasets):
    directory = datasets / "formats"
    paths = [*directory.glob("*.zip"), *directory.glob("*.xml"), *directory.glob("schemaorg_*")]
    assert paths
    assert all(map(load_dishes, paths))


def test_the_markdown_collection_loads_with_its_photos(datasets):
    entries = read_catalog(datasets / "open-recipes", ReadOptions()).entries
    assert len(entries) == len(list((datasets / "open-recipes/content").glob("[!_]*.md")))
    assert all(entry.dish.ingredients for entry in entries)
    assert sum(bool(entry.photo) for entry in entries) > len(entries) / 4


def test_web_recipes_agree_with_recipe_scrapers(datasets):
    lines = (datasets / "formats/recipe_scrapers_expected.jsonl").read_text("utf-8").split("\n")
    expected = {row["id"]: row for row in map(json.loads, filter(None, lines))}
    dishes = load_dishes(datasets / "formats/schemaorg_recipe_jsonld.jsonl")
    pairs = [(dish, expected[dish.id]) for dish in dishes if dish.id in expected]
    titles = sum(
        normalize_title(dish.title) == normalize_title(reference["title"])
        for dish, reference in pairs
    )
    equal = unknown = 0
    for dish, reference in pairs:
        figure = re.search(
            r"\d+(?:[.,]\d+)?", str((reference.get("nutrients") or {}).get("calories"))
        )
        ours = dish.nutrition.amounts.get("calories")
        if figure and ours is not None:
            assert ours == pytest.approx(float(figure[0].replace(",", ".")), abs=0.01), dish.id
            equal += 1
        unknown += bool(figure and ours is None and dish.notes)
    print(f"titles {titles} of {len(pairs)}; calories {equal} equal, {unknown} unknown")
    assert titles >= 0.98 * len(pairs)
    assert unknown <= 0.04 * (equal + unknown)


def test_a_nutrient_string_gives_its_own_number_or_a_note(datasets, dishes):
    with (datasets / "formats/nutrient_string_shapes.csv").open(encoding="utf-8") as file:
        shapes = [
            (row["field"], json.loads(row["example_as_json"])) for row in csv.DictReader(file)
        ]
    recipes = [
        {"@type": "Recipe", "name": f"Dish {at}", "nutrition": dict([shape])}
        for at, shape in enumerate(shapes)
    ]
    for (field, text), dish in zip(shapes, dishes(recipes, "shapes.jsonl"), strict=True):
        text = re.sub(r"(\d*) ?1/2", r"0\1.5", str(text).replace(",", "."))
        written = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", text)]
        in_grams = re.search(r"\d ?g", text) and field in ("sodiumContent", "cholesterolContent")
        factor = 400 if field == "salt" else 1000 if in_grams else 1
        for amount in dish.nutrition.amounts.values():
            assert amount == pytest.approx(written[-("kj" in text)] * factor), (field, text)


ANIMAL = re.compile(
    r"milch|käse|\bei\b|\bml\b|rind|schwein|geflügel|fisch|fleisch|hähnchen|pute|schinken|con carne"
)


def analyze_feed(feed, complete):
    return analyze_dishes(load_dishes(feed, declarations_complete=complete), Vocabulary.load(""))


def is_vegan(facts):
    return facts.assessment.diets["vegan"].verdict in ("declared", "no_conflict")


@pytest.mark.parametrize("complete", [False, True])
def test_no_canteen_dish_with_animal_food_is_offered_to_a_vegan(datasets, complete):
    for feed in (datasets / "formats").glob("openmensa_*.xml"):
        meals = ElementTree.parse(feed).iterfind(".//{*}meal")
        animal = {
            normalize_title(meal.findtext("{*}name").partition("(")[0])
            for meal in meals
            if ANIMAL.search(" ".join(meal.itertext()).lower())
        }
        offered = {
            normalize_title(facts.dish.title)
            for facts in analyze_feed(feed, complete)
            if is_vegan(facts)
        }
        assert animal
        assert not animal & offered


def test_a_canteen_that_vouches_has_dishes_for_a_coeliac_and_a_vegan(datasets):
    dishes = list(analyze_feed(next((datasets / "formats").glob("openmensa_stuttgart*")), True))
    assert any(facts.assessment.allergens["gluten"].verdict == "not_found" for facts in dishes)
    assert any(map(is_vegan, dishes))
