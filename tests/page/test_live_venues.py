"""Tests that an open view shows a venue's updates to a diner who is not in a dining group."""

import pytest
from playwright.sync_api import expect

from palate.bootstrap import create_local_context
from tests.page.test_venues import search_from_position
from tests.support.api import Api
from tests.support.server import run_server
from tests.venues.scenario import HERE, OperatorClient, build_beacon

POLL_MS = 10_000
DISHES = {"dal": ["lentils"], "rice": ["rice"], "soup": ["carrots"]}


def build_menu(**changes):
    return [
        {"id": name, "title": name.title(), "ingredients": lines} | changes.get(name, {})
        for name, lines in DISHES.items()
    ]


@pytest.fixture(scope="module")
def operator(tmp_path_factory):
    data_directory = tmp_path_factory.mktemp("live")
    operator = OperatorClient(Api(create_local_context(data_directory)))
    operator.data_directory = data_directory
    return operator


@pytest.fixture(scope="module")
def site(browser, operator):
    with run_server("serve", "--data", operator.data_directory) as address:
        yield address


@pytest.mark.parametrize("screen", ["venue", "near", "inbox"])
def test_a_screen_follows_sold_out_dishes_and_allergens(tab, api, operator, screen):
    operator.open(menu=build_menu())
    operator.call("PUT", "/mensa/sold-out", {"dish": "dal", "sold_out": False}).ok  # noqa: B018
    diner = api.create_diner(allergens=["peanut"])
    diner.call("POST", "/quiz/finish").ok  # noqa: B018
    diner.call("POST", "/sightings", {"beacons": [build_beacon(1)], "background": True}).ok  # noqa: B018
    tab.page.clock.install()
    tab.open_as_diner(diner, "venue=mensa" if screen == "venue" else screen)
    if screen == "near":
        search_from_position(tab, {"latitude": HERE["lat"], "longitude": HERE["lon"]})
    lines = tab.page.locator(".line button")
    expect(lines).to_have_count(3)

    operator.call("PUT", "/mensa/sold-out", {"dish": "dal", "sold_out": True}).ok  # noqa: B018
    tab.page.clock.fast_forward(POLL_MS)
    expect(lines).to_have_count(2)
    assert sorted(tab.get_menu_titles()) == ["Rice", "Soup"]

    tab.click_button("Soup")
    tab.expect_text("Not found in what we checked", within="dialog")
    for change, selector, expected in (
        ({"may_contain": ["sesame"]}, ".finding.maybe", "Sesame"),
        ({"ingredients": ["carrots", "butter"]}, ".ingredients", "butter"),
    ):
        operator.serve("mensa", build_menu(soup=change))
        tab.page.clock.fast_forward(POLL_MS)
        expect(tab.dialog.locator(selector).first).to_contain_text(expected)

    operator.serve("mensa", build_menu(soup={"may_contain": ["peanut"]}))
    tab.page.clock.fast_forward(POLL_MS)
    expect(tab.dialog).to_have_count(0)
    assert tab.get_menu_titles() == ["Rice"]
