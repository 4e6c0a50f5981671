"""Measurement of the bytes transferred on a first visit."""

import re
from collections import Counter

from tests.page.driver import open_device

FAVOURITE_COUNT = 60
DESKTOP = {"width": 1280, "height": 720}
RESOURCES = """["navigation", "resource"].flatMap(kind => performance.getEntriesByType(kind))
  .map(each => [each.name, each.decodedBodySize])"""


def create_diner_for_view(api, screen):
    diner = api.create_diner(allergens=["peanut"])
    if screen == "dishes":
        diner.complete_quiz(lambda dish: "Salad" in dish["title"])
        for dish in diner.get_recommended_ids(f"limit={FAVOURITE_COUNT}"):
            diner.call("POST", "/feedback", {"dish": dish, "rating": 5}).ok  # noqa: B018
        assert len(diner.get("/favourites?limit=0")["ids"]) >= FAVOURITE_COUNT
    return diner


def measure_page_bytes(browser, site, api, screen):
    """Count uncompressed bytes of `files`, `answers` and `pictures` until `/` shows `screen`."""
    with open_device(browser, site, api, viewport=DESKTOP) as tab:
        if screen == "welcome":
            tab.page.goto("/")
        else:
            tab.open_as_diner(create_diner_for_view(api, screen), "")
        tab.expect_heading(
            {"welcome": "Find the food", "quiz": "Tap all", "dishes": "Picked for you"}[screen]
        )
        tab.check_pictures()
        tab.page.wait_for_load_state("networkidle")
        sizes = tab.page.evaluate(RESOURCES)
    weights = Counter()
    for address, size in sizes:
        is_picture = re.search("/v1/(photos|cards)/", address)
        weights["pictures" if is_picture else "answers" if "/v1/" in address else "files"] += size
    return weights
