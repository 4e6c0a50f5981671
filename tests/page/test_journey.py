"""End-to-end tests of the survey, quiz and results, by touch and by keyboard."""

import re
from statistics import median

import pytest
from playwright.sync_api import expect

from tests.page.driver import get_picked_titles
from tests.page.meat_words import with_meat
from tests.support.catalogs import load_sample_dishes


def test_a_vegetarian_who_wants_fewer_calories(tab):
    shown, picked = tab.onboard_low_calorie_vegetarian(
        lambda title: re.search("Salad|Soup|Bean", title)
    )

    expect(tab.dishes).to_have_count(10)
    expect(tab.tags).to_have_text(["Vegetarian", "Fewer calories"])
    expect(tab.dishes.locator(".reasons")).to_have_count(10)
    tab.expect_text("It cannot check kitchen handling")
    tab.check_pictures()
    meatless = {dish.title for dish in load_sample_dishes() if not with_meat(dish.ingredients)}
    assert len(set(shown)) == 46
    assert {*shown, *tab.get_titles()} <= meatless
    assert len(tab.get_calories()) == 10
    assert max(tab.get_calories()) < median(
        dish.nutrition.amounts["calories"] for dish in load_sample_dishes()
    )
    assert [title for screen in get_picked_titles(tab.diner) for title in screen] == picked
    assert tab.page.url.endswith("/#dishes")


def test_the_keyboard_is_enough(tab):
    keyboard = tab.page.keyboard

    def focus_and_press(control, key):
        for _ in range(50):
            keyboard.press("Tab")
            if control.evaluate("element => element.matches(':focus-visible')"):
                return keyboard.press(key)
        pytest.fail(f"Tab never reaches {control}.")

    tab.page.goto("/")
    focus_and_press(tab.get_button("Set my diet, allergies and goals"), "Enter")
    tab.expect_heading("What’s right for you?")
    focus_and_press(tab.get_field("Sesame"), "Space")
    keyboard.press("Enter")  # Must not send the half-filled survey.
    focus_and_press(tab.get_button("Continue"), "Enter")
    expected = []
    tab.expect_step(1)
    expected.append([tab.get_titles()[1]])
    focus_and_press(tab.tiles.nth(1), "Space")
    focus_and_press(tab.get_button("Continue"), "Enter")
    tab.expect_step(2)
    expect(tab.page.locator("h1")).to_be_focused()
    expected.append([tab.get_titles()[2], tab.get_titles()[9]])
    for key, step in (("3", 2), ("0", 2), ("Enter", 3), ("1", 4), ("Backspace", 3)):
        keyboard.press(key)
        tab.expect_step(step)
    for step, key, chosen in ((3, "ArrowRight", slice(1, 2)), (4, "n", slice(0))):
        tab.expect_step(step)
        expected.append(tab.get_titles()[chosen])
        keyboard.press(key)
    tab.expect_step(5)
    focus_and_press(tab.get_button("Show my dishes now"), "Enter")
    tab.expect_heading("Picked for you")
    more = tab.get_button("Ingredients and allergens").first
    focus_and_press(more, "Enter")
    expect(tab.dialog).to_be_visible()
    keyboard.press("Escape")

    expect(more).to_be_focused()
    expect(tab.tags).to_have_text(["Sesame allergy"])
    assert get_picked_titles(tab.diner) == expected


def test_results_tell_a_taste_go_on_and_lead_to_similar_dishes(tab):
    def get_titles(path):
        return [dish["title"] for dish in diner.get(path)["dishes"]]

    diner = tab.api.create_diner(allergens=["peanut"])
    diner.complete_quiz(lambda dish: "Chicken" in dish["title"])
    tab.open_as_diner(diner, "dishes")
    tab.expect_heading("Picked for you")
    taste = diner.get("/taste")["ingredients"]
    named = [side[0]["name"].split(" or ")[0] for side in taste.values() if side]
    taste_text = "".join(tab.page.locator(".taste").all_text_contents())
    assert named
    assert all(name in taste_text for name in named)

    tab.click_button("Show more")
    expect(tab.dishes).to_have_count(20)
    assert len(set(tab.get_titles())) == 20
    title = tab.get_titles()[12]
    tab.dishes.nth(12).click()
    tab.dialog.get_by_role("button", name="More like this").click()
    tab.expect_heading(f"More like {title}")
    (chosen,) = (dish for dish in load_sample_dishes() if dish.title == title)
    assert tab.get_titles() == get_titles(f"/similar?dish={chosen.id}")

    diner.update_profile(diets=["vegan"])
    tab.click_button("Show more")
    expect(tab.tags).to_have_text(["Peanut allergy", "Vegan"])
    assert tab.get_titles() == get_titles(f"/similar?dish={chosen.id}")
