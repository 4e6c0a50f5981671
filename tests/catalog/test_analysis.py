"""Tests for course classification and plausibility checks."""

import pytest

from palate.catalog.analysis import analyze_dishes
from palate.ingredients.vocabulary import Vocabulary
from tests.support.catalogs import build_dish, load_sample_dishes


@pytest.fixture(scope="module")
def facts_of():
    vocabulary = Vocabulary.load()
    return lambda dish: next(analyze_dishes([dish], vocabulary))


@pytest.mark.parametrize(
    ("example", "course"),
    [
        (build_dish("Anything", course="Main Dish", calories=90), "meal"),
        (build_dish("Grießbrei", course="Nachtisch"), "dessert"),
        (build_dish("Hummus", course="Lunch, Appetizer"), "starter"),
        (build_dish("Romesco Sauce"), "condiment"),
        (build_dish("Tomato and Basil Sauce for Pasta"), "condiment"),
        (build_dish("Penne with Tomato Sauce", tags=("Sauce",)), "meal"),
        (build_dish("Pork Chops and Apple Sauce"), "meal"),
        (build_dish("Fish and Chips"), "meal"),
        (build_dish("Carrot Cake", "carrots", "sugar"), "dessert"),
        (build_dish("Crab Cakes", "crab", "egg"), "meal"),
        (build_dish("Leek Tart", "leeks", "1 onion"), "meal"),
        (build_dish("Mango Lassi (Indian Yogurt Drink)"), "drink"),
        (build_dish("Royal Flush", tags=("Cocktail", "Drink")), "drink"),
        (build_dish("Green Beans", tags=("Side", "Dinner")), "side"),
        (build_dish("Green Beans with Lemon", calories=90), "side"),
        (build_dish("Miso Soup", calories=60), "starter"),
        (build_dish("Minestrone Soup", calories=220), "meal"),
        (build_dish("Bibimbap"), "meal"),
        (build_dish("Cinnamon Rolls with Icing", "flour", tags=("Breakfast",)), "dessert"),
        (build_dish("Brigadeiro", "condensed milk", "cocoa powder"), "dessert"),
        (build_dish("Bulgogi", "beef", "sugar"), "meal"),
        (build_dish("Banana Pancakes", "flour", "sugar"), "meal"),
    ],
    ids=lambda value: getattr(value, "title", value),
)
def test_course(facts_of, example, course):
    assert facts_of(example).course == course


@pytest.mark.parametrize(
    ("example", "doubted"),
    [
        (build_dish("Meatballs", "ground beef", calories=600, sodium_mg=0.2), {"sodium_mg"}),
        (build_dish("Meatballs", sodium_mg=1.2), {"sodium_mg"}),
        (build_dish("Cheese Scones", "cheddar", calories=300, sodium_mg=0), {"sodium_mg"}),
        (build_dish("Carbonara", "spaghetti", calories=600, carbohydrate_g=0), {"carbohydrate_g"}),
        (build_dish("Stew", calories=500, potassium_mg=0.9), {"potassium_mg"}),
        (build_dish("Roast", calories=4800, protein_g=300), {"calories", "protein_g"}),
        (build_dish("Stew", calories=300, fat_g=90, sodium_mg=500), {"calories", "fat_g"}),
        (build_dish("Stew", course="main", calories=0, fat_g=0), {"calories", "fat_g"}),
        (build_dish("Dal", "lentils", "1 tbsp salt", calories=400, sodium_mg=16), {"sodium_mg"}),
        (build_dish("Dal", "lentils", "salt to taste", calories=400, sodium_mg=16), set()),
        (
            build_dish("Fried Rice", "rice", "200 g bacon", calories=600, sodium_mg=50),
            {"sodium_mg"},
        ),
        (build_dish("Peach Sorbet", "peaches", "sugar", calories=150, sodium_mg=1, fat_g=0), set()),
        (build_dish("Steak", "beef", calories=500, carbohydrate_g=0, sodium_mg=120), set()),
        (build_dish("Martini", calories=200, protein_g=0, fat_g=0, carbohydrate_g=0), set()),
    ],
)
def test_implausible_values(facts_of, example, doubted):
    assert facts_of(example).implausible.keys() == doubted


def test_the_sample_is_plausible(facts_of):
    assert [dish.id for dish in load_sample_dishes() if facts_of(dish).implausible] == []
