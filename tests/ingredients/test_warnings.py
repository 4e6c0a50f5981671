"""Tests for notes, negations and warnings in any field of a source."""

import pytest

from tests.ingredients.test_dishes import get_verdict
from tests.support.catalogs import build_dish

TEXT_FIELDS = ["title", "description", "notes", "directions", "tags", "claims"]


def build_dish_fields(field_name, text):
    if field_name == "claims":
        return {"declared": {"claims": [text]}}
    return {field_name: text if field_name in ("title", "description") else [text]}


def get_adverse_names(assessment):
    found = {**assessment.allergens, **assessment.diets}
    return {str(name) for name, finding in found.items() if finding.verdict not in CLEAR}


CLEAR = ("not_found", "no_conflict", "declared")


@pytest.mark.parametrize(
    ("note", "name", "expected"),
    [
        ("Topped with crushed peanuts", "peanut", "contains"),
        ("Recipe changed: now uses butter", "vegan", "conflicts"),
        ("Serve with yoghurt", "vegan", "conflicts"),
        ("May contain milk", "vegan", "maybe"),
        ("May contain nuts, topped with cheese", "vegan", "conflicts"),
        ("Made in a facility that handles sesame", "sesame", "maybe"),
        ("Not vegan", "vegan", "conflicts"),
        ("Non-veg", "pescatarian", "maybe"),
        ("Fried in the same oil as fish", "fish", "maybe"),
        ("Not suitable for vegans as it is cooked in lard", "vegetarian", "conflicts"),
        ("May contain nuts, made with lard", "vegetarian", "conflicts"),
        ("vegan, " * 100 + "not halal", "halal", "conflicts"),
        ("Vegan on request", "vegan", "maybe"),
        ("Free from nuts except almonds", "tree_nut", "contains"),
    ],
)
def test_notes_count_against_a_dish(judge, note, name, expected):
    assert get_verdict(judge("rice", "carrot", notes=[note]), name) == expected


def test_a_note_outranks_a_label(judge):
    declared = {"claims": ["vegan"], "complete": True}
    assessment = judge(notes=["Topped with grated cheese"], declared=declared)
    assert get_verdict(assessment, "vegan") == "conflicts"


@pytest.mark.parametrize(
    "note",
    [
        "Fat: unknown, as the source's figure could not be read.",
        "Saturated fat: the source gives less than 1 g.",
        "Sugar: unknown, as the source's figure contradicts another.",
        "Sodium: the source gives salt as a trace.",
        "Nutrition is estimated: the recipe serves 4 to 6.",
        "Nutrition is unknown: it is not clear what it refers to.",
        "Some nutrition is unknown: the source's figures for it differ.",
    ],
)
def test_remarks_on_nutrition_change_nothing(judge, note):
    assert judge("rice", notes=[note]) == judge("rice")


@pytest.mark.parametrize("field_name", TEXT_FIELDS)
@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("Not suitable for coeliacs", "gluten wheat"),
        ("Not suitable for vegetarians or coeliacs", "vegetarian vegan gluten wheat"),
        ("Unsuitable for vegans, celiacs", "vegan gluten wheat"),
        ("Not suitable for vegans, suitable for vegetarians", "vegan"),
        ("Vegetarian but not vegan", "vegan"),
        ("NOT VEGAN", "vegan"),
        ("This isn’t strictly vegetarian.", "vegetarian vegan"),
        ("Neither kosher nor halal", "kosher halal"),
        ("Not gluten free", "gluten wheat"),
        ("Not vegan or gluten-free", "vegan gluten wheat"),
        ("Not gluten or sesame free", "gluten wheat sesame"),
        ("Gluten-free: no", "gluten wheat"),
        ("not nut free", "tree_nut peanut"),
        ("Not dairy-free", "milk vegan"),
        ("Not free from sesame", "sesame"),
        ("Not suitable for people with a nut allergy", "tree_nut peanut"),
        ("Coeliacs should avoid this", "gluten wheat"),
        ("Cannot guarantee nut free", "tree_nut peanut"),
        ("We can't guarantee that this dish is peanut-free", "peanut"),
        ("Gluten free cannot be guaranteed", "gluten wheat"),
        ("May not be halal", "halal"),
        ("Cooked in the same oil as fish", "fish vegetarian vegan"),
        ("Made in a facility that handles sesame", "sesame"),
        ("Can be made vegan", "vegan"),
        ("Gluten-free option available", "gluten wheat"),
        ("Suitable for coeliacs", ""),
        ("Suitable for vegetarians and vegans", ""),
        ("nut-free", ""),
        ("Not spicy at all, and gluten free", ""),
        ("Not just for vegans", ""),
        ("Not only vegan but gluten-free", ""),
        ("Even non-vegans love it", ""),
        ("Not suitable for freezing. Vegan.", ""),
    ],
)
def test_a_denial_hides_the_dish_for_what_it_names(judge, field_name, text, hidden):
    found = get_adverse_names(judge("rice", "carrot", **build_dish_fields(field_name, text)))
    # An unspecified fish may have no scales, and so may not be kosher.
    assert found - ({"kosher"} if "fish" in hidden else set()) == set(hidden.split())


@pytest.mark.parametrize(
    "text",
    [
        "Suitable for people with a nut allergy",
        "Free from nuts, milk and egg.",
        "This dish does not contain peanuts",
        "Shellfish-free",
    ],
)
def test_an_assurance_names_no_ingredient(judge, text):
    assert not get_adverse_names(judge("rice", notes=[text], description=text))


@pytest.mark.parametrize("field_name", TEXT_FIELDS)
@pytest.mark.parametrize(
    "text",
    ["Allergen info not available - ask staff", "No allergen information", "Allergens TBC"],
)
def test_missing_allergen_information_is_unknown(judge, field_name, text):
    assessment = judge("rice", **build_dish_fields(field_name, text))
    assert get_verdict(assessment, "peanut") == "unknown"
    assert not assessment.unrecognised


def test_a_warning_that_names_no_allergen_holds_for_all(judge):
    assessment = judge("rice", notes=["Not suitable for allergy sufferers"])
    assert get_adverse_names(assessment) == set(assessment.allergens)


def test_a_denial_is_inherited_from_a_sub_recipe(judge):
    base = build_dish("Red Base", "2 leeks", notes=["Not vegan"])
    assert get_verdict(judge("1 cup rice", "Red Base", beside=[base]), "vegan") == "conflicts"
