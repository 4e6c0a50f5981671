"""Tests that the console lists the amounts that the import discarded as impossible."""

import pytest

from palate_batch.catalog.jobs import CatalogImportSettings, import_catalog
from palate_batch.importers import ReadOptions, read_catalog
from tests.support.catalogs import build_dish, publish_dishes


def list_reasons(admin):
    defects = admin("GET", "/catalog").ok["catalog"]["checkup"]["implausible_nutrition"]
    return {item["title"]: item["reason"] for item in defects["first"]}


@pytest.mark.parametrize(
    ("columns", "cells", "expected"),
    [
        ("Calories", "31000", "calories: 31,000 kcal a serving is impossible"),
        ("Calories,Protein,Fat", "31000,900,1500", "calories: 31,000 kcal a serving is impossible"),
        ("Sodium (mg)", "900000", "sodium: 900,000 mg a serving is impossible"),
        ("Vitamin B12 (ug)", "800000", "vitamin B12: 800,000 ug a serving is impossible"),
        ("Fat per 100 g", "140", "fat: 140 g in 100 g is impossible"),
        ("Fat,Saturates", "3,30", "fat: 30 g of saturated fat in 3 g of fat is impossible"),
        ("Salt,Sodium", "5,200", "sodium: the stated amount contradicts another"),
    ],
)
def test_an_impossible_amount_is_listed(api, admin, tmp_path, columns, cells, expected):
    path = tmp_path / "menu.csv"
    path.write_text(f"Name,Ingredients,{columns}\nDal,lentils,{cells}\nRice,rice\n")
    entries = read_catalog(path, ReadOptions()).entries
    import_catalog(api.app_context.files, entries, CatalogImportSettings(source=path.name))
    reasons = list_reasons(admin)
    assert reasons.keys() == {"Dal"}
    assert expected in reasons["Dal"]
    assert "implausible_nutrition" in admin("GET", "/catalog").ok["advice"]


def test_a_dish_that_an_earlier_release_imported_is_listed(api, admin):
    note = "Calories: unknown, as the source's figure is impossible."
    publish_dishes(
        api.app_context, [build_dish("Dal", "lentils").model_copy(update={"notes": (note,)})]
    )
    assert list_reasons(admin) == {"Dal": "calories: the stated amount is impossible"}
