"""Tests for warnings and German food names in a menu that is sent to the API."""

import pytest

from tests.venues.scenario import get_offered_ids


@pytest.mark.parametrize(
    "description",
    ["Kann Spuren von Erdnüssen enthalten", "We aim to be peanut free", "Dazu Erdnusssoße"],
)
def test_a_description_hides_the_dish_under_a_peanut_allergy(api, operator, description):
    bowl = {"title": "Bowl", "ingredients": ["rice"]}
    safe = bowl | {"id": "safe", "description": "Safe for people with a peanut allergy"}
    operator.open(menu=[safe, bowl | {"id": "warned", "description": description}])
    assert get_offered_ids(api.create_diner(allergens=["peanut"])) == ["safe"]
