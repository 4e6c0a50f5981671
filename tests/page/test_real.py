"""End-to-end tests on real recipes, with their photos and the real photo model."""

import json
import os
import re
from pathlib import Path
from statistics import median

import pytest
from playwright.sync_api import expect

from tests.page.meat_words import with_meat
from tests.page.transfer_size import measure_page_bytes
from tests.support.server import run_palate, run_server

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def recipes(datasets):
    return datasets / "epicurious/recipes.jsonl"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return Path(os.environ.get("PALATE_REAL_DATA") or tmp_path_factory.mktemp("real"))


@pytest.fixture(scope="module")
def site(browser, recipes, data):
    # Without --keep-all-photos, a dish whose photo the food gate rejects gets a placeholder.
    run_palate("catalog", "import", recipes, "--keep-all-photos", "--data", data)
    with run_server("serve", "--data", data) as address:
        yield address


def test_a_vegetarian_who_wants_fewer_calories(tab, recipes):
    rows = [json.loads(line) for line in recipes.read_text("utf-8").splitlines()]
    by_id = {str(row["id"]): row for row in rows}
    usual = median(row["calories"] for row in rows if row.get("calories") is not None)

    tab.onboard_low_calorie_vegetarian(lambda title: re.search("Salad|Soup|Pasta", title))

    expect(tab.dishes).to_have_count(10)
    expect(tab.dishes.locator("img[src^='/v1/photos/']")).to_have_count(10)
    tab.check_pictures()
    offered = tab.diner.get("/recommendations")["dishes"]
    assert tab.get_titles() == [dish["title"] for dish in offered]
    assert len(tab.get_calories()) == 10
    assert max(tab.get_calories()) < usual
    lines = [line for dish in offered for line in by_id[dish["id"]]["ingredients"]]
    assert with_meat(lines) == []


def test_the_page_and_its_grids_are_light(browser, site, api, data):
    """Check transfer sizes. With `-s`, print the figures for docs/evaluation.md."""
    for screen in ("welcome", "quiz", "dishes"):
        weights = measure_page_bytes(browser, site, api, screen)
        print(screen, dict(weights))
        assert weights["files"] + weights["answers"] < 100_000

    sizes = {photo.name: photo.stat().st_size for photo in data.glob("files/photos/*")}
    grids = []
    for diets in ([], ["vegetarian"], ["vegan"], ["pescatarian"], ["halal"]) * 20:
        diner = api.create_diner(diets=diets)
        first = diner.get("/quiz")
        for screen in (first, diner.submit_answer(first, [first["dishes"][0]["id"]]).ok):
            grids.append(sum(sizes[Path(dish["image"]).name] for dish in screen["dishes"]))
    worst = sum(sorted(sizes.values())[-10:])
    print(f"{len(grids)} grids: median {median(grids)}, most {max(grids)}, at worst {worst}")
    assert max(grids) <= worst < 300_000
