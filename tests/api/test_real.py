"""Tests of recommendation quality on real recipes and ratings."""

import json
import os
import re
from statistics import median

import pytest

from palate.bootstrap import create_local_context
from tests.support.api import Api
from tests.support.server import run_palate

pytestmark = pytest.mark.real


def test_a_diner_who_taps_only_soups_gets_mostly_soups(datasets, tmp_path):
    data = tmp_path / os.environ.get("PALATE_REAL_DATA", "")
    run_palate("catalog", "import", datasets / "epicurious/recipes.jsonl", "--data", data)
    api, found = Api(create_local_context(data)), []

    def is_soup(dish):
        return bool(re.search("Soup|Chowder|Bisque|Gazpacho", dish["title"]))

    for _ in range(15):
        diner = api.create_diner()
        diner.complete_quiz(is_soup)
        found.append(sum(map(is_soup, diner.get("/recommendations")["dishes"])))
    assert median(found) >= 8


def evaluate_rmse(*arguments):
    return json.loads(run_palate("evaluate", "fm", *arguments, "--json").stdout)["rmse"]


def test_the_default_machine_predicts_food_com_ratings(datasets):
    directory = datasets / "foodcom"
    assert (
        evaluate_rmse(directory / "ratings.csv", "--items", directory / "items.csv", "--fold", 0)
        <= 0.5475
    )


def test_context_helps_on_the_hunger_study(datasets):
    ratings = datasets / "hunger/ratings.csv"
    assert evaluate_rmse(ratings) <= min(1, 0.92 * evaluate_rmse(ratings, "--no-context"))


def test_real_people_like_what_the_quiz_finds(datasets):
    files = datasets / "liking/dishes.csv", "--ratings", datasets / "liking/ratings.csv"
    shares = json.loads(run_palate("evaluate", "quiz", *files, "--json").stdout)["acceptance"]
    gains = {name: share - shares["random"] for name, share in shares.items()}
    assert shares["palate_with_crowd"] >= 0.82
    # docs/evaluation.md reports ratios of 1.21 with the crowd model and 1.09 without it.
    assert gains["palate_with_crowd"] >= 1.17 * gains["paper_with_crowd"]
    assert gains["palate"] >= 1.05 * gains["paper"]
    assert gains["paper"] > 0.08
