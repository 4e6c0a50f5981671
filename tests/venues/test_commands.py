"""Tests for `palate venues` and `palate webhooks`."""

import json

import pytest

from palate.common.errors import InvalidInputError
from palate_cli import venues, webhooks
from palate_cli.options import InstallationOptions
from tests.importers.test_openmensa import build_feed_xml, build_meal_xml
from tests.support.catalogs import load_sample_dishes, publish_dishes
from tests.support.context import override_context
from tests.venues.scenario import (
    NOON,
    UUID,
    build_beacon,
    find_nearby_venues,
    get_ids,
    get_offered_ids,
)

DAY = "2027-01-11"


@pytest.fixture
def load(api, tmp_path, capsys):
    def import_menu_file(content, name="menu.csv", **flags):
        (tmp_path / name).write_text(content, "utf-8")
        where = InstallationOptions(data=tmp_path / "data")
        venues.import_(tmp_path / name, venue_id="mensa", where=where, as_json=True, **flags)
        return json.loads(capsys.readouterr().out)

    return import_menu_file


def test_a_feed_loads_as_a_venue_and_can_be_loaded_on_a_schedule(api, load):
    content = build_feed_xml(build_meal_xml("Linsensuppe", "Sellerie", "vegan"))
    with pytest.raises(InvalidInputError, match="--lat and --lon"):
        load(content, "feed.xml")
    location_options = {"lat": -33.9, "lon": 18.4, "time_zone": "Africa/Johannesburg"}
    extras = {"hours": ("Mon-Fri 11-14.30",), "beacon": (f"{UUID}/1/1",)}
    assert load(content, "feed.xml", **location_options, **extras)["changed"]
    before = list(api.app_context.documents.scan())
    assert not load(content, "feed.xml")["changed"]
    for broken, flags in (
        (content[:60], {}),
        (content, {"hours": ("soon",)}),
        (content, {"lat": 1}),
    ):
        with pytest.raises(InvalidInputError):
            load(broken, "feed.xml", **flags)
    assert list(api.app_context.documents.scan()) == before
    (found,) = find_nearby_venues(api.create_diner(), beacons=[build_beacon(1)], day=DAY)
    assert get_ids(found["dishes"]) == ["linsensuppe"]


def test_rows_can_name_the_catalogs_dishes(api, load):
    publish_dishes(api.app_context, load_sample_dishes())
    rows = "id;name;price\nmujaddara;Lentils;4,50\n"
    load(rows, lat=0.0, lon=0.0, from_catalog=True)
    (dish,) = find_nearby_venues(api.create_diner(allergens=["peanut"]), venue="mensa")[0]["dishes"]
    assert (dish["title"], dish["price"]) == ("Mujaddara", 4.5)
    with pytest.raises(InvalidInputError, match="would drop"):
        load("id,name,allergens\nmujaddara,Lentils,peanuts\n", from_catalog=True)


def test_a_dish_keeps_its_id_when_a_namesake_comes_and_goes(api, load):
    diner, header, leek, beef = (
        api.create_diner(),
        "Dish,Ingredients\n",
        "Soup,leek; salt\n",
        "Soup,beef; salt\n",
    )

    def import_and_get_ids(rows):
        load(header + rows, lat=0.0, lon=0.0)
        return {
            d["ingredients"][0]: d["id"]
            for d in find_nearby_venues(diner, venue="mensa")[0]["dishes"]
        }

    first, both = import_and_get_ids(leek), import_and_get_ids(leek + beef)
    assert first | import_and_get_ids(beef) == both == import_and_get_ids(beef + leek)


def test_a_sheets_days_hours_and_prices_are_never_guessed(api, load):
    rows = """Dish,Course,Date,Price
Porridge,Breakfast,2031-03-03,3
Curry,Main,2031-03-03,7
Curry,Main,2031-03-04,8.5
Stew,Main,31/02/2031,6"""
    flags = {"lat": 0.0, "lon": 0.0, "served": ("breakfast=7-10.30",)}
    with pytest.raises(InvalidInputError, match="time_zone"):
        load(rows, **flags)
    assert api.app_context.venues.list_entries() == []
    with pytest.raises(InvalidInputError, match="not understood"):
        load(rows, **flags, time_zone="UTC", hours=("Mon-Fri 9-5",))
    assert load(rows, **flags, time_zone="UTC")["problems"][0]["skipped"]
    override_context(api.app_context, clock=lambda: NOON)
    (curry,) = find_nearby_venues(api.create_diner(), venue="mensa")[0]["dishes"]
    assert (curry["price"], curry["notes"]) == (None, ["Its price varies, from 7.00 to 8.50."])


@pytest.mark.real
def test_a_real_canteen_feeds_a_coeliac_and_a_vegan(api, load, datasets):
    from palate_batch.importers import ReadOptions

    content = (datasets / "formats/openmensa_stuttgart_vaihingenMensa2.xml").read_text("utf-8")
    load(content, "feed.xml", lat=48.7, lon=9.1, options=ReadOptions(declarations_complete=True))
    assert find_nearby_venues(api.create_diner(), venue="mensa")[0]["status"] == "menu_expired"
    for profile in ({"allergens": ["gluten"]}, {"diets": ["vegan"]}):
        assert get_offered_ids(api.create_diner(**profile), day="2026-08-11")


def test_a_secret_stays_until_it_is_rotated(local, tmp_path, capsys):
    from palate.repositories.webhooks import load_webhook_settings

    def run_secret_command(**flags):
        webhooks.secret(where=InstallationOptions(data=tmp_path / "data"), **flags)
        stored = load_webhook_settings(local.documents).secrets
        assert capsys.readouterr().out.strip() == stored[0]
        return stored

    (first,) = run_secret_command()
    assert run_secret_command() == (first,)
    second, kept = run_secret_command(rotate=True)
    assert (kept, run_secret_command(drop_old=True)) == (first, (second,))
    for url in ("http://example.com/hook", "ftp://127.0.0.1", "https://", "https://[bad"):
        with pytest.raises(InvalidInputError, match="https://"):
            webhooks.send_to(url, where=InstallationOptions(data=tmp_path / "data"))
