import pytest

from palate.common.errors import InvalidInputError
from tests.importers.catalog_files import save_content


def format_declaration(dish):
    """Format as "milk ?sesame !Xy": contained allergens, possible ones (?), unparsed text (!)."""
    declaration = dish.declaration
    marked = (("", declaration.contains), ("?", declaration.may_contain), ("!", declaration.unread))
    return " ".join(sign + term for sign, terms in marked for term in terms)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Milk; EGGS / soya", "egg milk soy"),
        ("Cereals containing gluten (wheat, barley)", "barley gluten wheat"),
        ("Contains: milk. May contain: sesame, tree nuts", "milk ?sesame ?tree_nut"),
        ("egg, sesame (traces), milk", "egg milk ?sesame"),
        ("nuts", "tree_nut ?peanut"),
        ("shellfish", "crustacean mollusc"),
        ("Milch und Laktose, Schwefeldioxid, mit Farbstoff", "milk sulphite"),
        ("Schweinefleisch, Rind", "beef pork"),
        ("kann Spuren von Erdnüssen und Schalenfrüchten enthalten", "?peanut ?tree_nut"),
        ("gluten free, milk", "milk"),
        ("no nuts or dairy", ""),
        ("none", ""),
        ("milk, ask the chef", "milk !ask the chef"),
        ("A, 3", "!3 !A"),
        ("yes", "!yes"),
        ("milk?", "milk !milk?"),
    ],
)
def test_an_allergen_cell(dish, cell, expected):
    assert format_declaration(dish([["Name", "Allergens"], ["Bowl", cell]])) == expected


def test_what_is_not_read_is_reported_and_never_complete(read):
    reading = read("Name,Allergens\nBowl,mlk", declarations_complete=True)
    assert not reading.entries[0].dish.declaration.complete
    assert str(reading.problems[0]).startswith('menu.csv, row 2, column "Allergens": "mlk"')


@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [
        *[("Milk", tick, "milk") for tick in ("x", "X", "✓", "Yes", "TRUE", "1", "ja")],
        *[("Milk", tick, "") for tick in ("", "no", "FALSE", "0", "-")],
        *[("Milk", tick, "?milk") for tick in ("may contain", "MC", "(x)", "Spuren")],
        ("Milk", "ask", "!Milk: ask"),
        ("Gluten", "✓ (rye)", "gluten rye"),
        ("Contains egg?", "Y", "egg"),
        ("G - Milch", "x", "milk"),
        ("May contain sesame", "x", "?sesame"),
        ("Gluten free", "no", "?gluten"),
        ("Dietary", "not gluten free", "?gluten"),
        ("Dietary", "dairy-free on request", "?milk"),
        ("Allergy warnings", "mustard", "mustard"),
        ("Kitchen says", "celery, mustard", "celery mustard"),
        ("Notes", "Very hot. May contain peanuts.", "?peanut"),
        ("Description", "A pot that contains the rind and wild herbs", ""),
        ("Description", "dazu Reis (A,3)", "!3 !A"),
        ("Milk status", "B", "!Milk status: B"),
    ],
)
def test_any_column_that_bears_on_allergens_counts(dish, column, cell, expected):
    assert format_declaration(dish([["Name", column], ["Bowl", cell]])) == expected


def test_a_misspelt_column_among_the_ticks_is_not_ignored(dish):
    assert format_declaration(dish("Name,Milk,Seasame,Egg\nBowl,,x,")) == "!Seasame: x"


def test_a_cross_means_no_only_beside_check_marks(dish):
    assert format_declaration(dish("Name,Milk,Egg\nBowl,✓,✗")) == "milk"
    assert format_declaration(dish("Name,Milk,Egg\nBowl,,✗")) == "egg"


def test_ticks_under_a_may_contain_heading(dish):
    content = "Name,Contains,,May contain,\n,Milk,Egg,Milk,Egg\nBowl,x,,,x"
    assert format_declaration(dish(content)) == "milk ?egg"


def test_a_warning_for_the_whole_kitchen_reaches_every_dish(dishes):
    content = "Name,Allergens\nBowl,milk\nRice,none\nAll dishes may contain traces of sesame."
    read = dishes(content, may_contain=("peanuts",))
    assert list(map(format_declaration, read)) == ["milk ?peanut ?sesame", "?peanut ?sesame"]


def test_a_hedged_label_is_no_claim(dishes):
    read = dishes('Name,Diet\nA,"Vegan, GF"\nB,vegan on request\nC,Not suitable for vegans')
    claims = [one.declaration.claims for one in read]
    assert claims == [("gluten-free", "vegan"), ("possibly not vegan",), ("not vegan",)]


@pytest.mark.parametrize(
    ("content", "complete"),
    [
        ("Name,Allergens\nBowl,milk", True),
        ("Name,Allergens\nBowl,none", True),
        ("Name,Milk,Egg\nBowl,x,", True),
        ("Name,Milk,Egg\nBowl,no,no", True),
        ("Name,Milk,No allergens\nBowl,,x", True),
        ("Name,Allergens\nBowl,", False),
        ("Name,Allergens\nBowl,n/a", False),
        ("Name,Allergens\nBowl,vegan", False),
        ("Name,Allergens\nBowl,Portion Preis", False),
        ("Name,Milk,Egg\nBowl,,", False),
        ("Name,Milk,Egg\nBowl,no,", False),
        ("Name,Allergens,May contain\nBowl,,egg", False),
        ("Name\nKäsespätzle", False),
    ],
)
def test_the_operators_word_covers_only_dishes_with_an_entry(dish, content, complete):
    assert dish(content, declarations_complete=True).declaration.complete is complete
    assert not dish(content).declaration.complete


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Putenstreifen mit Sahnesoße", "milk turkey"),
        ("Gebratener Reis mit Ei", "egg"),
        ("Vegane Bratwurst mit Speckbohnen", "pork"),
        ("Backfisch (vegan)", "fish"),
        ("Kokosmilchreis mit Fleischtomaten", ""),
        ("Butter bean stew", ""),
    ],
)
def test_german_titles_name_foods(dish, title, expected):
    assert format_declaration(dish([["Name"], [title]])) == expected


@pytest.mark.parametrize(
    ("name", "legend"),
    [
        ("legend.csv", "Code,Meaning,Kind\nSel,Sellerie,EU\n3,mit Farbstoff,Zusatz\n"),
        ("legend.csv", "Sel;celery\n3;antioxidant\n"),
        ("legend.csv", "Legende\n\nBedeutung;Kürzel\nSellerie;Sel\nFarbstoff;3\n"),
        ("legend.txt", "Sel = Sellerie\n3: Farbstoff, Phosphat\n"),
        ("legend.json", {"Sel": "celery", "3": "preservative"}),
        ("legend.xlsx", {"Key": [["Sel", "celery"], [3, "colouring"]]}),
    ],
)
def test_codes_in_a_title_are_read_through_the_legend(dish, tmp_path, name, legend):
    stew = dish('Name\n"Linsentopf (Sel,3)"', legend=save_content(tmp_path / name, legend))
    assert (stew.title, format_declaration(stew)) == ("Linsentopf", "celery")


@pytest.mark.parametrize("codes", ["(Sel,3)", "(Sel)", "[Sel, 3]", "(3)", "³"])
def test_a_code_without_a_meaning_is_unread(dish, tmp_path, codes):
    content = [["Name"], [f"Linsentopf {codes}"]]
    assert dish(content).declaration.unread
    assert dish(
        content, legend=save_content(tmp_path / "key.csv", "Sel,Wurzel\n3,?")
    ).declaration.unread


def test_a_legend_does_not_change_ids(dish, tmp_path):
    legend = save_content(tmp_path / "key.csv", "Sel,celery")
    assert dish("Name\nEintopf (Sel)").id == dish("Name\nEintopf (Sel)", legend=legend).id


@pytest.mark.parametrize("title", ["Onigiri (Rice Ball)", "Wings (6 pcs)", "Buffet (je 100g)"])
def test_other_brackets_are_part_of_the_name(dish, title):
    read = dish([["Name"], [title]])
    assert (read.title, format_declaration(read)) == (title, "")


MENU = "ID,Name,Price\n1,Crème Brûlée,4\n2,Rice,2\n3,Soup,3"


@pytest.mark.parametrize(
    "sheet",
    [
        "ID,Allergens\n2,none\n1,milk",
        "Dish,Milk,Egg\nCREME  BRULEE,x,\nrice,no,no",
        "ID,Dish,Allergens\n1,Brulee,milk\n,Rice,none",
    ],
)
def test_an_allergen_sheet_joins_by_id_or_name(dishes, tmp_path, sheet):
    read = dishes(
        MENU, allergens=save_content(tmp_path / "sheet.csv", sheet), declarations_complete=True
    )
    found = [(format_declaration(one), one.declaration.complete) for one in read]
    assert found == [("milk", True), ("", True), ("", False)]


def test_a_row_that_matches_no_dish_leaves_those_without_a_row_unknown(read, tmp_path):
    sheet = save_content(tmp_path / "sheet.csv", "Dish,Allergens\nRice,none\nSoop,celery")
    reading = read(MENU, allergens=sheet)
    assert [bool(entry.dish.declaration.unread) for entry in reading.entries] == [True, False, True]
    assert str(reading.problems[0]) == 'sheet.csv, row 3: No dish has the id or name "Soop".'


def test_a_row_whose_id_and_name_disagree_counts_against_both_and_clears_neither(dishes, tmp_path):
    sheet = save_content(tmp_path / "sheet.csv", "ID,Dish,Allergens\n2,Soup,celery")
    _, *read = dishes(MENU, allergens=sheet, declarations_complete=True)
    assert [(format_declaration(one), one.declaration.complete) for one in read] == [
        ("celery", False)
    ] * 2


def test_a_workbooks_own_allergen_sheet_is_joined(dish):
    menu, allergens = [["ID", "Name", "Price"], [7, "Flan", 3]], [["ID", "Egg"], [7, "x"]]
    assert format_declaration(dish({"Menu": menu, "Allergens": allergens}, "menu.xlsx")) == "egg"


def test_a_sheet_without_allergens_is_refused(read, tmp_path):
    with pytest.raises(InvalidInputError, match="no allergen sheet"):
        read(MENU, allergens=save_content(tmp_path / "sheet.csv", "Name,Price\nRice,2"))
