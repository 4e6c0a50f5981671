"""Tests for dish assessment: prose, headings, sub-recipes, declarations and labels."""

import pytest

from palate.ingredients.assessor import assess_catalog
from palate.ingredients.vocabulary import Vocabulary
from palate.models.dish import Declaration, Dish
from tests.support.catalogs import build_dish, load_sample_dishes

COMPLETE = {"complete": True}
PLAIN = ["lentils", "garlic", "olive oil", "salt"]


def get_verdict(assessment, name):
    return {**assessment.allergens, **assessment.diets}[name].verdict


def test_the_sample_is_fully_read_and_its_labels_hold():
    for dish, assessment in zip(
        load_sample_dishes(), assess_catalog(load_sample_dishes(), Vocabulary.load()), strict=True
    ):
        assert assessment.fully_read, assessment.unrecognised
        assert not assessment.conflicts, dish.id


def test_a_verdict_names_its_lines(judge):
    assessment = judge("2 tbsp soy sauce", "1 cup rice", "200 g tofu", "2 glorpniks, chopped")
    assert assessment.allergens["soy"] == ("contains", ("2 tbsp soy sauce", "200 g tofu"))
    assert assessment.allergens["egg"] == ("unknown", ("not recognised: 2 glorpniks, chopped",))
    assert assessment.unrecognised == ("glorpniks",)
    assert assessment.listed_foods == ("soy sauce", "rice", "tofu")


def test_meat_with_dairy_is_not_kosher(judge):
    finding = judge("1 chicken", "50 g butter").diets["kosher"]
    assert finding == ("conflicts", ("meat with dairy: 1 chicken; 50 g butter",))
    assert get_verdict(judge("1 chicken", "margarine"), "kosher") == "maybe"
    assert get_verdict(judge("1 salmon", "butter"), "kosher") == "no_conflict"


@pytest.mark.parametrize(
    ("lines", "fields", "name", "expected"),
    [
        (["rice noodles"], {"title": "Peanut Noodles"}, "peanut", "contains"),
        (["rice noodles"], {"title": "Peanut Noodles"}, "wheat", "not_found"),
        (["chicken"], {"title": "Chicken Satay"}, "peanut", "maybe"),
        (["chicken"], {"title": "Chicken with Pesto"}, "tree_nut", "maybe"),
        (["chicken"], {"title": "Breaded Chicken"}, "wheat", "maybe"),
        (["potatoes"], {"title": "Steak and Potatoes"}, "vegetarian", "conflicts"),
        (["potatoes"], {"title": "Lamb Chops"}, "vegetarian", "conflicts"),
        (["carrots"], {"title": "Roast Carrots"}, "vegetarian", "no_conflict"),
        (["tuna"], {"title": "Tuna Steaks"}, "pescatarian", "no_conflict"),
        (["flour", "sugar"], {"title": "Sugar Cake"}, "peanut", "not_found"),
        (["cocoa", "eggs"], {"title": "Flourless Cake"}, "wheat", "not_found"),
        (["beans"], {"title": "Vegan Burger"}, "vegan", "no_conflict"),
        (["beans"], {"title": "Vegan Burger with Bacon"}, "vegan", "conflicts"),
        (["peanuts"], {"title": "Peanut-Free Bars"}, "peanut", "contains"),
        (["oats"], {"title": "Peanut-Free Bars"}, "peanut", "not_found"),
        (["cod"], {"directions": ["Dust with flour."]}, "wheat", "contains"),
        (["cod"], {"directions": ["Fry in butter until golden."]}, "milk", "contains"),
        (["cod"], {"directions": ["Serve with toast."]}, "wheat", "contains"),
        (["cod"], {"directions": ["Add the cream and stir."]}, "milk", "contains"),
        (["cod"], {"directions": ["Add stock, then simmer."]}, "celery", "maybe"),
        (["cod"], {"directions": ["Stir in cream."]}, "milk", "contains"),
        (["cod"], {"directions": ["Top with chocolate."]}, "peanut", "maybe"),
        (["cod"], {"directions": ["Drizzle the mayonnaise on top."]}, "mustard", "maybe"),
        (["cod"], {"directions": ["Brush with a beaten egg."]}, "egg", "contains"),
        (["cod"], {"directions": ["Sprinkle with seeds."]}, "sesame", "maybe"),
        (["cod"], {"directions": ["Scatter nuts over it."]}, "peanut", "maybe"),
        (["cod"], {"directions": ["Serve with noodles."]}, "wheat", "contains"),
        (["cod"], {"directions": ["Serve in rolls."]}, "wheat", "maybe"),
        (["cod"], {"directions": ["Use vegan or regular butter."]}, "milk", "contains"),
        (["cod"], {"directions": ["Use vegan butter or regular."]}, "milk", "contains"),
        (["cod"], {"description": "With toasted sesame."}, "sesame", "contains"),
        (["cod"], {"tags": ["Peanut"]}, "peanut", "maybe"),
        (["cod"], {"tags": ["Contains nuts"]}, "tree_nut", "contains"),
        (["peanut butter"], {"directions": ["Butter the tin."]}, "milk", "contains"),
        (["rice flour"], {"directions": ["Dust with flour."]}, "wheat", "contains"),
        (["rice flour"], {"directions": ["Sift the flour."]}, "wheat", "not_found"),
        (["oat milk"], {"directions": ["Pour in the milk."]}, "milk", "not_found"),
        (["leeks"], {"directions": ["Chop, roast and toast well."]}, "vegan", "no_conflict"),
        (["leeks"], {"directions": ["Fry 5 mm rings in a stock pot."]}, "milk", "not_found"),
        (["leeks"], {"directions": ["Roll up in a cake tin."]}, "wheat", "not_found"),
        (["peanut butter"], {"directions": ["Melt the butter."]}, "milk", "contains"),
        (["cod"], {"directions": ["Whip cream until stiff."]}, "milk", "contains"),
        (["cod"], {"directions": ["Pour port over."]}, "halal", "conflicts"),
        (["cod"], {"directions": ["Dip in batter."]}, "wheat", "maybe"),
        (["cod"], {"directions": ["For a vegan version skip the butter."]}, "milk", "contains"),
        (["cod"], {"directions": ["Top vegan sausages using cheddar."]}, "milk", "contains"),
        (["cod"], {"directions": ["Top with vegan cheddar."]}, "milk", "not_found"),
        (["cod"], {"directions": ["Top with Gruy&egrave;re."]}, "milk", "contains"),
        (["trout"], {"title": "Trout Amandine"}, "tree_nut", "maybe"),
        (["chicken"], {"title": "Chicken Schnitzel"}, "wheat", "maybe"),
        (PLAIN, {"title": "Lentils with Gravy"}, "vegetarian", "maybe"),
        (PLAIN, {"title": "Lentils with Coleslaw"}, "egg", "maybe"),
        (PLAIN, {"title": "Lentils with Pesto"}, "peanut", "maybe"),
        (PLAIN, {"title": "Lentils with Vinaigrette"}, "mustard", "maybe"),
        ([*PLAIN, "lemon"], {"title": "Lentils with Vinaigrette"}, "mustard", "not_found"),
        ([*PLAIN, "basil"], {"title": "Basil Pesto"}, "tree_nut", "maybe"),
        ([*PLAIN, "basil"], {"title": "Basil Pesto"}, "egg", "not_found"),
        ([*PLAIN, "pepitas"], {"title": "Pepita Pesto"}, "tree_nut", "not_found"),
        (["polenta", "eggs", "sugar", "oil"], {"title": "Polenta Cake"}, "wheat", "not_found"),
        (["apples", "eggs", "sugar", "oil"], {"title": "Apple Cake"}, "wheat", "maybe"),
        (["apples", "oats", "sugar", "oil"], {"title": "Apple Pie"}, "wheat", "maybe"),
        (["glorpnik"], {"directions": ["This has no nuts."]}, "milk", "unknown"),
    ],
)
def test_prose_counts_only_against_a_dish(judge, lines, fields, name, expected):
    assert get_verdict(judge(*lines, **fields), name) == expected


@pytest.mark.parametrize(
    "heading", ["For the sauce:", "For the filling", "Topping:", "## Glaze", "Note: chill well."]
)
def test_headings_are_not_food(judge, heading):
    assert judge(heading, "1 cup rice").fully_read


def test_a_heading_counts_for_what_it_names(judge):
    assert get_verdict(judge("For the peanut sauce:", "1 cup rice"), "peanut") != "not_found"
    assert not judge("1 cup rice", "Sauce:").fully_read
    assert not judge("For the sauce:", "For the rice:", "1 cup rice").fully_read


@pytest.mark.parametrize(
    "line",
    [
        "Glorpnik:",
        "RICE AND GLORPNIK:",
        "## Glorpnik",
        "For the glorpnik:",
        "For the rice and glorpnik: salt",
        "Note: serve with glorpnik",
        "Special equipment: a skillet and glorpnik",
        "A skillet and glorpnik, chopped, rinsed, dried",
        "*or use some glorpnik instead",
    ],
)
def test_no_heading_or_note_hides_an_unknown_word(judge, line):
    assessment = judge("1 tbsp mirin*", line, "salt")
    assert assessment.unrecognised == ("glorpnik",)
    assert get_verdict(assessment, "peanut") == "unknown"


def test_lines_that_differ_in_amount_keep_their_own_words(judge):
    assessment = judge("200 g tofu", "1 1/2 g tofu", "3 cups", "2 cups 00 flour")
    assert assessment.allergens["soy"].because == ("200 g tofu", "1 1/2 g tofu")
    assert assessment.unrecognised == ("3 cups",)


def test_a_footnote_is_not_food(judge):
    assert judge("1 tbsp mirin*", "*Sold at Glorpnik and other markets.").fully_read
    assert not judge("* 1 tbsp mirin", "* some very fresh glorpnik").fully_read


MOLE = build_dish("Hazelnut Mole", "hazelnuts", "2 ancho chiles", "sesame seeds", id="mole-1")


@pytest.mark.parametrize(
    "line",
    [
        "2 cups Hazelnut Mole",
        "Hazelnut Mole, warmed",
        "1 recipe hazelnut mole",
        "2 cups hazelnut mole (see recipe)",
        "2 cups [the sauce](/recipes/mole-1)",
        '<a href="/mole-1.html">sauce</a>',
    ],
)
def test_a_sub_recipe_is_inherited_or_unknown(judge, line):
    known = judge("1 cup rice", line, beside=[MOLE])
    assert get_verdict(known, "sesame") == "contains"
    assert get_verdict(known, "fish") == "not_found"
    assert get_verdict(judge("1 cup rice", line), "fish") == "unknown"


@pytest.mark.parametrize(
    "line",
    [
        "Tomato Sauce",
        "Roasted Carrots",
        "Rutabaga Puree",
        "Weeknight Beans",
        "[rice](/rice)",
        "pesto (page 12)",
    ],
)
def test_a_sub_recipe_is_not_cleared_by_its_name(judge, line):
    assert not judge("1 cup rice", "2 leeks", line).fully_read


def test_capitals_alone_do_not_make_a_recipe(judge):
    assert judge("Tomato Sauce", "Olive Oil", "Roasted Carrots").fully_read
    assert judge("2 leeks", "1 cup rice", "Monterey Jack", "2 tbsp Dijon Mustard").fully_read


def test_recipes_pass_on_their_gaps_and_survive_circles(judge):
    beside = [
        build_dish("Red Sauce", "2 leeks", "Green Base"),
        build_dish("Green Base", "2 eggs", "Red Sauce"),
    ]
    assessment = judge("1 cup rice", "Red Sauce", beside=beside)
    assert (get_verdict(assessment, "egg"), get_verdict(assessment, "fish")) == (
        "contains",
        "unknown",
    )
    assert not judge("1 cup rice", "Hazelnut Mole and glorpnik", beside=[MOLE]).fully_read


@pytest.mark.parametrize(
    ("declared", "name", "expected"),
    [
        ({"contains": ["tree_nut"]}, "tree_nut", "contains"),
        ({"contains": ["tree_nut"]}, "peanut", "not_found"),
        ({"contains": ["spelt"]}, "wheat", "contains"),
        ({"contains": ["oats"]}, "gluten", "contains"),
        ({"contains": ["gluten"]}, "wheat", "maybe"),
        ({"contains": ["soy", "mustard", "alcohol"]}, "gluten", "not_found"),
        ({"contains": ["meat"]}, "halal", "maybe"),
        ({"contains": ["glorpnik"]}, "egg", "unknown"),
        ({"may_contain": ["peanut"]}, "peanut", "maybe"),
        ({"unread": ["Xq"]}, "egg", "unknown"),
        ({"claims": ["vegan"]}, "vegan", "declared"),
        ({"claims": ["vegan"]}, "vegetarian", "declared"),
        ({"claims": ["vegetarian"]}, "vegan", "no_conflict"),
        ({"claims": ["vegan"], "contains": ["milk"]}, "vegan", "conflicts"),
    ],
)
def test_declarations_beside_a_list(judge, declared, name, expected):
    assert get_verdict(judge("rice", declared=declared), name) == expected


@pytest.mark.parametrize(
    ("title", "declared", "name", "expected"),
    [
        ("Rice", {}, "peanut", "unknown"),
        ("Rice", {"claims": ["vegan", "nut-free"]}, "vegan", "unknown"),
        ("Rice", {"contains": ["milk"]}, "milk", "contains"),
        ("Linsentopf", COMPLETE, "gluten", "not_found"),
        ("Linsentopf", COMPLETE, "vegan", "unknown"),
        ("Linsentopf", COMPLETE | {"claims": ["vegan"]}, "vegan", "declared"),
        ("Linsentopf", COMPLETE | {"claims": ["vegan"]}, "halal", "unknown"),
        ("Linsentopf", COMPLETE | {"unread": ["Xq"]}, "gluten", "unknown"),
        ("Linsentopf", COMPLETE | {"claims": ["vegan"], "unread": ["Xq"]}, "vegan", "unknown"),
        ("Peanut Stew", COMPLETE, "peanut", "contains"),
        ("Cheeseburger", COMPLETE | {"claims": ["vegan"]}, "vegan", "conflicts"),
        ("Rice", COMPLETE | {"claims": ["vegan"], "may_contain": ["egg"]}, "vegan", "maybe"),
    ],
)
def test_a_dish_without_ingredients(judge, title, declared, name, expected):
    assessment = judge(title=title, declared=declared)
    assert get_verdict(assessment, name) == expected
    assert not assessment.fully_read


def test_a_claim_never_overrides_and_is_reported(judge):
    assessment = judge("2 tbsp pesto", "stock", tags=["Vegetarian", "Nut-Free", "Celery Free"])
    assert get_verdict(assessment, "tree_nut") == "contains"
    assert get_verdict(assessment, "vegetarian") == get_verdict(assessment, "celery") == "maybe"
    assert assessment.conflicts == ("Labelled tree nut-free, despite “2 tbsp pesto”.",)


@pytest.mark.parametrize(("wrong", "expected"), [(1, "declared"), (5, "unknown")])
def test_a_label_that_is_often_contradicted_is_distrusted(wrong, expected):
    menu = [
        Dish(
            id=str(at),
            title="Essen",
            declaration=Declaration(
                claims=["vegan"], contains=["pork"][: at < wrong], complete=True
            ),
        )
        for at in range(20)
    ]
    *_, last = assess_catalog(menu, Vocabulary.load())
    assert get_verdict(last, "vegan") == get_verdict(last, "vegetarian") == expected
    assert bool(last.conflicts) == (expected == "unknown")


@pytest.mark.parametrize(
    ("lines", "directions", "expected"),
    [
        (["1 tsp salt"], ["Add the salt."], False),
        (["Salt and pepper"], [], True),
        (["1 tsp salt, plus more to taste"], [], True),
        (["1 cup rice"], ["Season with salt."], True),
        (["unsalted butter"], [], False),
    ],
)
def test_unmeasured_salt(judge, lines, directions, expected):
    assert judge(*lines, directions=directions).unmeasured_salt == expected


def test_an_unread_allergen_cell_is_no_unrecognised_ingredient(judge):
    assessment = judge("rice", declared={"unread": ["see packaging"]})
    assert get_verdict(assessment, "egg") == "unknown"
    assert not assessment.unrecognised


def test_a_missing_recipe_is_reported_as_one(judge):
    assessment = judge("1 cup [barbecue sauce](/recipes/bbq)")
    assert assessment.unrecognised == ("barbecue sauce (a recipe that the catalog lacks)",)
