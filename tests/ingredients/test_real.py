"""Tests for the classifier's minimum coverage on third-party data."""

import json

import pytest

from palate.ingredients.assessor import assess_catalog
from palate.ingredients.vocabulary import Vocabulary
from palate.models.dish import Dish

pytestmark = pytest.mark.real


def test_most_real_recipes_are_read_and_left_to_a_peanut_allergy(datasets):
    lines = (datasets / "epicurious/recipes.jsonl").read_text("utf-8").splitlines()
    dishes = [
        Dish(id=str(row["id"]), title=row["title"], ingredients=row["ingredients"])
        for row in map(json.loads, lines)
    ]
    found = list(assess_catalog(dishes, Vocabulary.load()))
    assert sum(assessment.fully_read for assessment in found) >= 0.85 * len(found)
    assert sum(
        assessment.allergens["peanut"].verdict == "not_found" for assessment in found
    ) >= 0.7 * len(found)
