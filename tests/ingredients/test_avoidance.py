"""Tests for avoided foods, through the real import and routes."""

import pytest

from tests.support.catalogs import build_dish, publish_dishes


def is_offered(api, avoided, *ingredients, **fields):
    publish_dishes(api.app_context, [build_dish("Dish", "rice", *ingredients, **fields)])
    return api.create_diner(avoid=[avoided]).get_recommended_ids("course=any") == ["Dish"]


@pytest.mark.parametrize(
    ("avoided", "hidden_line", "offered_line"),
    [
        ("mango", "mango chutney", "ketchup"),
        ("grape", "grape jelly", "grape tomatoes"),
        ("lemon", "lemon curd", "lemongrass"),
        ("plum", "plum wine", "plum tomatoes"),
        ("beef", "veal", "beef tomatoes"),
        ("fennel", "fennel seeds", "cumin seeds"),
        ("citrus", "lime leaves", "bay leaves"),
        ("olive", "olive oil", "sunflower oil"),
        ("kiwi", "jam", "strawberry jam"),
        ("rosemary", "mixed herbs", "basil"),
        ("cardamom", "curry powder", "cumin"),
    ],
)
def test_a_food_counts_inside_a_product(api, avoided, hidden_line, offered_line):
    assert not is_offered(api, avoided, hidden_line)
    assert is_offered(api, avoided, offered_line)


@pytest.mark.parametrize(
    ("avoided", "fields"),
    [
        ("corn", {"title": "Mexican Street Corn"}),
        ("mango", {"directions": ["Serve with mango chutney."]}),
        ("dates", {"directions": ["Scatter dates on top."]}),
        ("lemon", {"title": "Lemony Rice"}),
        ("coconut", {"title": "Coconutty Rice"}),
        ("mango", {"tags": ["Mango"]}),
    ],
)
def test_a_food_counts_outside_the_ingredient_list(api, avoided, fields):
    assert not is_offered(api, avoided, **fields)
    assert is_offered(api, "salmon", **fields)


def test_a_food_counts_in_a_sub_recipe(api):
    relish = build_dish("House Relish", "mango chutney", "onion")
    publish_dishes(api.app_context, [relish, build_dish("Dish", "rice", "[relish](house-relish)")])
    assert api.create_diner(avoid=["beetroot"]).get_recommended_ids("course=any")
    assert not api.create_diner(avoid=["mango"]).get_recommended_ids("course=any")


@pytest.mark.parametrize(
    ("profile", "expected"),
    [
        ({"avoid": ["mango"]}, "Checked for: no mango"),
        ({"avoid": ["mango", "zorbak"]}, "Checked for: no mango"),
        ({"avoid": ["zorbak"]}, "Something to try"),
        ({"diets": ["vegetarian"], "diet_policy": "allow_maybe"}, "Something to try"),
        (
            {"diets": ["vegetarian"], "diet_policy": "allow_maybe", "allergens": ["peanut"]},
            "Checked for: peanut allergy",
        ),
    ],
)
def test_the_reason_names_only_what_was_checked(api, profile, expected):
    publish_dishes(api.app_context, [build_dish("Dish", "rice", "parmesan")])
    (offered,) = api.create_diner(**profile).get("/recommendations?course=any")["dishes"]
    assert offered["reasons"] == [expected]
