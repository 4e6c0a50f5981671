"""Tests for venues with fixed menus: nearby search, QR links and the inbox."""

import time

import httpx
import pytest
from playwright.sync_api import expect

from palate.bootstrap import create_local_context
from palate.models.venue import VenueDetails
from palate.services.menu_updates import set_menu_dishes
from palate.venues.listing import MenuDish
from tests.page.driver import open_device
from tests.support.api import HttpApi
from tests.support.catalogs import build_dish, publish_dishes
from tests.support.server import run_server

MARKUP = '<img src=x onerror="alert(1)"><b>&amp;</b>'
HERE = {"latitude": 48.13712, "longitude": 11.57543, "accuracy": 20}
STEW = {"id": "stew", "title": "Sesame stew", "ingredients": ["tahini", "carrots"], "price": 7.5}
# Each venue has its northward offset in thousandths of a degree (111 m each).
VENUES = {
    "canteen": ("Canteen", 1, [
        STEW | {"currency": "EUR"},
        {"id": "satay", "title": "Satay", "ingredients": ["chicken", "peanuts"]},
        {"id": "surprise", "title": "Surprise"},
    ]),
    "markup": (f"Bar {MARKUP}", 2, [STEW | {"title": f"Pie {MARKUP}", "currency": "<b>"}]),
    "expired": ("Old Inn", 3, [STEW | {"days": ["2020-01-01"]}]),
    "later": ("New Inn", 4, [STEW | {"available_from": "2099-01-01"}]),
    "far": ("Far Inn", 9, [STEW]),
}  # fmt: skip


def open_venues(app_context):
    for venue_id, (name, north, dishes) in VENUES.items():
        location = {"lat": HERE["latitude"] + north / 1000, "lon": HERE["longitude"]}
        app_context.venues.put(venue_id, VenueDetails(name=name, location=location))
        set_menu_dishes(app_context, venue_id, [MenuDish(**fields) for fields in dishes])


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("venues")


@pytest.fixture(scope="module")
def site(browser, data):
    app_context = create_local_context(data)
    lentils = build_dish("Lentil stew", "lentils", id="stew", course="meal")
    publish_dishes(app_context, [lentils, build_dish("Rice bowl", "rice", course="meal")])
    open_venues(app_context)
    with run_server("serve", "--data", data) as address:
        yield address


def search_from_position(tab, position):
    tab.page.context.grant_permissions(["geolocation"])
    tab.page.context.set_geolocation(position)
    tab.page.locator(".notice .primary").click()


def test_near_me_lists_the_venues_and_keeps_the_position_to_itself(tab):
    sent = []
    tab.page.on("request", lambda request: sent.append(request))
    tab.open("dishes", allergens=["peanut"])
    tab.click_link("Near me")
    tab.expect_heading("Near me")
    assert not any("sightings" in request.url for request in sent)
    expect(tab.page.locator(".demo")).to_have_count(0)
    search_from_position(tab, HERE)

    venues = tab.page.locator(".venue")
    tab.expect_text("4 venues within 800 m")
    expect(venues.locator(".facts")).to_have_text(
        ["Open111 m", "Open222 m", "Menu expired334 m", "Nothing served now445 m"]
    )
    assert tab.get_menu_titles() == ["Sesame stew", f"Pie {MARKUP}"]
    expect(venues.locator(".price")).to_have_text(["€7.50", "7.50 <b>"])
    expect(venues.first).to_contain_text("hold back 2 dishes")
    expect(venues.nth(1).locator("h2")).to_have_text(f"Bar {MARKUP}")
    expect(tab.page.locator("b, [onerror]")).to_have_count(0)
    tab.run_audit()

    (sighting,) = (request for request in sent if "sightings" in request.url)
    assert sighting.post_data_json["location"]["accuracy_m"] == 20
    kept = tab.page.evaluate("JSON.stringify([localStorage, sessionStorage, history.state])")
    assert "48.13" not in "".join([kept, tab.page.url, *(request.url for request in sent)])

    # The catalog's dish of the same id has no sesame.
    tab.click_button("Sesame stew")
    tab.expect_text("tahini", within=".finding.contains")
    expect(tab.get_button("More like this")).to_have_count(0)


def test_near_me_says_why_it_has_nothing(tab):
    tab.open("near")
    tab.page.context.grant_permissions([])
    tab.click_button("Use my location")
    tab.expect_text("Location is turned off")
    tab.run_audit()
    for position, text in (
        (None, "We couldn’t find your position"),
        (HERE | {"accuracy": 2500}, "only knows it to within 2.5 km"),
        (HERE | {"latitude": 50}, "Nothing near you"),
    ):
        search_from_position(tab, position)
        tab.expect_text(text)
    tab.drop_request("**/sightings")
    search_from_position(tab, HERE)
    tab.expect_text("You seem to be offline")
    tab.click_button("Try again")
    tab.expect_text("Canteen")


def test_a_newcomer_states_an_allergy_and_arrives_at_the_links_venue(tab):
    tab.page.goto("/#venue=canteen")
    tab.expect_heading("See what’s good here")
    assert "canteen" not in tab.page.url
    tab.click_button("Set my diet, allergies and goals")
    tab.expect_heading("What’s right for you?")
    tab.page.reload()
    tab.get_field("Peanuts").check()
    tab.click_button("Continue")
    tab.click_button("Skip to the menu")
    tab.expect_heading("Canteen")
    assert tab.get_menu_titles() == ["Sesame stew"]
    assert "canteen" not in tab.page.url

    tab.page.reload()
    tab.click_link("Change my answers")
    tab.get_field("Sesame").check()
    tab.click_button("Continue")
    tab.expect_heading("Canteen")
    tab.expect_text("hold back 3 dishes")
    assert tab.get_menu_titles() == []
    tab.click_link("For you")
    tab.expect_heading("Picked for you")


def test_a_known_diner_goes_straight_to_the_links_venue(tab):
    tab.open("data", diets=["vegan"])
    tab.page.goto("/#venue=markup")
    tab.expect_heading(f"Bar {MARKUP}")
    tab.click_button(f"Pie {MARKUP}")
    tab.expect_text("tahini", within=".evidence")
    expect(tab.page.locator("b, [onerror]")).to_have_count(0)
    tab.run_audit()
    tab.allow_failures(404, 422)
    for venue, heading in (("gone", "can’t find"), ("expired", "Old Inn"), ("%<", "can’t find")):
        tab.page.goto(f"/#venue={venue}")
        tab.expect_heading(heading)


def test_owntracks_fills_the_inbox_of_a_diner_who_opts_in(tab, api):
    diner = tab.open("data", allergens=["peanut"])
    switch = tab.get_switch("Location from other apps")
    expect(switch).not_to_be_checked()
    switch.click()
    tab.click_button("Get a password")
    tab.expect_text("not shown again")
    tab.run_audit()
    _, url, *login = tab.page.locator(".secret dd").all_text_contents()
    assert url == f"{tab.page.url.partition('/#')[0]}/v1/webhooks/owntracks"

    tab.page.goto("/#dishes")
    tab.expect_heading("Picked for you")
    expect(tab.page.get_by_role("link", name="Inbox")).to_have_count(0)
    at_canteen = {"lat": HERE["latitude"] + 0.001, "lon": HERE["longitude"], "acc": 10}
    message = {"_type": "location", "tst": int(time.time()), **at_canteen}
    api.client.post("/v1/webhooks/owntracks", json=message, auth=tuple(login)).raise_for_status()
    tab.dispatch_visibility_change()
    tab.click_link("Inbox 1")
    tab.expect_heading("Places you passed")
    assert tab.get_menu_titles() == ["Sesame stew"]
    tab.run_audit()

    tab.click_link("My data")
    expect(switch).to_be_checked()
    assert login[1] not in tab.page.content()
    switch.click()
    expect(switch).not_to_be_checked()
    assert diner.get("/location-sharing") == {"enabled": False}
    tab.page.go_back()
    tab.expect_text("Your inbox is empty")


def test_an_expired_code_is_renewed(tab, data):
    app_context, now = create_local_context(data), time.time()
    diner = tab.api.create_diner()
    old = app_context.tables.create(app_context.diners.require(diner.id), now - 3600)
    tab.open_as_diner(diner, "table")
    tab.expect_text("The code has expired")
    expect(tab.page.locator(".qr, .code")).to_have_count(0)
    tab.click_button("Get a new code")
    shown = tab.page.locator(".code").text_content().replace(" ", "")
    assert shown == app_context.tables.find_by_diner(app_context.diners.require(diner.id), now).code
    assert shown != old.code


def test_menus_are_enough_without_a_catalog(browser, tmp_path):
    open_venues(create_local_context(tmp_path))
    with (
        run_server("serve", "--data", tmp_path) as address,
        httpx.Client(base_url=address) as client,
        open_device(browser, address, HttpApi(client)) as tab,
    ):
        tab.page.goto("/")
        tab.click_button("I eat everything")
        tab.expect_step(1)
        tab.check_pictures()
        tab.click_button("Show my dishes now")
        tab.expect_heading("Near me")
        expect(tab.page.locator(".tabs a:visible")).to_have_text(["Near me", "Table"])
        search_from_position(tab, HERE)
        tab.click_button("Sesame stew")
        tab.expect_text("tahini", within=".finding.contains")
        tab.click_button("Close")
        tab.click_link("Table")
        tab.click_button("Open a table")
        tab.click_link("Find a venue")
        tab.click_button("Retake the quiz")
        tab.expect_step(1)
