"""Tests for interpreting the wording of headers, footers and notes."""

import pytest

from palate.catalog.analysis import analyze_dishes
from palate.ingredients.vocabulary import Vocabulary
from palate_batch.importers.export import export_catalog
from tests.importers.test_remarks import MENU, WEIGHED, get_possible_allergens, iter_remark_layouts


def build_rice_rows(column, cell):
    return [["Name", "Ingredients", column], ["Bowl", "rice, tomato", cell]]


def get_adverse_verdicts(dish):
    (facts,) = analyze_dishes([dish], Vocabulary.load(""))
    verdicts = {**facts.assessment.allergens, **facts.assessment.diets}
    clear = ("not_found", "no_conflict", "declared")
    return {str(name): one.verdict for name, one in verdicts.items() if one.verdict not in clear}


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
@pytest.mark.parametrize(
    "content",
    [
        [["Fried in peanut oil"], *MENU],
        [["All mains are served with bread, butter, ham and nuts"], *MENU],
        [["Menu not suitable for vegans"], *MENU],
        build_rice_rows("Cooked in", "beef dripping"),
        build_rice_rows("Allergens", "nuts, oats, soy sauce"),
        build_rice_rows("Not suitable for", "vegans, coeliacs"),
    ],
)
def test_declarations_survive_an_export(dish, tmp_path, content, name):
    before = dish(content)
    export_catalog([before], bytes, tmp_path / name)
    assert dish((tmp_path / name).read_bytes(), name) == before


@pytest.mark.parametrize(
    ("column", "cell", "name", "verdict"),
    [
        ("May contain", "peanut oil", "peanut", "maybe"),
        ("Allergens", "tahini", "sesame", "contains"),
        ("Allergens", "milk. May contain: tahini", "sesame", "maybe"),
        ("Allergens", "soybean oil", "soy", "contains"),
        ("Not suitable for", "vegans, coeliacs", "vegan", "conflicts"),
        ("Not suitable for", "vegans, coeliacs", "gluten", "maybe"),
        ("Unsuitable for", "nut allergy", "peanut", "maybe"),
        ("Non-vegetarian", "Yes", "vegetarian", "conflicts"),
        ("Not vegan", "x", "vegan", "conflicts"),
        ("Not gluten free", "x", "gluten", "maybe"),
        ("Not suitable for coeliacs", "x", "gluten", "maybe"),
        ("Supplier", "Acme (may contain sesame)", "sesame", "maybe"),
        ("Notes", "Nicht glutenfrei", "gluten", "maybe"),
        ("Notes", "Nicht für Veganer geeignet", "vegan", "conflicts"),
        ("Notes", "Für Vegetarier nicht geeignet", "vegetarian", "conflicts"),
        ("Notes", "Made from Turkey.", "vegetarian", "conflicts"),
    ],
)
def test_a_cell_counts_against_its_dish(dish, column, cell, name, verdict):
    verdicts = get_adverse_verdicts(dish(build_rice_rows(column, cell)))
    assert verdicts[name] == verdict
    assert "unknown" not in verdicts.values()


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("Unsuitable for", "Zib"),
        ("Allergens reviewed", "no"),
        ("Allergens reviewed", "❌"),
        ("Allergens reviewed", "❌\ufe0f"),
        ("Allergens reviewed", "✗."),
        ("Allergens reviewed", "due 2027"),
        ("Allergens", "Sel"),
    ],
)
def test_what_is_left_open_is_unknown(dish, column, cell):
    assert get_adverse_verdicts(dish(build_rice_rows(column, cell)))["celery"] == "unknown"


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("Country", "Turkey"),
        ("Last edited by", "Sam Bacon"),
        ("Pairs with", "white wine"),
        ("Packaging", "Clam shell"),
        ("Location", "Walnut Creek"),
        ("Allergen checked by", "JS"),
        ("Allergens reviewed", "X"),
        ("Allergens reviewed", "✔\ufe0f"),
        ("Allergens reviewed", "2027-01-03"),
        ("Allergens reviewed", "3 January 2027"),
        ("Suitable for", "nut allergy"),
        ("Non-vegetarian", "No"),
        ("Not suitable for", "young children"),
        ("Notes", "A great alternative to meat."),
        ("Notes", "You won't miss the meat."),
        ("Notes", "A classic from Turkey."),
    ],
)
def test_a_harmless_cell_changes_nothing(dish, column, cell):
    assert not get_adverse_verdicts(dish(build_rice_rows(column, cell)))


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("Free from gluten, contains milk", {"milk"}),
        ("Contains milk, free from gluten", {"milk"}),
        ("Free from nuts, may contain sesame", {"sesame"}),
    ],
)
def test_an_assurance_beside_a_warning(dish, note, expected):
    assert get_possible_allergens(dish(build_rice_rows("Notes", note))) == expected


@pytest.mark.parametrize(
    ("food", "name"),
    [
        ("gerösteten Mandeln", "tree_nut"),
        ("Cashewkernen", "tree_nut"),
        ("Pinienkernen", "tree_nut"),
        ("Forelle", "fish"),
        ("Weißweinsoße", "halal"),
    ],
)
@pytest.mark.parametrize("ingredients", ["rice", ""])
def test_a_german_title_names_its_food(dish, food, name, ingredients):
    bowl = dish([["Name", "Ingredients"], [f"Reis mit {food}", ingredients]])
    assert get_adverse_verdicts(bowl)[name] in ("contains", "conflicts")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Nuts on premises", "tree_nut"),
        ("Peanut oil in everything", "peanut"),
        ("NB: nuts!", "tree_nut"),
        ("Menu not suitable for vegans", "vegan"),
        ("Fish dishes may contain small bones", None),
        ("Our kitchen is not only vegan", None),
        ("Cheese may be unpasteurised.", None),
        ("Prepared by Chef Sam Bacon on 3 January.", None),
    ],
)
def test_a_terse_remark_is_no_dish(dish, text, name):
    for content, file in iter_remark_layouts(text):
        verdicts = get_adverse_verdicts(dish(content, file))
        assert name in verdicts if name else not verdicts


@pytest.mark.parametrize(
    "text", ["Alle Angaben pro 100 g", "Calories per 100 g", "Energy shown per 100 g"]
)
def test_a_footer_gives_the_basis(dish, text):
    assert dish([*WEIGHED, [text]]).nutrition.amounts == {"sodium_mg": 960}


@pytest.mark.parametrize("cross", "x×")
def test_a_cross_beside_ticks_says_that_allergens_were_not_reviewed(dishes, cross):
    text = f"Name,Ingredients,Allergens reviewed\nDal,lentils,✓\nPilaf,rice,{cross}\n"
    assert [bool(parsed_dish.declaration.unread) for parsed_dish in dishes(text)] == [False, True]
