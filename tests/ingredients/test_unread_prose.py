"""Tests for unparseable titles and directions, and for those that only appear to add a food."""

import pytest

from tests.support.catalogs import build_dish, publish_dishes

OWN_FOODS = "riz: rice\nsel: salt\nbarra: nothing"


@pytest.mark.parametrize(
    ("fields", "reported"),
    [
        ({"title": "Zorbak Glim"}, "zorbak glim (in the title)"),
        ({"title": "Riz aux zorbaks"}, "zorbaks (in the title)"),
        ({"title": "Rice with Zorbak"}, "zorbak (in the title)"),
        ({"title": "Zorbak de Glim (Family Style)"}, "zorbak glim (in the title)"),
        ({"title": "花生饭"}, "花生饭 (in the title)"),
        ({"title": "Rice Bowl (牛肉)"}, "牛肉 (in the title)"),
        ({"title": "Rice con pan"}, "pan (in the title)"),
        ({"description": "Contient du zorbak."}, "contient zorbak (in the description)"),
        ({"tags": ["可能含有花生"]}, "可能含有花生 (in the label)"),
        (
            {"directions": ["Boil the rice in a large pan of water. Ajouter le zorbak."]},
            "ajouter zorbak (in the directions)",
        ),
        ({"directions": ["Parsemez zorbak dessus."]}, "parsemez zorbak dessus (in the directions)"),
        ({"directions": ["Boil the rice. Top with crushed zorbak."]}, "zorbak (in the directions)"),
        ({"directions": ["Boil it, then stir in salt and zorbak."]}, "zorbak (in the directions)"),
        ({"directions": ["Fry the zorbak until golden brown."]}, "zorbak (in the directions)"),
        ({"directions": ["Boil the rice and top with Sabra."]}, "sabra (in the directions)"),
        ({"directions": ["Boil the rice and serve with pan."]}, "pan (in the directions)"),
    ],
)
def test_unread_prose_clears_nothing(judge, fields, reported):
    assessment = judge("riz", "sel", own=OWN_FOODS, **fields)
    assert assessment.unrecognised == (reported,)
    assert {finding.verdict for finding in assessment.allergens.values()} == {"unknown"}


@pytest.mark.parametrize(
    "fields",
    [
        {"title": "Aunt Zorba's Weeknight Rice II"},
        {"title": "Zorbak de Glim (Salted Rice)"},
        {"title": "Rice <img src=glim.png class=zorbak>"},
        {"directions": ["Heat a pan, zorbishly stir the rice, and cover with a lid."]},
        {"directions": ["Rinse (scrape the dirt off with a spoon) and finely chop (or grate) it."]},
        {"directions": ["Top with salt and chop (roughly)."]},
        {"directions": ["Give the rice a rough chop."]},
        {"description": "A zorbishly good bowl of rice 🍚 for a cold day."},
    ],
)
def test_readable_prose_changes_nothing(judge, fields):
    assert judge("rice", "salt", **fields).diets["vegan"].verdict == "no_conflict"


@pytest.mark.parametrize("line", ["1 barra de pan", "pan", "riz, pan", "riz with pan"])
def test_an_english_word_does_not_absorb_a_foreign_food(judge, line):
    assert judge("sel", line, own=OWN_FOODS).allergens["gluten"].verdict == "unknown"


@pytest.mark.parametrize(
    ("fields", "diet"),
    [
        ({"title": "Murgh Pulao"}, "vegetarian"),
        ({"title": "Gosht Rice"}, "vegetarian"),
        ({"title": "Jhinga Rice"}, "vegetarian"),
        ({"title": "Anda Rice"}, "vegan"),
        ({"directions": ["Top with crushed chicharon."]}, "vegetarian"),
    ],
)
def test_a_loan_word_counts(judge, fields, diet):
    assert judge("rice", "salt", **fields).diets[diet].verdict == "conflicts"


def test_a_listed_food_that_is_cut_up_is_no_product(judge):
    cut_up = judge("chicken", directions=["Add the chicken strips."])
    bought = judge("chicken", directions=["Serve with chicken strips."])
    assert cut_up.allergens["wheat"].verdict == "not_found"
    assert bought.allergens["wheat"].verdict == "maybe"


def test_the_import_reports_an_unread_title(local):
    report = publish_dishes(
        local, [build_dish("Zorbak Glim", "rice"), build_dish("Plain Rice", "rice")]
    )
    assert report.quality_statistics.unrecognised == {"zorbak glim (in the title)": 1}
