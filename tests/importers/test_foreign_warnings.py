"""Tests for warnings in unsupported languages, in non-prose cells."""

import pytest

from tests.importers.verdicts import get_verdict


def build_menu(column_name, cell):
    return [["Dish", "Ingredients", column_name], ["Mash", "potatoes, salt", cell]]


@pytest.mark.parametrize("column_name", ["Supplier", "Extra field", "Tags", "Category"])
@pytest.mark.parametrize(
    "warning",
    [
        "Peut contenir des traces d'arachides",
        "PEUT CONTENIR DES ARACHIDES",
        "Kan sporen van pinda's bevatten",
        "Bevat pinda's",
        "Содержит арахис",
        "Może zawierać orzeszki ziemne",
        "可能含有花生",
        "Inaweza kuwa na karanga",
    ],
)
def test_foreign_warning_clears_no_dish(dishes, column_name, warning):
    assert get_verdict(dishes(build_menu(column_name, warning)), "peanut") != "not_found"


@pytest.mark.parametrize("column_name", ["Supplier", "Extra field"])
@pytest.mark.parametrize(
    "cell",
    [
        "Müller Großhandel GmbH",
        "Boulangerie artisanale Dupont",
        "Van der Berg en Zonen",
        "Компания Ромашка",
        "北京食品有限公司",
        "XQ-1234 zb",
        "Glorpnik",
        "https://example.org/peut-contenir",
        "Delivered on Tuesdays by the usual driver",
    ],
)
def test_name_or_code_keeps_the_verdict(dishes, column_name, cell):
    assert get_verdict(dishes(build_menu(column_name, cell)), "peanut") == "not_found"


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("Täglich frisch zubereitet", "not_found"), ("Może zawierać orzeszki", "unknown")],
)
def test_only_a_warning_overrides_a_complete_declaration(dishes, cell, expected):
    rows = [["Dish", "Allergens", "Extra field"], ["Eintopf", "Sellerie", cell]]
    assert get_verdict(dishes(rows, declarations_complete=True), "peanut") == expected
