from datetime import date

import pytest

from palate.common.errors import InvalidInputError
from tests.importers.catalog_files import save_content

FIGURES = (
    "Nährwerte pro 100 g\nBrennwert: 418.4 kj / 100.0 kcal\n - davon Zucker: 1.5 g\nSalz: 0.5 g"
)


def build_meal_xml(name, *notes):
    prices = '<price role="student">2.50</price><price role="other">4.00</price>'
    return f"<meal><name>{name}</name>{''.join(f'<note>{n}</note>' for n in notes)}{prices}</meal>"


def build_feed_xml(*meals):
    """Build a feed with one day per meal, starting on 11 January 2027."""
    days = (
        f'<day date="2027-01-{day}"><category name="Hauptgericht">{one}</category></day>'
        for day, one in enumerate(meals, 11)
    )
    return (
        '<openmensa version="2.1" xmlns="http://openmensa.org/open-mensa-v2"><canteen>'
        f'<day date="2027-01-10"><closed/></day>{"".join(days)}</canteen></openmensa>'
    )


def test_a_meal_has_its_day_prices_figures_and_declaration(dish):
    notes = ("Milch/Laktose", "Weizen", "mit Farbstoff", FIGURES, " = Vegan")
    read = dish(
        build_feed_xml(build_meal_xml("Rindergulasch", *notes)),
        "feed.xml",
        declarations_complete=True,
    )
    assert (read.days, read.course) == ((date(2027, 1, 11),), "Hauptgericht")
    assert (read.price, read.role_prices, read.currency) == (4, {"student": 2.5}, "EUR")
    assert read.nutrition.amounts == {"calories": 100, "sugar_g": 1.5, "sodium_mg": 200}
    assert read.nutrition.per == "100g"
    assert read.declaration.contains == ("beef", "meat", "milk", "wheat")
    assert read.declaration.complete


def test_a_dish_on_several_days_is_as_restricted_as_on_any(dish):
    days = build_feed_xml(
        build_meal_xml("Salat", "Senf", "vegan"),
        build_meal_xml("Salat", "Ei"),
        build_meal_xml("Salat", FIGURES),
    )
    read = dish(days, "feed.xml", declarations_complete=True)
    assert len(read.days) == 3
    assert (read.declaration.contains, read.declaration.claims) == (("egg", "mustard"), ())
    assert not read.declaration.complete


@pytest.mark.parametrize("note", ["Xy", "Zubereitet in der Pfanne mit Bratfett vom Vortag"])
def test_a_note_that_is_not_understood_leaves_the_dish_unknown(dish, note):
    assert dish(build_feed_xml(build_meal_xml("Reis", "Soja", note)), "feed.xml").declaration.unread


def test_where_titles_declare_a_long_note_is_a_description(dish, tmp_path):
    note = "A thick stew with bacon, served hot"
    legend = save_content(tmp_path / "legend.csv", "Sel,Sellerie\n3,Farbstoff")
    read = dish(
        build_feed_xml(build_meal_xml("Linsentopf\n(Sel,3)", note)), "feed.xml", legend=legend
    )
    assert (read.title, read.description) == ("Linsentopf", note)
    assert (read.declaration.contains, read.declaration.unread) == (("celery", "pork"), ())


def test_a_feed_may_name_its_own_encoding(dish):
    text = '<?xml version="1.0" encoding="ISO-8859-1"?>' + build_feed_xml(build_meal_xml("Grieß"))
    assert dish(text.encode("latin-1"), "feed.xml").title == "Grieß"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY e "x">]>' + build_feed_xml(build_meal_xml("&e;")), "entities"),
        (build_feed_xml(build_meal_xml("Reis"))[:-9], "not well-formed"),
        (build_feed_xml(build_meal_xml("Grieß")).encode("cp1252"), "--encoding"),
    ],
    ids=["entities", "cut short", "encoding"],
)
def test_a_broken_feed_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(content, "feed.xml")
