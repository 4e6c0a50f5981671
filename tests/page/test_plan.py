"""Tests for the diner's meal plan view."""

import re

import pytest
from playwright.sync_api import expect

from tests.page.care_scenario import MARKUP, create_dietitian, serve_meal_catalog

TWO_DAYS = {"days": 2, "meals": ["lunch", "dinner"], "daily": {"calories": {"max": 2000}}}


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    with serve_meal_catalog(tmp_path_factory.mktemp("kitchen")) as address:
        yield address


@pytest.fixture
def planner(tab, api):
    """Return a diner with a plan, and open the plan view."""
    diner = api.create_diner()
    diner.call("POST", "/plan", TWO_DAYS).ok  # noqa: B018
    tab.open_as_diner(diner, "plan")
    tab.expect_text("Swap")
    return diner


def get_stored_titles(diner):
    return [meal["dish"]["title"] for day in diner.get("/plan")["days"] for meal in day["meals"]]


def test_from_the_form_past_an_obstacle_to_a_plan(tab):
    diner = tab.open("plan")
    limit = {"daily_limits": {"sodium_mg": {"max": 900}}}
    create_dietitian(diner).call("PUT", "/restrictions", limit).ok  # noqa: B018
    tab.page.get_by_label("First day").fill("2031-03-03")
    tab.page.get_by_label("Length").select_option("2")
    tab.get_field("Breakfast").uncheck()
    tab.get_field("Protein, at least (g)").fill("lots")
    tab.click_button("Make the plan")
    expect(tab.get_field("Protein, at least (g)")).to_be_focused()

    tab.allow_failures(422)
    tab.get_field("Protein, at least (g)").fill("90")
    tab.click_button("Make the plan")
    tab.expect_text("Protein at least 90 g a day (as asked)", within=".causes")
    expect(tab.page.locator(".obstacle")).to_be_focused()
    tab.run_audit()

    tab.get_field("Protein, at least (g)").fill("25")
    tab.click_button("Make the plan")
    tab.expect_text("Monday 3 March")
    titles = tab.page.locator(".meal-title")
    expect(titles).to_have_text(get_stored_titles(diner))
    expect(titles).to_contain_text([MARKUP] * 4)
    tab.expect_text(f"Sodium at most 900 mg a day Set by Dr {MARKUP}", within=".bounds")
    sodium = [day["totals"]["sodium_mg"] for day in diner.get("/plan")["days"]]
    gauges = tab.page.locator(".gauge", has_text="Sodium")
    expect(gauges).to_have_text([f"Sodium {total:.0f} mg at most 900" for total in sodium])
    tab.run_audit()

    titles.first.click()
    tab.expect_text("1 onion", within="dialog")
    tab.click_button("Close")
    tab.click_button("New plan")
    expect(tab.get_field("Protein, at least (g)")).to_have_value("25")
    expect(tab.get_field("Breakfast")).not_to_be_checked()
    tab.click_button("Keep the current plan")
    expect(titles).to_have_count(4)


def test_an_open_plan_follows_a_swap_and_new_limits(tab, planner):
    before = get_stored_titles(planner)
    tab.drop_request("**/plan/swaps")
    tab.click_button(f"Swap {before[1]}")
    tab.expect_text("Palate did not answer", within=".day:first-child")
    tab.click_button("Try again")

    expect(tab.get_button(f"Swap {before[1]}")).to_have_count(0)
    after = get_stored_titles(planner)
    assert [old == new for old, new in zip(before, after, strict=True)] == [True, False, True, True]
    expect(tab.get_button(f"Swap {after[1]}")).to_be_focused()

    food = get_stored_titles(planner)[0].split()[0]
    create_dietitian(planner).call("PUT", "/restrictions", {"avoid": [food]}).ok  # noqa: B018
    tab.dispatch_visibility_change()
    tab.expect_text("no longer fitted")
    expect(tab.page.locator(".meal", has_text=food)).to_have_count(0)

    planner.update_profile(daily_limits={"protein_g": {"min": 90}})
    tab.dispatch_visibility_change()
    tab.expect_text("Nothing is planned for 2 days", within=".notes")
    expect(tab.page.locator(".day")).to_contain_text(["protein at least 90 g"] * 2)
    expect(tab.page.locator(".notes")).not_to_contain_text("protein")
    tab.run_audit()


def test_the_shopping_list_keeps_its_ticks_and_is_printed_with_the_week(tab, planner):
    onions = tab.page.get_by_role("checkbox", name="Onion 4")
    tab.get_field("Shopping list").check()
    onions.check()
    tab.get_field("Show what each is for").check()
    expect(tab.page.locator(".aisles i").first).to_contain_text(MARKUP, use_inner_text=True)
    tab.run_audit()

    tab.page.reload()
    tab.get_field("Shopping list").check()
    expect(onions).to_be_checked()
    assert "onion" not in str(tab.page.evaluate("({...localStorage})")).lower()
    tab.click_button("Untick all")
    tab.expect_text("0 of ", within=".basket")

    tab.page.emulate_media(media="print")
    expect(tab.page.locator(".week, .aisles").filter(visible=True)).to_have_count(2)
    expect(tab.page.get_by_role("button", name=re.compile("Swap|Print"))).to_have_count(0)
    assert len(re.findall(rb"/Type /Page\b", tab.page.pdf())) == 2
