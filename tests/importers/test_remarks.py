"""Tests for text outside the recognised columns: remarks, other sheets and stray cells."""

import io

import pytest

from palate.catalog.analysis import analyze_dishes
from palate.common.errors import InvalidInputError
from palate.ingredients.vocabulary import Vocabulary
from tests.importers.catalog_files import build_workbook, save_content

MENU = [["Dish", "Ingredients", "Allergens"], ["Bowl", "rice, carrot", "none"]]
TEXT = 'Dish,Ingredients,Allergens\nBowl,"rice, carrot",none\n'


def get_possible_allergens(dish):
    """Return the allergens not ruled out, plus "meat" unless `dish` is pescatarian."""
    (facts,) = analyze_dishes([dish], Vocabulary.load(""))
    verdicts = facts.assessment
    meat = {"meat"} if verdicts.diets["pescatarian"].verdict != "no_conflict" else set()
    return meat | {name for name, one in verdicts.allergens.items() if one.verdict != "not_found"}


def iter_remark_layouts(text):
    yield [[text], *MENU], "menu.csv"
    yield [*MENU, [], [text]], "menu.csv"
    yield {"Menu": MENU, "Notes": [["Notes"], [text]]}, "menu.xlsx"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("All our food is fried in groundnut oil", "peanut"),
        ("Produced in a facility that also processes milk, eggs, and peanuts.", "milk egg peanut"),
        ("Our kitchen handles peanuts and sesame. All dishes may contain nuts.", "sesame tree_nut"),
        ("We cannot guarantee that any dish is free from peanuts.", "peanut"),
        ("Our kitchen is not gluten-free", "gluten"),
        ("All mains are served with bread and butter", "gluten milk"),
        ("Sesame oil is used throughout", "sesame"),
        ("We use no peanuts, and all dishes are cooked in beef dripping", "meat"),
        ("Our kitchen is nut-free but handles sesame, mustard, celery, lupin", "sesame lupin"),
        ("Alle Speisen werden in Erdnussöl gebraten", "peanut"),
        ("* contains peanuts", "peanut"),
        ("NB: nuts used on site", "tree_nut"),
        ("All food is cooked in dripping", "meat"),
    ],
)
def test_a_sentence_outside_the_rows_counts_for_every_dish(read, text, expected):
    for content, name in (
        *iter_remark_layouts(text),
        (f"{text}\n{TEXT}", "a.csv"),
        (TEXT + text, "b.csv"),
    ):
        reading = read(content, name)
        (entry,) = reading.entries
        assert set(expected.split()) <= get_possible_allergens(entry.dish)
        assert not entry.dish.declaration.contains + entry.dish.declaration.unread
        assert len(get_possible_allergens(entry.dish)) < 10
        assert not reading.problems
        assert any(text[:15] in notice and "may contain" in notice for notice in reading.notices)


@pytest.mark.parametrize(
    "text",
    [
        "Our kitchen is nut-free",
        "Our kitchen is nut and sesame free.",
        "We do not use peanuts, tree nuts or sesame.",
        "Key: V = vegetarian, N = contains nuts",
        "G = gluten, M = milk",
        "Gluten-free bread is available on request.",
        "Please tell us about any allergy before you order your food.",
        "All our eggs are free range",
        "Our fish may contain bones",
        "Adults need around 2000 kcal a day.",
        "Unsere Küche ist nussfrei",
    ],
)
def test_a_denial_a_legend_or_an_offer_warns_of_nothing(read, text):
    for content, name in iter_remark_layouts(text):
        reading = read(content, name)
        assert [get_possible_allergens(entry.dish) for entry in reading.entries] == [set()]
        assert text[:15] in reading.notices[-1]


@pytest.mark.parametrize(
    "title", ["Fish Friday menu", "The Egg & Cheese Kitchen", "Our Fish Dishes"]
)
def test_a_title_warns_of_nothing(dish, title):
    assert not get_possible_allergens(dish([[title], *MENU]))


@pytest.mark.parametrize(
    "title",
    [
        "All day breakfast",
        "Cod fried in batter",
        "Satay (contains nuts)",
        "Our fish pie",
        "Smoked on site salmon",
    ],
)
def test_a_name_alone_in_its_row_is_still_a_dish(dishes, title):
    bowl, _ = dishes([*MENU, [title]])
    assert not get_possible_allergens(bowl)


def test_a_remark_on_the_kitchen_reaches_other_sheets(dishes, dish, tmp_path):
    book = {"A": [*MENU, ["We fry in peanut oil"]], "B": [MENU[0], ["Dal", "lentils", "none"]]}
    assert all("peanut" in get_possible_allergens(one) for one in dishes(book, "menu.xlsx"))
    book = {"Menu": MENU, "Notes": [["All dishes may contain peanuts."]]}
    assert get_possible_allergens(dish(book, "menu.xlsx", sheet="Menu")) == {"peanut"}
    sheet = save_content(tmp_path / "sheet.csv", "We handle sesame\nDish,Allergens\nBowl,none")
    assert get_possible_allergens(dishes([*MENU, ["Dal", "lentils"]], allergens=sheet)[1]) == {
        "sesame"
    }


@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [
        ("Cooked in", "peanut oil", "peanut"),
        ("Cooked in", "beef dripping", "meat"),
        ("Zzz", "cheddar", "milk"),
        ("Zzz", "finished with a splash of soy sauce", "soy"),
        ("Zzz", "Erdnusssoße", "peanut"),
        ("Protein", "Chicken", "meat"),
        ("Price", "extra for prawns", "crustacean"),
        ("Category", "Fish", "fish"),
        ("Hinweis", "mit Speckwürfeln", "meat"),
        ("Hinweis", "mit Speck", "meat"),
    ],
)
def test_food_in_any_cell_counts_unless_its_column_is_dropped(dish, column, cell, expected):
    content = [["Dish", "Ingredients", column], ["Bowl", "rice", cell]]
    assert expected in get_possible_allergens(dish(content))
    assert not get_possible_allergens(dish(content, map=(f"{column}=ignore",)))


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("Category", "Meat-free"),
        ("Category", "Cakes"),
        ("Zzz", "no peanuts"),
        ("Zzz", "https://example.org/fish"),
        ("Hinweis", "ohne Erdnüsse"),
    ],
)
def test_a_cell_that_puts_no_food_in_the_dish(dish, column, cell):
    assert not get_possible_allergens(
        dish([["Dish", "Ingredients", column], ["Bowl", "rice", cell]])
    )


def test_an_ingredients_declaration_counts_for_the_dishes_that_use_it(read):
    menu = [["Dish", "Ingredients"], ["A", "2 Carrots, rice"], ["B", "leek"], ["C", "courgette"]]
    declared = [
        ["Ingredient", "Allergens", "May contain", "Vegan"],
        ["Rice", "none", "peanuts", "yes"],
        ["carrot", "sulphites"],
        ["Zucchini, 5 kg box", "celery"],
        ["House mix", "mustard"],
    ]
    reading = read({"Menu": menu, "Ingredients": declared}, "menu.xlsx")
    dishes = [entry.dish for entry in reading.entries]
    assert list(map(get_possible_allergens, dishes)) == [{"peanut", "sulphite"}, set(), {"celery"}]
    assert not dishes[0].declaration.claims
    assert "House mix" in reading.notices[0]


def test_a_first_ingredient_that_reads_like_a_header_is_kept(dish):
    declared = [["Ingredient", "Allergens", "May contain"], ["rice", "none", "peanuts"]]
    assert get_possible_allergens(dish({"Menu": MENU, "Ingredients": declared}, "menu.xlsx")) == {
        "peanut"
    }


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Reis mit Erdnusssoße", ("peanut",)),
        ("Reis mit Erdnüssen", ("peanut",)),
        ("Reis mit Ei", ("egg",)),
        ("Buttergemüse", ("milk",)),
        ("Kalbi", ()),
        ("Steakhouse rice with vegan butter", ()),
        ("Buttery mushroom bolognese for a gathering", ()),
    ],
)
def test_a_german_title_counts_beside_ingredients(dish, title, expected):
    assert dish([["Dish", "Ingredients"], [title, "rice"]]).declaration.contains == expected


WEIGHED = [["Dish", "Portion (g)", "Salt (g)"], ["Dal", 400, 0.6]]


@pytest.mark.parametrize("text", ["All values per 100 g", "Nutrition per 100g", "Angaben je 100 g"])
def test_a_basis_holds_wherever_it_stands(dish, text):
    above, below = dish([[text], *WEIGHED]), dish([*WEIGHED, [text]])
    assert above == below == dish({"Menu": WEIGHED, "Notes": [[text]]}, "menu.xlsx")
    assert below.nutrition.amounts == {"sodium_mg": 960}


def test_a_price_per_100_g_is_no_basis(dish):
    assert dish([*WEIGHED, ["All prices per 100 g"]]).nutrition.amounts == {"sodium_mg": 240}


def test_a_basis_below_a_long_table_is_not_lost(read):
    rows = [[f"Dal {number}", 400, 0.6] for number in range(2_001)]
    with pytest.raises(InvalidInputError, match="above the header"):
        read([WEIGHED[0], *rows, ["All values per 100 g"]])


@pytest.mark.parametrize(
    ("cell", "note", "quality"),
    [
        ("450 (without sauce)", "", "incomplete"),
        ("450 mg excl. gravy", "", "incomplete"),
        ("450 per slice", "", "incomplete"),
        ("450*", "", "estimated"),
        ("450", "Sodium figure excludes gravy.", "incomplete"),
        ("450", "Values are estimates.", "estimated"),
        ("450 mg per serving (20% DV)", "Cooked without salt.", "stated"),
    ],
)
def test_a_qualified_amount_is_not_a_servings(dish, cell, note, quality):
    dal = dish([["Dish", "Sodium (mg)", "Notes"], ["Dal", cell, note]])
    assert (dal.nutrition.amounts, dal.nutrition.quality) == ({"sodium_mg": 450}, quality)
    assert dal.notes


@pytest.mark.parametrize("text", ["All values are estimates.", "Values per 100 g or per serving"])
def test_a_footer_can_qualify_all_amounts(dish, text):
    assert dish([*WEIGHED, [text]]).nutrition.quality == "estimated"


@pytest.mark.parametrize(
    ("column", "cell", "tags"),
    [
        ("IDDSI level", 4, ("IDDSI 4",)),
        ("IDDSI", 0, ("IDDSI 0",)),
        ("IDDSI", "Level 4 - Pureed", ("IDDSI 4", "Pureed")),
        ("IDDSI", "5, 6", ("IDDSI 5", "IDDSI 6")),
        ("Texture", "Pureed", ("Pureed",)),
        ("IDDSI 4", "x", ("IDDSI 4",)),
        ("IDDSI Level 4", 1, ("IDDSI 4",)),
        ("IDDSI 4", "no", ()),
        ("IDDSI 4", "✗", ()),
        ("IDDSI 4", "on request", ("IDDSI 4: on request",)),
        ("Renal", "yes", ("Renal",)),
        ("Renal", 0, ()),
        ("Ward", 3, ("Ward 3",)),
        ("Ward", "East, West", ("East", "West")),
    ],
)
def test_a_texture_or_a_mapped_column_gives_tags(dish, column, cell, tags):
    mapping = (f"{column}=tags",) if column in ("Renal", "Ward") else ()
    assert dish([["Dish", column], ["Pie", cell]], map=mapping).tags == tags


def test_hidden_rows_load_with_a_notice(read):
    book = build_workbook({"Other": [["Name"], ["Flan"]], "Menu": [*MENU, ["Old bowl", "leek"]]})
    book["Menu"].row_dimensions[3].hidden = True
    book.save(output := io.BytesIO())
    reading = read(output.getvalue(), "menu.xlsx")
    (notice,) = reading.notices
    assert len(reading.entries) == 3
    assert 'sheet "Menu" (1, the first being row 3)' in notice


@pytest.mark.parametrize("column", ["Name", "Ingredients", "Allergens", "Milk", "Calories"])
def test_a_formula_without_a_value_asks_for_recalculation(read, column):
    row = {"ID": 1, "Name": "Dal", column: "=Z9"}
    (problem,) = read({"Menu": [list(row), list(row.values())]}, "menu.xlsx").problems
    assert (problem.column, "recalculate" in problem.cause) == (column, True)
