import io
from datetime import date

import pytest

from palate.common.errors import InvalidInputError, TooLargeError
from tests.importers.catalog_files import build_workbook, format_delimited

ROWS = [
    ["Name", "Ingredients", "Allergens", "Energy (kcal)", "Salt (g)", "Price"],
    ["Crème brûlée", "cream; 2 eggs; sugar", "milk, egg", 1020, 0.25, 4.5],
    ["Dal", "lentils; onion, chopped", "none", 410, 1.5, 6],
]
CLEAN = format_delimited(ROWS)
HEADER, *BODY = CLEAN.splitlines(keepends=True)
GERMAN = [[str(cell).replace(".", ",").replace("1020", "1.020") for cell in row] for row in ROWS]
OBJECTS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def test_usual_columns_become_a_dish_and_are_reported(read):
    reading = read([[*row, cost] for row, cost in zip(ROWS, ("Cost", 1, 2), strict=True)])
    dessert = reading.entries[0].dish
    assert (dessert.id, dessert.title, dessert.price) == ("creme-brulee", "Crème brûlée", 4.5)
    assert dessert.ingredients == ("cream", "2 eggs", "sugar")
    assert dessert.declaration.contains == ("egg", "milk")
    assert dessert.nutrition.amounts == {"calories": 1020, "sodium_mg": 100}
    assert (reading.columns["Salt (g)"], reading.columns["Cost"]) == ("salt (g)", None)
    assert reading.entries[1].location == "menu.csv, row 3"


SAVED = {
    "windows.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "german.csv": format_delimited(GERMAN, ";"),
    "hint.csv": "sep=;\n" + format_delimited(ROWS, ";"),
    "tabs.tsv": format_delimited(ROWS, "\t"),
    "tabs.csv": format_delimited(ROWS, "\t"),
    "SHOUTED.CSV": HEADER.upper() + "".join(BODY),
    "padded.csv": format_delimited([[f" {cell}\xa0" for cell in row] for row in ROWS]),
    "titled.csv": "Spring menu,,,,,\nUpdated 4 January\n\n" + CLEAN,
    "gaps.csv": HEADER + ",,,,,\n" + "\n".join(BODY) + "\n,,,,,\n",
    "margins.csv": format_delimited([["", *row, "", ""] for row in ROWS]),
    "reordered.csv": format_delimited([row[::-1] for row in ROWS]),
    "pages.csv": HEADER + BODY[0] + HEADER + BODY[1] + "Total,,,1430,1.75,\nPage 1 of 1\n",
    "averaged.csv": CLEAN + "Averages*,,,715,0.88,\n",
    "decomposed.csv": CLEAN.replace("è", "e\u0300"),
    "book.xlsx": {"Read me": [["Fill in the next sheet"]], "Menu": [["Spring"], [], *ROWS]},
    "array.json": OBJECTS,
    "wrapped.json": {"count": 2, "data": {"dishes": OBJECTS}},
    "lines.jsonl": OBJECTS,
    "packed.zip": {"menu.csv": ROWS, "__MACOSX/._menu.csv": b"\0"},
}


@pytest.mark.parametrize("name", SAVED)
def test_a_catalog_gives_the_same_dishes_however_it_was_saved(dishes, name):
    assert dishes(SAVED[name], name) == dishes(CLEAN)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_by_the_flag_that_reads_it(read, dishes, encoding):
    with pytest.raises(InvalidInputError, match="--encoding"):
        read(CLEAN.encode(encoding))
    assert dishes(CLEAN.encode(encoding), encoding=encoding) == dishes(CLEAN)


@pytest.mark.parametrize(
    "cell",
    [
        "rice, stock (water, celery), 1,5 l milk",
        "rice | stock (water, celery) | 1,5 l milk",
        "- rice\n- stock (water, celery)\n\n- 1,5 l milk\n",
        '["rice", "stock (water, celery)", "1,5 l milk"]',
        "['rice', 'stock (water, celery)', '1,5 l milk']",
    ],
)
def test_ingredients_in_one_cell(dish, cell):
    read = dish([["Name", "Ingredients"], ["Risotto", cell]])
    assert read.ingredients == ("rice", "stock (water, celery)", "1,5 l milk")


@pytest.mark.parametrize(
    "content",
    [
        "Dish,Ingredient 1,Ingredient 2\nSatay,tofu,peanuts",
        "Dish,Ingredients,Ingredients\nSatay,tofu,peanuts",
        "Dish,Ingredients,Topping\nSatay,tofu,peanuts",
        "Dish,Ingredients\nSatay,tofu\n,peanuts",
        "Dish,Ingredient,Qty\nSatay,tofu,1\nSatay,peanuts,2",
        "Dish,Ingredient,Calories\nSatay,tofu,90\n,peanuts,120",
    ],
)
def test_ingredients_over_several_cells_are_all_kept(dish, content):
    satay = dish(content)
    assert (satay.ingredients, satay.nutrition.amounts) == (("tofu", "peanuts"), {})


def test_a_dish_that_may_have_lost_an_ingredient_row_is_unknown(read):
    reading = read("Dish,Ingredient\nRice,rice\nSatay,tofu\nSatay,peanuts, crushed")
    assert [bool(entry.dish.declaration.unread) for entry in reading.entries] == [False, True]


def test_map_names_the_other_columns(read, dish):
    content = "Schotel,Zout per bord\nSoep,2"
    with pytest.raises(InvalidInputError, match="--map"):
        read(content)
    soup = dish(content, map=("schotel=title", "Zout per bord=salt (g)"))
    assert (soup.title, soup.nutrition.amounts) == ("Soep", {"sodium_mg": 800})
    with pytest.raises(InvalidInputError, match='"Zot", which'):
        read(content, map=("Schotel=title", "Zot=salt"))
    with pytest.raises(InvalidInputError, match="A field is"):
        read(content, map=("Schotel=heading",))


def test_a_bad_row_is_reported_and_the_rest_load(read):
    reading = read('Name,Calories\nA,1\n,2\nB,3,4\n"C,5\nD,6\n' + "E" * 400 + ",7\n")
    assert [entry.dish.title for entry in reading.entries] == ["A", "D"]
    assert [(p.row, p.column, p.skipped) for p in reading.problems] == [
        (3, "Name", True),
        (4, None, True),
        (5, None, True),
        (7, "Name", True),
    ]
    assert str(reading.problems[0]) == 'menu.csv, row 3, column "Name": The title is missing.'


def test_section_headings_become_courses(dishes):
    read = dishes("Dish,Price\nSTARTERS,\nSoup,3\nDesserts,\nFlan,4")
    assert [(one.title, one.course) for one in read] == [("Soup", "STARTERS"), ("Flan", "Desserts")]


@pytest.mark.parametrize("day", ["2027-01-13", "13.01.2027", "1/13/27", "Wed, 13 Jan 2027"])
def test_serving_dates(dish, day):
    assert dish([["Dish", "Date"], ["Soup", day]]).days == (date(2027, 1, 13),)


def test_a_date_with_two_readings_asks_for_the_order(read, dish):
    content = "Dish,Date\nSoup,01/02/2027"
    assert "--dates" in read(content).problems[0].cause
    assert dish(content, dates="day-first").days == (date(2027, 2, 1),)


def test_a_dish_is_available_from_one_day_until_another(read, dishes):
    header = "Dish,Available from,Available to,Day\n"
    rows = "Dal,30.1.2027,31.1.2027,\nDal,2027-03-01,2027-03-01,\nPho,2027-01-04,,\n"
    dal, pho, pie = dishes(header + rows + "Pie,2027-01-04,2027-01-12,Tue")
    assert dal.days == (date(2027, 1, 30), date(2027, 1, 31), date(2027, 3, 1))
    assert (pho.available_from, pho.available_until, pho.days) == (date(2027, 1, 4), None, ())
    assert pie.days == (date(2027, 1, 5), date(2027, 1, 12))
    assert "before the first day" in read(header + "Dal,2027-02-01,2027-01-01,").problems[0].cause


def test_weekdays_prices_and_times(dish):
    soup = dish("Dish;Day;Price;Student price;Prep time;Cook time\nSoup;Mon-Wed;3,50 €;2,-;10;1h30")
    assert soup.weekdays == ("monday", "tuesday", "wednesday")
    assert (soup.price, soup.role_prices, soup.currency) == (3.5, {"student": 2}, "EUR")
    assert soup.minutes == 100


def test_a_recipes_date_is_not_a_serving_day(dish):
    assert dish("Title,Date,Directions\nSoup,2006-09-01,Boil.").days == ()


def test_every_sheet_of_dishes_is_read_unless_one_is_named(read, dishes):
    book = {"Mains": [["Name"], ["Dal"]], "Sweets": [["Name"], ["Flan"]]}
    assert [one.title for one in dishes(book, "menu.xlsx")] == ["Dal", "Flan"]
    assert [one.title for one in dishes(book, "menu.xlsx", sheet="sweets")] == ["Flan"]
    with pytest.raises(InvalidInputError, match="It has: Mains, Sweets"):
        read(book, "menu.xlsx", sheet="Soups")


def serialize_workbook(book):
    book.save(output := io.BytesIO())
    return output.getvalue()


def test_a_merged_cell_speaks_for_each_of_its_rows(dishes):
    book = build_workbook({"Menu": [["Name", "Allergens"], ["Flan", "egg"], ["Quiche"]]})
    book["Menu"].merge_cells("B2:B3")
    assert [one.declaration.contains for one in dishes(serialize_workbook(book), "menu.xlsx")] == [
        ("egg",)
    ] * 2


def test_a_formula_that_failed_or_was_never_calculated_leaves_its_dish_unknown(dishes):
    rows = [["Name", "Ingredients", "Allergens"], ["A", "rice", "#REF!"], ["B", "rice", "=Z9"]]
    assert all(one.declaration.unread for one in dishes({"Menu": rows}, "menu.xlsx"))


def test_a_sheet_with_a_cell_in_its_far_corner_is_refused(read):
    book = build_workbook({"Menu": ROWS})
    book["Menu"]["XFD1048576"] = "x"
    with pytest.raises(TooLargeError, match="cells"):
        read(serialize_workbook(book), "menu.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("menu.csv", "", "is empty"),
        ("menu.csv", "a,b", "no column of dish names"),
        ("menu.xlsx", CLEAN, "not a workbook"),
        ("menu.zip", CLEAN, "damaged"),
        ("menu.pdf", CLEAN, "of no kind"),
        ("menu.json", '[{"name": "Dal"', "not valid JSON"),
        ("menu.json", "[" * 100_000, "not valid JSON"),
        ("menu.json", "[" * 60 + "]" * 60, "nested more than"),
        ("menu.xml", "<menu/>", "not an OpenMensa feed"),
        ("menu.csv", "Name\n" + "x" * 3_000_000, "a line of more than"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(read, name, content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(content, name)


@pytest.mark.parametrize(
    "cell",
    ["[{'name': 'egg', 2: 3}]", "[" + '{"name": ' * 400 + '"egg"' + "}" * 400 + "]"],
    ids=len,
)
def test_an_odd_list_in_a_cell_keeps_its_words(dish, cell):
    assert "egg" in dish([["Name", "Ingredients"], ["Flan", cell]]).ingredients[0]
