"""Tests for the page's transfer size, and for resources that fail to load."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from palate_vision.decode import decode_image
from palate_vision.thumbnail import create_thumbnail
from tests.page.transfer_size import measure_page_bytes
from tests.photos.images import encode_image


@pytest.mark.parametrize("screen", ["welcome", "quiz", "dishes"])
def test_the_first_screen_is_light(browser, site, api, screen):
    """Check the size for a new diner, one referred by an app, and one with many favourites."""
    weights = measure_page_bytes(browser, site, api, screen)
    assert 20_000 < weights["files"] + weights["answers"] < 100_000
    assert weights["pictures"] < 300_000


@pytest.mark.parametrize("grain", [60, 120, 480])
def test_a_grid_of_the_busiest_photos_is_light(grain):
    noise = np.random.default_rng(0).integers(0, 256, (grain, grain, 3), np.uint8)
    photo = encode_image(Image.fromarray(noise).resize((960, 960)), "JPEG", quality=95)
    assert 10 * len(create_thumbnail(decode_image(photo), photo)) < 300_000


def test_a_screen_that_could_not_be_fetched_opens_once_the_connection_is_back(tab):
    tab.open("dishes")
    tab.set_offline(True)
    tab.expect_text("You’re offline", within="#offline")
    tab.click_link("My taste")
    tab.expect_heading("We can’t reach Palate")
    with tab.page.expect_event("requestfailed", lambda sent: "/v1/health" in sent.url):
        tab.click_button("Try again")
    tab.expect_heading("We can’t reach Palate")
    tab.run_audit()

    tab.set_offline(False)
    expect(tab.page.locator("h1")).to_have_text("My taste")
    expect(tab.page.locator(".atlas")).to_be_visible()
    expect(tab.page.locator("#offline")).to_be_empty()
