"""Tests for dining groups, in the demo's food court."""

import io
import json

from PIL import Image
from playwright.sync_api import expect

from palate_cli.server import SAMPLE_CATALOG_PATH

WARNING = "the list of dishes to share may hint at them"
# All Noodle Bar dishes that are vegan and peanut-free according to their ingredients.
FOR_BOTH = {
    "Crispy Tofu and Green Bean Stir-Fry",
    "Cucumber and Avocado Maki",
    "Ginger and Broccoli Rice Noodles",
    "Mango Sticky Rice",
    "Shiitake and Bok Choy Noodle Soup",
    "Teriyaki Tempeh Bowl",
}


def get_dining_group(diner):
    tables = diner.api.call("GET", "/v1/tables", token=diner.token).ok["tables"]
    return tables[0] if tables else None


def open_table(tab, **profile):
    diner = tab.open("table", **profile)
    tab.expect_text(WARNING)
    tab.click_button("Open a table")
    tab.expect_text("Just you so far")
    return get_dining_group(diner)


def add_group_member(api, table, **profile):
    diner = api.create_diner(**profile)
    api.call("POST", "/v1/tables/join", {"code": table["code"]}, diner.token).ok  # noqa: B018
    return diner


def test_a_vegan_and_a_peanut_allergy_share_dishes_that_are_safe_for_both(tab, second_tab):
    table = open_table(tab, diets=["vegan"])

    second_tab.page.goto(table["url"])
    second_tab.expect_heading("There’s a seat for you")
    assert table["code"] not in second_tab.page.url
    second_tab.click_button("Set my diet, allergies and goals")
    second_tab.get_field("Peanuts").check()
    second_tab.click_button("Continue")
    second_tab.click_button("Skip to the table")
    second_tab.expect_text(WARNING)
    expect(second_tab.tags).to_have_text(["Peanut allergy"])
    assert get_dining_group(second_tab.diner) is None
    second_tab.run_audit()
    second_tab.click_button("Join this table")
    second_tab.expect_heading("Your table")
    tab.dispatch_visibility_change()

    for member_tab, others in ((second_tab, "vegan"), (tab, "peanut allergy")):
        member_tab.expect_text("2 at the table")
        member_tab.click_button("Pass The Noodle Bar")
        member_tab.expect_heading("The Noodle Bar")
        assert set(member_tab.get_menu_titles(".shared")) == FOR_BOTH
        assert others not in member_tab.page.locator("main").text_content().lower()
    tab.run_audit()
    assert set(tab.get_menu_titles(".yours")) == FOR_BOTH | {"Peanut Noodles with Tofu"}
    assert set(second_tab.get_menu_titles(".yours")) == FOR_BOTH | {
        "Beef Pho",
        "Chicken Katsu Curry",
    }


def test_a_typed_code_joins_and_the_table_shares_from_the_catalog(tab, second_tab):
    open_table(tab, diets=["vegan"])
    diner = second_tab.open("table")
    second_tab.expect_text(WARNING)
    second_tab.run_audit()
    second_tab.allow_failures(404)
    second_tab.get_field("Table code").fill("2222 2222")
    second_tab.click_button("Join")
    second_tab.expect_text("That code is wrong or has expired")
    second_tab.get_field("Table code").fill(tab.page.locator(".code").text_content().lower())
    second_tab.page.keyboard.press("Enter")

    second_tab.expect_text("2 at the table")
    second_tab.run_audit()
    vegan = {dish["title"] for dish in tab.diner.get("/dishes?limit=500")["dishes"]}
    assert len(second_tab.get_menu_titles(".shared")) == 10
    assert set(second_tab.get_menu_titles(".shared")) <= vegan

    second_tab.click_button("Leave the table")
    second_tab.expect_heading("Eat together")
    assert get_dining_group(diner) is None
    assert get_dining_group(tab.diner)["members"] == 1


def test_a_shared_list_follows_the_table(tab, api):
    tab.page.clock.install()
    table = open_table(tab)
    tab.click_button("Pass The Noodle Bar")
    tab.expect_heading("The Noodle Bar")
    assert tab.get_menu_titles(".shared") == []

    other = add_group_member(api, table, diets=["vegan"])
    tab.page.clock.fast_forward(10_000)
    tab.expect_text("Table of 2")
    assert set(tab.get_menu_titles(".shared")) == FOR_BOTH | {"Peanut Noodles with Tofu"}

    tab.page.locator(".shared").get_by_text("Peanut Noodles").click()
    expect(tab.dialog).to_be_visible()
    other.update_profile(allergens=["peanut"])
    tab.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(tab.dialog).to_have_count(0)
    assert set(tab.get_menu_titles(".shared")) == FOR_BOTH

    tab.set_offline(True)
    tab.page.clock.fast_forward(10_000)
    tab.expect_text("This may be out of date")
    tab.set_offline(False)
    expect(tab.page.locator(".failure")).to_have_count(0)


def test_the_qr_code_is_dark_on_light_with_a_quiet_zone_even_at_night(tab):
    tab.page.emulate_media(color_scheme="dark")
    rows = open_table(tab)["qr"]
    side = len(rows) + 8
    picture = Image.open(io.BytesIO(tab.page.locator(".qr").screenshot())).convert("L")
    modules = picture.crop((1, 1, picture.width - 1, picture.height - 1)).resize(
        (side, side), Image.Resampling.NEAREST
    )
    drawn = [
        "".join(str(int(modules.getpixel((x, y)) < 128)) for x in range(1, side - 1))
        for y in range(1, side - 1)
    ]
    margin = ["0" * (side - 2)] * 3
    assert drawn == [*margin, *(f"000{row}000" for row in rows), *margin]


def test_each_button_of_the_demo_passes_its_stall(tab):
    tab.open("near")
    stalls = json.loads(SAMPLE_CATALOG_PATH.with_name("food-court.json").read_bytes()).values()
    names = [stall["venue"]["name"] for stall in stalls]
    tab.click_button("Stand at the entrance")
    expect(tab.page.locator(".venue h2")).to_have_text(names)
    for name in names:
        with tab.page.expect_request("**/sightings") as sent:
            tab.click_button(f"Pass {name}")
        assert "beacons" in sent.value.post_data_json
        tab.expect_heading(name)
    tab.page.go_back()
    tab.expect_heading(names[-2])


def test_an_invitation_asks_before_it_leaves_another_table(tab, api):
    own_table = open_table(tab)
    other_table = api.call("POST", "/v1/tables", {}, api.create_diner().token).ok
    tab.diner.call("POST", "/quiz/finish").ok  # noqa: B018
    for choice, expected in (("Not now", own_table), ("Join this table", other_table)):
        tab.page.goto(other_table["url"])
        tab.expect_text("Joining takes you away from the table that you are at.")
        tab.click_button(choice)
        tab.expect_heading("Your table")
        assert get_dining_group(tab.diner)["id"] == expected["id"]
