"""Tests for the results view, on a fixed menu."""

import pytest
from playwright.sync_api import expect

from palate.bootstrap import create_local_context
from tests.support.catalogs import build_dish, publish_dishes
from tests.support.server import run_server

MARKUP = '<img src=x onerror="alert(1)"><b>&amp;</b>'
MENU = [
    build_dish(
        "Satay noodles",
        "100 g rice noodles",
        "2 tbsp peanut butter",
        "salt",
        course="meal",
        calories=612,
        protein_g=8.25,
        sodium_mg=480,
        url="https://recipes.example/satay",
    ),
    build_dish("Lentil stew", "200 g lentils", "1 onion", course="meal"),
    build_dish(
        "Baked apple", "1 apple", course="dessert", calories=90, per="100g", quality="estimated"
    ),
    build_dish(
        f"Tea {MARKUP}",
        f"milk {MARKUP}",
        id="tea/&?#",
        course="drink",
        description=MARKUP,
        cuisine=MARKUP,
        notes=(MARKUP,),
    ),
]


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    data = tmp_path_factory.mktemp("menu")
    publish_dishes(create_local_context(data), MENU)
    with run_server("serve", "--data", data) as address:
        yield address


def test_nutrition_evidence_and_other_courses(tab):
    tab.open("dishes")
    satay = tab.dishes.filter(has_text="Satay")
    expect(satay.locator("dd")).to_have_text(["612 kcal", "8.3 g", "unknown"])
    expect(tab.dishes.filter(has_text="Lentil")).to_contain_text("protein and fat unknown")

    satay.dblclick()
    tab.expect_text("Sodium480 mg", within="dialog")
    tab.expect_text("2 tbsp peanut butter", within=".finding.contains")
    tab.expect_text("Sesame", within=".finding.not_found")
    tab.expect_text("It cannot check kitchen handling", within="dialog")
    expect(tab.dialog.get_by_role("link")).to_have_attribute("href", MENU[0].url)
    tab.click_button("Close")
    expect(tab.dialog).to_have_count(0)

    assert sorted(tab.get_titles()) == ["Lentil stew", "Satay noodles"]
    tab.get_field("Desserts").check()
    expect(tab.dishes.locator("h2")).to_have_text(["Baked apple"])
    tab.expect_text("Per 100 g, estimated")
    tab.get_field("Snacks").check()
    tab.expect_text("No dish of that course fits")
    tab.get_field("All").check()
    expect(tab.dishes).to_have_count(len(MENU))


def test_notes_and_reasons_are_shown(tab):
    tab.open("dishes", limits={"sodium_mg": {"max": 500}}, avoid=["zorblat"])
    assert tab.get_titles() == ["Satay noodles"]
    tab.expect_text("sodium at most 500 mg", within=".reasons")
    tab.expect_text("adds salt without an amount", within=".dish")
    tab.expect_text("matched literally", within=".notes")


def test_when_nothing_fits_the_diner_is_told_why(tab):
    tab.open("quiz", limits={"calories": {"max": 100}})
    tab.expect_text("Nothing here fits")
    tab.expect_text("“calories at most 100 kcal” hides 4")
    expect(tab.dishes).to_have_count(0)
    tab.click_link("Review my restrictions")
    expect(tab.get_field("Calories, at most (kcal)")).to_have_value("100")


def test_a_new_allergy_reaches_a_list_that_is_already_open(tab):
    tab.open("dishes").update_profile(allergens=["peanut"])
    tab.dishes.filter(has_text="Satay").click()
    expect(tab.dialog.get_by_text("This dish no longer fits")).to_be_in_viewport()
    tab.dispatch_visibility_change()
    expect(tab.dishes.locator("h2")).to_have_text(["Lentil stew"])


def test_text_stays_text(tab):
    def assert_markup_escaped(within):
        tab.expect_text(MARKUP, within)
        expect(tab.page.locator("b, [onerror]")).to_have_count(0)

    diner = tab.open("quiz")
    assert_markup_escaped(".tiles")
    tab.click_button("Show my dishes now")
    tab.get_field("Drinks").check()
    expect(tab.dishes).to_have_count(1)
    assert_markup_escaped(".dish")
    tab.dishes.click()
    assert_markup_escaped(".evidence")
    tab.dialog.get_by_role("button", name="Like", exact=True).click()
    expect(tab.dishes.locator("[aria-pressed=true]")).to_have_count(1)
    tab.click_button("Close")
    tab.click_link("My taste")
    assert_markup_escaped(".lines")
    tab.page.go_back()
    tab.click_button("Not for me")
    assert_markup_escaped(".regret")
    tab.search(f"zorblat {MARKUP}")
    assert_markup_escaped(".notice h2")
    diner.update_profile(avoid=[MARKUP])
    tab.page.reload()
    assert_markup_escaped(".summary")
    tab.click_link("Change my answers")
    assert_markup_escaped(".phrases .notes")


def test_a_gateway_error_can_be_retried(tab):
    tab.allow_failures(502)
    tab.page.route(
        "**/recommendations*", lambda route: route.fulfill(status=502, body="<h1>Bad</h1>"), times=1
    )
    tab.open("dishes")
    tab.expect_text("The server answered 502")
    tab.click_button("Try again")
    expect(tab.dishes).to_have_count(2)

    tab.set_offline(True)
    tab.get_field("Desserts").check()
    tab.expect_text("Check your connection")
    expect(tab.dishes).to_have_count(0)
    tab.set_offline(False)
    tab.click_button("Try again")
    tab.expect_text("Baked apple")


def test_a_like_whose_reply_was_lost_counts_once(tab):
    diner = tab.open("dishes")
    heart = tab.get_button("Like").first
    tab.drop_response("**/feedback")
    heart.click()
    tab.expect_text("Check your connection")
    expect(heart).to_have_attribute("aria-pressed", "false")
    with tab.page.expect_response("**/feedback") as retry:
        tab.click_button("Try again")
    expect(heart).to_have_attribute("aria-pressed", "true")
    assert retry.value.json() == {"counted": False, "events": 1}
    assert len(diner.get("/favourites")["ids"]) == 1


def test_without_a_photo_model_the_diner_is_told_so(tab):
    tab.open("photo")
    tab.expect_text("Photos aren’t set up here")
    expect(tab.get_field("Choose or take a photo")).to_have_count(0)
    tab.run_audit()
    tab.click_link("Search my dishes")
    tab.expect_heading("Picked for you")
