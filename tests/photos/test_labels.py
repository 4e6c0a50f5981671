"""Tests for parsing an operator's list of dish names, typed or exported from a spreadsheet."""

import openpyxl
import pytest

from palate.common.errors import InvalidInputError
from palate_batch.photos.labels import MAX_LABEL_NAMES, load_default_labels, read_labels

NAMES = ["Pad thai", "Rice, fried", "Käsespätzle"]


@pytest.fixture
def read(tmp_path):
    def write_and_read_labels(name, text):
        (tmp_path / name).write_text(text, "utf-8", newline="")
        return read_labels(tmp_path / name)

    return write_and_read_labels


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("typed.txt", "Pad thai\nRice, fried\nKäsespätzle"),
        ("typed", "# ours, new\r\n\r\n Pad_thai \r\nRice, fried\r\nPAD  THAI\r\nKäsespätzle\r\n"),
        ("commas.txt", 'Pad thai,\n"Rice, fried",\nKäsespätzle\n'),
        ("bullets.md", "## Dishes\n```\n- Pad thai\n2. Rice, fried\n• Käsespätzle\n"),
        ("bare.csv", '\ufeffPad thai\n"Rice, fried"\nKäsespätzle\n'),
        ("padded.csv", "sep=;\n;Pad thai;;\n;Rice, fried;;\n;;;\n;Käsespätzle;;\n"),
        ("headed.csv", "Label\nPad thai\nRice, fried\nKäsespätzle\n"),
        ("wide.csv", '#,Dish name,Price\n1,Pad thai,9\n2,"Rice, fried",7\n3,Käsespätzle\n4,,1\n'),
        ("titled.csv", "Menu\n\nPreis;Gericht\n9,50;Pad thai\n7;Rice, fried\n8;Käsespätzle\n"),
        ("tabs.txt", "NAME\tkcal\nPad thai\t1\nNAME\tkcal\nRice, fried\t2\nKäsespätzle\t3\n"),
    ],
)
def test_each_way_to_write_the_list_gives_the_same_names(read, name, text):
    assert read(name, text) == NAMES


def test_a_workbook_gives_its_column_of_names(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Menu")
    for row in [("Price", "Dish"), *enumerate(NAMES)]:
        sheet.append(row)
    book.save(tmp_path / "menu.xlsx")
    assert read_labels(tmp_path / "menu.xlsx") == NAMES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "at least two"),
        ("Name\ndal\n", "at least two"),
        ("dal\n" + "x" * 101, "row 2 has over 100"),
        ("dal\n" * 9 + "Meal\npho\nlaksa", 'row 10: "Meal" may be'),
        ("dal,3\nlaksa,4\n", "row 1 has 2 cells"),
        ("Name,Price\ndal,3\nRice, fried,4\n", "row 3 has 3 cells"),
        ('dal\n"laksa\npho\n', "row 2: A quote"),
        ("".join(f"dish no {n}\n" for n in range(MAX_LABEL_NAMES + 1)), "more than 5,000"),
    ],
    ids=range(8),
)
def test_an_unclear_list_is_refused_by_its_cause(read, text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read("names.csv", text)


def test_palates_own_list_is_broad_and_clean(read):
    names = load_default_labels()
    assert len(names) > 500
    assert read("names.txt", "\n".join(names)) == names
