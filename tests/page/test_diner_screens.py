"""Tests for all diner actions. Every view and dialog is audited; the console must stay empty."""

import io
import json
import re

import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from palate.bootstrap import create_local_context
from palate.repositories.operator_keys import create_key
from palate_batch.importers import DishEntry
from palate_batch.photos.model import SiglipModel
from tests.page.driver import get_picked_titles
from tests.photos.images import encode_image, generate_photo
from tests.photos.photo_catalog import build_entries, import_photo_catalog, install_photo_model
from tests.support.catalogs import load_sample_dishes
from tests.support.server import run_server


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("walk")


@pytest.fixture(scope="module")
def site(browser, data, colour_model_directory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PALATE_CACHE_DIR", str(colour_model_directory.with_name("cache")))
        app_context, model = create_local_context(data), SiglipModel(colour_model_directory, print)
        import_photo_catalog(
            app_context,
            model,
            [*build_entries(), *(DishEntry(d, d.id, None) for d in load_sample_dishes())],
        )
        install_photo_model(app_context, model)
    with run_server("serve", "--data", data) as address:
        yield address


@pytest.fixture(scope="module")
def key(data):
    return create_key(create_local_context(data).documents, "walk", 0).text


@pytest.fixture
def study(api, key):
    api.call("PUT", "/v1/admin/study", {"open": True}, key).ok  # noqa: B018
    yield lambda: api.call("GET", "/v1/admin/study", token=key).ok
    api.call("PUT", "/v1/admin/study", {"open": False}, key).ok  # noqa: B018


def with_quiz_taken(tab, screen, **profile):
    diner = tab.api.create_diner(**profile)
    diner.complete_quiz(lambda dish: "Salad" in dish["title"])
    return tab.open_as_diner(diner, screen)


def test_from_the_first_screen_to_the_dishes(tab, api, key):
    tab.page.goto("/")
    tab.expect_heading("Find the food")
    tab.run_audit()
    tab.click_button("Set my diet, allergies and goals")
    tab.page.get_by_text("Medical limits").click()
    tab.get_field("Vegetarian").check()
    tab.get_field("Food to avoid").fill("x" * 80)
    tab.get_field("Fat a day, at most (g)").fill("70")
    tab.click_button("Continue")
    tab.expect_step(1)
    diner, first = tab.diner, tab.get_titles()
    assert diner.get("/profile")["daily_limits"] == {"fat_g": {"max": 70}}

    expect(tab.get_button("Undo")).to_be_disabled()
    tab.tiles.nth(0).click()
    tab.click_button("Continue")
    tab.expect_step(2)
    tab.click_button("Undo")
    tab.expect_step(1)
    assert (tab.get_titles(), get_picked_titles(diner)) == (first, [])
    expect(tab.tiles.nth(0)).to_have_attribute("aria-pressed", "true")
    tab.tiles.nth(3).click()
    tab.run_audit()
    for step in (2, 3):
        tab.click_button("Continue")
        tab.expect_step(step)
    tab.run_audit()
    expect(tab.get_button("Neither")).to_be_in_viewport(ratio=1)
    assert get_picked_titles(diner) == [[first[0], first[3]], []]

    imposed = {"allergens": ["sesame"], "note": "Seen in clinic"}
    api.call("PUT", f"/v1/diners/{diner.id}/restrictions", imposed, key).ok  # noqa: B018
    tab.click_button("Show my dishes now")
    tab.expect_heading("Picked for you")
    expect(tab.tags).to_have_text(
        ["Sesame allergy", "Vegetarian", f"No {'x' * 80}", "Fat at most 70 g a day"]
    )
    tab.click_link("Change my answers")
    tab.expect_text("Set by the operatorSesame allergySeen in clinic", within=".imposed-rules")
    expect(tab.get_field("Sesame")).not_to_be_checked()
    tab.click_button("Add Low sodium")
    tab.expect_text("matched literally")
    tab.run_audit()
    tab.click_link("See them under My care")
    tab.expect_text("Save your changes?", within="dialog")
    tab.run_audit()
    tab.click_button("Discard")
    tab.expect_heading("My care")
    tab.expect_text("Seen in clinic")
    tab.run_audit()

    tab.click_link("Plan")
    tab.expect_heading("My meal plan")
    tab.page.get_by_label("Length").select_option("1")
    tab.click_button("Make the plan")
    tab.expect_text("Swap")
    tab.expect_text(diner.get("/plan")["days"][0]["meals"][0]["dish"]["title"])
    expect(tab.page.locator("nav [aria-current]")).to_have_text("Plan")


def test_liking_dismissing_and_searching_shape_a_taste(tab):
    def get_favourite_titles():
        return [dish["title"] for dish in diner.get("/favourites")["dishes"]]

    def click_feedback_button(within, opinion):
        with tab.page.expect_response("**/feedback"):
            within.get_by_role("button", name=opinion, exact=True).click()

    def get_recommended_titles(query="course=any&limit=500"):
        return [dish["title"] for dish in diner.get(f"/recommendations?{query}")["dishes"]]

    diner = with_quiz_taken(tab, "dishes")
    tab.expect_heading("Picked for you")
    tab.search("sugar")
    expect(tab.get_field("All")).to_be_checked()
    expect(tab.dishes.locator("h2")).to_have_text(get_recommended_titles("search=sugar"))
    tab.get_field("Desserts").check()
    expect(tab.dishes.locator("h2")).to_have_text(
        get_recommended_titles("search=sugar&course=dessert")
    )
    assert "sugar" not in tab.page.url
    (liked, dismissed, *_), before = tab.get_titles(), get_favourite_titles()

    click_feedback_button(tab.dishes.nth(0), "Like")
    click_feedback_button(tab.dishes.nth(1), "Not for me")
    expect(tab.get_button("Undo")).to_be_focused()
    assert get_favourite_titles() == [liked, *before]
    assert dismissed not in get_recommended_titles()
    tab.run_audit()
    click_feedback_button(tab.dishes.nth(1), "Undo")
    assert dismissed in get_recommended_titles()
    # Undoing a dismissal restores the like that it replaced.
    tab.dishes.nth(0).click()
    tab.expect_text("Diets", within="dialog")
    tab.run_audit()
    click_feedback_button(tab.dialog, "Not for me")
    expect(tab.dialog).to_have_count(0)
    assert get_favourite_titles() == before
    click_feedback_button(tab.dishes.nth(0), "Undo")
    assert get_favourite_titles() == [liked, *before]

    tab.get_button("More like this").first.click()
    tab.expect_heading(f"More like {liked}")
    tab.run_audit()
    tab.page.go_back()
    expect(tab.page.get_by_role("searchbox")).to_have_value("sugar")
    expect(tab.get_field("Desserts")).to_be_checked()
    tab.search("zorblat")
    tab.expect_text("Nothing for “zorblat”")
    tab.click_button("Clear the search")
    expect(tab.get_field("Meals")).to_be_checked()

    tab.click_link("My taste")
    tab.expect_heading("My taste")
    taste = diner.get("/taste")["ingredients"]
    named = {text.lower() for text in tab.page.locator(".traits strong").all_text_contents()}
    assert named >= {item["name"].lower() for side in taste.values() for item in side} > set()
    assert tab.get_menu_titles() == get_favourite_titles()[:6]
    spot = tab.page.locator(".spot:not(:has(.mark))").first
    title = spot.get_attribute("aria-label").rpartition(". ")[0]
    tab.run_audit()
    spot.click()
    tab.expect_text(title, within="dialog h2")
    click_feedback_button(tab.dialog, "Like")
    tab.click_button("Close")
    expect(tab.page.locator(".line button").first).to_have_text(title)
    tab.page.locator(".line button").first.click()
    click_feedback_button(tab.dialog, "Like")
    assert get_favourite_titles() == [liked, *before]

    click_feedback_button(tab.dialog, "Not for me")
    assert title not in get_recommended_titles()
    tab.page.reload()
    tab.page.locator(".spot").and_(tab.page.get_by_label(title)).first.click()
    tab.click_button("Bring it back")
    tab.expect_text(title, within="dialog h2")
    assert title in get_recommended_titles()


def test_a_photo_is_shrunk_read_liked_and_forgotten(tab, tmp_path):
    def upload_photo(content):
        (tmp_path / "photo").write_bytes(content)
        tab.get_field("Choose or take a photo").set_input_files(tmp_path / "photo")

    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "Secret"
    exif[ExifTags.Base.Orientation] = 6
    large = encode_image(Image.new("RGB", (4000, 3000), "red"), "JPEG", exif=exif) + bytes(
        5_000_000
    )
    diner = tab.open("taste", allergens=["peanut"])
    tab.click_link("Start from a photo")
    # Playwright cannot read a request body that is a blob.
    tab.page.evaluate("""() => {
      const send = fetch;
      window.fetch = (url, how) => ((window.sent = how.body ?? window.sent), send(url, how));
    }""")
    upload_photo(generate_photo("logo"))
    tab.expect_text("That doesn’t look like food")
    upload_photo(large)
    tab.expect_text("Pizza", within=".reading h2")
    sent = bytes(tab.page.evaluate("async () => [...new Uint8Array(await sent.arrayBuffer())]"))
    assert Image.open(io.BytesIO(sent)).size == (768, 1024)
    assert b"Secret" not in sent
    assert "pizza" in tab.get_titles()[0]
    assert not any("peanuts" in title for title in tab.get_titles())
    assert diner.get("/liked-photos")["photos"] == []

    tab.click_button("I like this food")
    tab.expect_text("Pizza", within=".liked-photos")
    tab.run_audit()
    tab.click_button("Forget pizza")
    expect(tab.get_button("I like this food")).to_have_attribute("aria-pressed", "false")
    assert diner.get("/liked-photos")["photos"] == []
    upload_photo(bytes(5_000_000))
    tab.expect_text("cannot shrink that file")


def test_the_study_comes_before_the_dishes_and_can_be_left(tab, study):
    diner = with_quiz_taken(tab, "dishes")
    tab.expect_heading("Help us test Palate?")
    tab.expect_text("What is kept")
    tab.run_audit()
    tab.click_button("I agree to take part")
    tab.expect_text("Dish 1 of")
    tab.run_audit()
    tab.click_button("Yummy")
    tab.expect_text("Dish 2 of")
    tab.page.goto("/")
    for position in range(2, diner.get("/study")["total"] + 1):
        tab.expect_text(f"Dish {position} of", within="main:not([inert]) fieldset:enabled")
        tab.expect_heading(diner.get("/study")["dish"]["title"])
        tab.page.keyboard.press("ArrowLeft")
    tab.expect_heading("Thank you")
    assert not re.search(r"\d", tab.page.locator("main").text_content())
    tab.click_button("Show my dishes")
    tab.expect_heading("Picked for you")
    assert study()["participants"] == 1

    tab.click_link("My data")
    tab.click_button("Withdraw")
    tab.click_button("Yes, withdraw")
    expect(tab.get_button("Withdraw")).to_have_count(0)
    expect(tab.dialog).to_have_count(0)
    assert (diner.get("/study")["state"], study()["participants"]) == ("declined", 0)


def test_whoever_has_seen_their_dishes_is_invited_only_after_a_new_quiz(tab, request):
    diner = with_quiz_taken(tab, "dishes")
    tab.expect_heading("Picked for you")
    request.getfixturevalue("study")
    tab.page.reload()
    tab.click_button("Retake the quiz")
    tab.tiles.first.click()
    tab.click_button("Show my dishes now")
    tab.click_button("No, thanks")
    tab.expect_heading("Picked for you")
    assert diner.get("/study")["state"] == "declined"


def test_moving_to_another_device_export_and_erasure(tab, second_tab):
    diner = tab.open("data", allergens=["sesame"])
    tab.run_audit()
    tab.click_button("Get a link")
    expect(tab.dialog.get_by_role("img", name="QR code")).to_be_visible()
    tab.run_audit()
    second_tab.page.goto(tab.get_field("Link").input_value())
    expect(second_tab.tags).to_have_text(["Sesame allergy"])
    assert second_tab.diner.id == diner.id
    tab.click_button("Done")

    with tab.page.expect_download() as download:
        tab.click_button("Download my data")
    assert json.loads(download.value.path().read_text()) == diner.get("/export")
    tab.click_button("Erase me")
    tab.run_audit()
    tab.click_button("Cancel")
    assert diner.get("/profile")["allergens"] == ["sesame"]
    tab.click_button("Erase me")
    tab.click_button("Yes, erase me")
    tab.expect_heading("Your data is erased")
    expect(tab.page.get_by_role("link")).to_have_count(0)
    assert tab.diner is None
    diner.call("GET", "/profile").expect_problem(401)
