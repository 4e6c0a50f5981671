"""Tests for hidden sheets, hidden columns and formatted empty cells."""

import io

import pytest
from openpyxl.styles import Font

from palate.common.errors import TooLargeError
from tests.importers.catalog_files import build_workbook, save_content
from tests.importers.verdicts import get_verdict

MENU = [["Dish", "Ingredients"], ["Mash", "potatoes, salt"], ["Slaw", "cabbage, carrots"]]
ALLERGENS = [["Dish", "Allergens"], ["Mash", "milk"], ["Slaw", "none"]]


def serialize_workbook(book):
    book.save(output := io.BytesIO())
    return output.getvalue()


def build_hidden(rows, state="hidden", menu=MENU):
    book = build_workbook({"Internal": rows, "Menu": menu})
    book.active = 1
    book["Internal"].sheet_state = state
    return serialize_workbook(book)


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
@pytest.mark.parametrize("options", [{}, {"sheet": "menu"}])
@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (ALLERGENS, "contains"),
        ([["Dish", "Milk", "Egg"], ["Mash", "x", ""]], "contains"),
        ([["Ingredient", "Allergens"], ["potatoes", "milk"]], "contains"),
        ([["Dish", "Price", "Allergens"], ["Mash", 3, "milk"], ["Old pie", 4, "egg"]], "contains"),
        ([["Dish", "Ingredients"], ["Mash", "potatoes, butter"], ["Old pie", "egg"]], "maybe"),
        ([["Notes"], ["All dishes may contain milk."]], "maybe"),
        ([["Lists"], ["Milk"], ["Egg"], ["Cereals containing gluten"]], "not_found"),
    ],
)
def test_hidden_sheet_counts_against_visible_dishes(read, state, options, rows, expected):
    reading = read(build_hidden(rows, state), "menu.xlsx", **options)
    found = [entry.dish for entry in reading.entries]
    assert ([dish.title for dish in found], reading.problems) == (["Mash", "Slaw"], [])
    assert get_verdict(found, "milk") == expected
    assert get_verdict(found, "gluten", index=1) == "not_found"
    assert any('"Internal" is hidden' in notice for notice in reading.notices)


def test_hidden_sheet_clears_no_dish(dishes):
    content = build_hidden(ALLERGENS, menu=[["Dish", "Price"], ["Mash", 3], ["Slaw", 2]])
    found = dishes(content, "menu.xlsx", declarations_complete=True)
    assert get_verdict(found, "egg", index=1) == "unknown"


def test_unmatched_hidden_row_makes_dishes_without_a_row_unknown(dishes):
    found = dishes(build_hidden([*ALLERGENS[:2], ["Slaww", "egg"]]), "menu.xlsx")
    assert [get_verdict(found, "egg", index) for index in (0, 1)] == ["not_found", "unknown"]


def test_hidden_sheet_of_an_allergen_file_counts(dishes, tmp_path):
    content = build_hidden(ALLERGENS, menu=[["Dish", "Allergens"], ["Slaw", "egg"]])
    found = dishes(MENU, allergens=save_content(tmp_path / "allergens.xlsx", content))
    assert [dish.declaration.contains for dish in found] == [("milk",), ("egg",)]


def test_sheet_option_keeps_the_allergen_sheet_and_can_name_a_hidden_one(dishes):
    found = dishes({"Menu": MENU, "Allergens": ALLERGENS}, "menu.xlsx", sheet="Menu")
    assert found[0].declaration.contains == ("milk",)
    content = build_hidden([MENU[0], ["Old pie", "egg"]])
    assert [dish.title for dish in dishes(content, "menu.xlsx", sheet="Internal")] == ["Old pie"]


def test_hidden_column_is_read(dishes):
    book = build_workbook({"Menu": ALLERGENS})
    book["Menu"].column_dimensions["B"].hidden = True
    assert dishes(serialize_workbook(book), "menu.xlsx")[0].declaration.contains == ("milk",)


def test_only_cells_with_values_count_towards_the_size_limit(read):
    book = build_workbook({"Menu": MENU})
    book["Menu"]["XFD1048576"].font = Font(bold=True)
    assert len(read(serialize_workbook(book), "menu.xlsx").entries) == 2
    book["Menu"]["XFD1048576"] = 1
    with pytest.raises(TooLargeError):
        read(serialize_workbook(book), "menu.xlsx")


TRANSPOSED_ROWS = [["Peanut", "x"], ["Sesame", ""]]


@pytest.mark.parametrize("state", ["visible", "hidden"])
@pytest.mark.parametrize("options", [{}, {"sheet": "menu"}])
@pytest.mark.parametrize(
    ("sheet_name", "rows", "expected"),
    [
        ("Internal", [["Allergen", "Mash"], *TRANSPOSED_ROWS], ["unknown", "not_found"]),
        ("Internal", [["Dish", "Mash"], *TRANSPOSED_ROWS], ["unknown", "not_found"]),
        ("Internal", [["", "Mash", "Slaw"], ["Peanut", "x", "x"]], ["unknown", "unknown"]),
        ("Internal", [["Mash", "peanut"]], ["unknown", "not_found"]),
        ("Internal", [["Mashed spuds", "peanut"]], ["unknown", "unknown"]),
        ("Allergens", [["Slaw", "5, 11"]], ["not_found", "unknown"]),
        ("Allergens", [["Dish", "Column B"], ["Slaw", "5"]], ["not_found", "unknown"]),
        ("Allergens", [["Peanut"], ["Sesame"]], ["unknown", "unknown"]),
        ("Allergens", [["Allergen matrix"]], ["unknown", "unknown"]),
        ("Allergens", [["All dishes may contain milk."]], ["not_found", "not_found"]),
        ("Rota", [["Mash", "Monday"]], ["not_found", "not_found"]),
    ],
)
def test_unparsed_allergen_sheet_clears_no_dish(dishes, state, options, sheet_name, rows, expected):
    book = build_workbook({"Menu": MENU, sheet_name: rows})
    book[sheet_name].sheet_state = state
    found = dishes(serialize_workbook(book), "menu.xlsx", **options)
    assert [dish.title for dish in found] == ["Mash", "Slaw"]
    assert [get_verdict(found, "peanut", index) for index in (0, 1)] == expected


def test_unparsed_sheet_of_an_allergen_file_is_reported(read, tmp_path):
    sheets = {"Declared": ALLERGENS, "Matrix": [["Allergen", "Slaw"], *TRANSPOSED_ROWS]}
    reading = read(MENU, allergens=save_content(tmp_path / "extra.xlsx", sheets))
    assert get_verdict([entry.dish for entry in reading.entries], "peanut", 1) == "unknown"
    assert any('"Matrix" may declare allergens' in notice for notice in reading.notices)
