"""Tests that a sentence gives the same verdicts through every column, file format and route."""

from xml.sax.saxutils import escape

import pytest

from palate.ingredients.assessor import assess_catalog
from palate.ingredients.vocabulary import Vocabulary
from palate.venues.listing import MenuDish
from tests.support.warning_sentences import expand_label, load_sentences, summarize_assessment

HEADER, ROW = ["Name", "Ingredients"], ["Bowl", "rice"]
RECORD = {"title": "Bowl", "ingredients": ["rice"]}
RECIPE = {"@type": "Recipe", "name": "Bowl", "recipeIngredient": ["rice"]}
MEALIE = {"name": "Bowl", "slug": "bowl", "recipe_ingredient": [{"note": "rice"}]}
TANDOOR_STEP = {"ingredients": [{"food": {"name": "rice"}}]}
MARKDOWN = "# Bowl\n\n{}\n\n## Ingredients\n\n- rice\n\n## {}\n\n{}\n"
COLUMNS = ["Description", "Notes", "Directions", "Tags", "Diet", "Allergens", "Supplier", "Zzz"]


def build_feed(note):
    notes = f"<note>keine Allergene</note><note>{escape(note)}</note>"
    meal = f"<category name='A'><meal><name>Bowl</name>{notes}</meal></category>"
    return f"<openmensa><canteen><day date='2031-03-03'>{meal}</day></canteen></openmensa>"


def build_dish_files(text):
    """Return a file name and content for each entry point that attaches `text` to one dish."""
    return {
        **{name: ("a.csv", [[*HEADER, name], [*ROW, text]]) for name in COLUMNS},
        "title": ("a.json", [RECORD | {"title": f"Bowl - {text}"}]),
        "tag": ("a.json", [RECORD | {"tags": [text, "quick"]}]),
        "ingredient line": ("a.json", [RECORD | {"ingredients": ["rice", text]}]),
        "allergen sheet": (
            "a.xlsx",
            {
                "Menu": [HEADER, ROW],
                "Allergens": [["Name", "Allergens", "Notes"], ["Bowl", "none", text]],
            },
        ),
        "Markdown description": ("a.md", MARKDOWN.format(text, "Directions", "Boil.")),
        "Markdown note": ("a.md", MARKDOWN.format("", "Notes", text)),
        "schema.org description": ("a.json", RECIPE | {"description": text}),
        "schema.org step": ("a.json", RECIPE | {"recipeInstructions": [{"text": text}]}),
        "Mealie note": ("a.json", MEALIE | {"notes": [{"title": "", "text": text}]}),
        "Tandoor step": (
            "a.json",
            {"name": "Bowl", "steps": [TANDOOR_STEP | {"instruction": text}]},
        ),
        "Tandoor note": (
            "a.json",
            {"name": "Bowl", "steps": [TANDOOR_STEP, {"ingredients": [{"note": text}]}]},
        ),
    }


def build_table_files(text):
    """Return a file name and content for each entry point that attaches `text` to a table."""
    return {
        "title row": ("a.csv", [[text], HEADER, ROW]),
        "footer": ("a.csv", [HEADER, ROW, [], [text]]),
        "sheet of notes": ("a.xlsx", {"Menu": [HEADER, ROW], "Notes": [["Notes"], [text]]}),
    }


def build_menu_fields(text):
    return {
        "title": {"title": f"Bowl - {text}"},
        "description": {"description": text},
        "ingredients": {"ingredients": ["rice", text]},
        "tags": {"tags": [text]},
        "claims": {"claims": [text]},
        "allergens": {"allergens": [text]},
    }


def assess_dishes(dishes):
    return [
        summarize_assessment(assessment)
        for assessment in assess_catalog(dishes, Vocabulary.load(""))
    ]


@pytest.mark.parametrize(("sentence", "label"), load_sentences())
def test_every_entry_point_gives_the_labelled_verdicts(dishes, sentence, label):
    expected = expand_label(label)
    dishes_by_entry_point = {
        entry_point: dishes(content, name)
        for entry_point, (name, content) in build_dish_files(sentence).items()
    } | {
        f"menu {entry_point}": [MenuDish(id="bowl", **RECORD | fields).own_dish]
        for entry_point, fields in build_menu_fields(sentence).items()
    }
    # A feed lists no ingredients.
    dishes_by_entry_point["OpenMensa note"] = [
        dish.model_copy(update={"ingredients": ("rice",)})
        for dish in dishes(build_feed(sentence), "a.xml")
    ]
    actual = {
        name: assess_dishes(entry_dishes) for name, entry_dishes in dishes_by_entry_point.items()
    }
    assert {name: summaries for name, summaries in actual.items() if summaries != [expected]} == {}

    # Text outside the rows does not say which dishes contain a food, so each one may.
    certain = set(label.split()) & {"vegan", "vegetarian", "halal", "kosher", "unknown"}
    expected = {name: "certain" if name in certain else "maybe" for name in expected}
    actual = {
        entry_point: assess_dishes(dishes(content, name))
        for entry_point, (name, content) in build_table_files(sentence).items()
    }
    assert {name: summaries for name, summaries in actual.items() if summaries != [expected]} == {}


@pytest.mark.parametrize(
    ("column", "cell", "label"),
    [
        ("Category", "May contain sesame", "sesame?"),
        ("May contain", "We cannot guarantee that it is allergen-free", "any?"),
        ("Free from", "peanuts (not guaranteed)", "peanut?"),
        ("Suitable for", "coeliacs on request", "gluten?"),
        ("Allergens", "keine Angabe", "unknown"),
        ("Allergens", "GF", "unknown"),
    ],
)
def test_a_column_does_not_drop_a_warning(dishes, column, cell, label):
    assert assess_dishes(dishes([[*HEADER, column], [*ROW, cell]])) == [expand_label(label)]


def test_a_footer_that_offers_other_dishes_changes_nothing(dishes):
    assert assess_dishes(dishes([HEADER, ROW, ["Vegan options are available on request."]])) == [{}]
