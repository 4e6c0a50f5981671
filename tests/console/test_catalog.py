"""Tests for the console's catalog quality report."""

from pathlib import Path
from zipfile import ZipFile

import pytest

from palate.common.errors import InvalidInputError
from palate.models.data_quality import MAX_LISTED_EXAMPLES
from palate.services.catalog_health import build_catalog_health
from palate_batch.catalog.jobs import (
    CatalogImportSettings,
    import_catalog,
    rebuild_catalog,
    rollback_catalog,
)
from palate_batch.importers import DishEntry
from tests.support.catalogs import build_dish, load_sample_dishes, publish_dishes
from tests.support.damage import convert_to_legacy

DISHES_WITH_DEFECTS = [
    build_dish("Dal", "lentils", "glorpnik", "2 cups glorpnik", calories=400, course="main"),
    build_dish("Stew", "beef", "glorpnik", "zibzab", calories=9000, protein_g=700, course="main"),
    build_dish("Omelette", "eggs", calories=300, sodium_mg=1, course="main"),
    build_dish("Sorbet", "sugar", "lemon", course="dessert"),
    build_dish("Special", calories=500, course="main"),
]


def with_photos(app_context, **photos):
    entries = [DishEntry(dish, "a row", photos.get(dish.id)) for dish in DISHES_WITH_DEFECTS]
    return import_catalog(app_context.files, entries, CatalogImportSettings(source="menu.csv"))


def raise_missing_file():
    raise InvalidInputError("There is no file dal.jpg.")


def get_rejected_photos(app_context):
    found = build_catalog_health(app_context.catalog.get()).catalog.checkup.rejected_photos
    return found and {item.id: item.reason for item in found.first}


def test_before_the_first_import(admin):
    assert admin("GET", "/catalog").ok == {"catalog": None, "advice": {}}


def test_each_flaw_is_counted_named_and_advised_on(api, admin):
    with_photos(api.app_context)
    health = admin("GET", "/catalog").ok
    catalog, checkup = health["catalog"], health["catalog"]["checkup"]
    assert (catalog["source"], catalog["dishes"], catalog["without_photo"]) == ("menu.csv", 5, 5)
    assert (catalog["courses"]["meal"], catalog["courses"]["dessert"]) == (4, 1)
    assert catalog["not_fully_read"] == 3
    assert checkup["unrecognised"] == {
        "dishes": 2,
        "phrases": 2,
        "commonest": [
            {"phrase": "glorpnik", "dishes": 2, "example": {"id": "Dal", "title": "Dal"}},
            {"phrase": "zibzab", "dishes": 1, "example": {"id": "Stew", "title": "Stew"}},
        ],
    }
    assert [item["reason"] for item in checkup["implausible_nutrition"]["first"]] == [
        "9000 kcal is too much for one serving",
        "sodium: 1 mg is too little for a dish made with egg",
    ]
    assert checkup["believable"] == {"calories": 3}
    assert [item["id"] for item in checkup["without_nutrition"]["first"]] == ["Sorbet"]
    assert [item["id"] for item in checkup["without_ingredients"]["first"]] == ["Special"]
    assert {"name": "egg", "dishes": 1, "meals": 0} in catalog["allergens"]
    assert {"name": "vegetarian", "dishes": 2, "meals": 1} in catalog["diets"]
    assert "--vocabulary" in health["advice"]["unrecognised"]
    assert "rejected_photos" not in health["advice"]


def test_what_is_left_agrees_with_the_import_and_with_diners(api, admin):
    printed = publish_dishes(
        api.app_context, load_sample_dishes()
    ).quality_statistics.allowed_counts
    catalog = admin("GET", "/catalog").ok["catalog"]
    left = {coverage["name"]: coverage for coverage in catalog["allergens"] + catalog["diets"]}
    assert {name: count["dishes"] for name, count in left.items()} == printed
    offered = api.create_diner(allergens=["milk"]).get_recommended_ids("limit=500&course=meal")
    assert len(offered) == left["milk"]["meals"] > 0


def test_long_lists_are_cut_and_still_counted(api, admin):
    many = MAX_LISTED_EXAMPLES + 5
    words = ["zq" + "".join("bcdfghjklm"[int(digit)] for digit in f"{n:03}") for n in range(many)]
    publish_dishes(api.app_context, [build_dish(word, word) for word in words])
    checkup = admin("GET", "/catalog").ok["catalog"]["checkup"]
    unrecognised, bare = checkup["unrecognised"], checkup["without_nutrition"]
    assert (unrecognised["phrases"], len(unrecognised["commonest"])) == (many, MAX_LISTED_EXAMPLES)
    assert (bare["dishes"], len(bare["first"])) == (many, MAX_LISTED_EXAMPLES)


def test_rejected_photos_outlast_a_rebuild_and_a_rollback(each_backend):
    each_backend.catalog._recheck_seconds = 0
    with_photos(each_backend, Dal=raise_missing_file, Stew=lambda: b"<html>")
    reasons = get_rejected_photos(each_backend)
    assert list(reasons) == ["Dal", "Stew"]
    assert reasons["Dal"] == "There is no file dal.jpg."

    assert rebuild_catalog(each_backend.files, "glorpnik: rice")
    assert get_rejected_photos(each_backend) == reasons
    assert each_backend.catalog.get().quality_report.unrecognised.phrases == 1
    assert (
        with_photos(each_backend, Dal=raise_missing_file, Stew=lambda: b"<html>").quality_statistics
        is None
    )

    # No dish changes when another photo is rejected, but the report does.
    with_photos(each_backend, Sorbet=raise_missing_file)
    assert list(get_rejected_photos(each_backend)) == ["Sorbet"]
    rollback_catalog(each_backend.files)
    assert get_rejected_photos(each_backend) == reasons


@pytest.mark.parametrize("release", ["format-1", "format-2"])
def test_an_earlier_release_answers_what_it_can(release, api, admin, tmp_path):
    with ZipFile(Path(__file__).parents[1] / f"stored/{release}.zip") as stored:
        stored.extractall(tmp_path / "data", [n for n in stored.namelist() if "files/" in n])
    before = admin("GET", "/catalog").ok["catalog"]
    assert before["checkup"] is None
    assert 0 < before["diets"][0]["dishes"] < before["dishes"]
    model = admin("GET", "/model").ok["model"]
    assert (len(model["heads"]), model["training"]) == (3, None)

    assert rebuild_catalog(api.app_context.files)
    checkup = admin("GET", "/catalog").ok["catalog"]["checkup"]
    assert checkup["without_nutrition"]["dishes"] > 0
    assert checkup["rejected_photos"] is None


def test_a_rebuild_adds_a_checkup_although_the_rules_are_the_same(local):
    publish_dishes(local, DISHES_WITH_DEFECTS)
    convert_to_legacy(local.catalog.snapshot_store, without=["checkup.json"])
    assert rebuild_catalog(local.files)
    assert not rebuild_catalog(local.files)
