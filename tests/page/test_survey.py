from playwright.sync_api import expect

from tests.support.catalogs import load_sample_dishes

SODIUM = "Sodium, at most (mg)"
EVERYTHING = {
    "diets": ["pescatarian"],
    "diet_policy": "declared_only",
    "allergens": ["peanut"],
    "avoid": ["olives, green"],
    # The sample states no phosphorus, and 1.125 would be refused as ambiguous if it were typed.
    "limits": {"sodium_mg": {"max": 900}, "phosphorus_mg": {"min": 1.125}},
    "daily_limits": {"calories": {"min": 1200, "max": 2400}},
    "required_tags": ["Soup"],
    "goals": {"fibre": "increase"},
}


def submit_survey(tab):
    """Click Continue and return the body of the PATCH request."""
    with tab.page.expect_response(lambda answer: answer.request.method == "PATCH") as saving:
        tab.click_button("Continue")
    assert saving.value.ok
    return saving.value.request.post_data_json


def test_the_count_follows_the_answers_before_they_are_saved(tab):
    diner = tab.open("survey")

    def check_preview_count(**change):
        left = diner.call("POST", "/survey/preview", change).ok["fitting"]
        expect(tab.page.locator(".count:not(.stale) strong")).to_have_text(str(left))
        return left

    assert check_preview_count() == len(load_sample_dishes())
    expect(tab.page.get_by_text("How strictly?")).to_be_hidden()
    tab.get_field("Vegetarian").check()
    vegetarian = check_preview_count(diets=["vegetarian"])
    tab.get_field("Milk").check()
    assert (
        0
        < check_preview_count(diets=["vegetarian"], allergens=["milk"])
        < vegetarian
        < len(load_sample_dishes())
    )
    tab.expect_text(
        f"Vegetarian diethides {len(load_sample_dishes()) - vegetarian}", within=".removals"
    )
    assert diner.get("/profile")["diets"] == []

    tab.page.get_by_label("Allow dishes that depend on the brand").check()
    change = {"diets": ["vegetarian"], "diet_policy": "allow_maybe", "allergens": ["milk"]}
    assert submit_survey(tab) == change
    expect(tab.tags).to_have_text(["Milk allergy", "Vegetarian (check the brand)"])


def test_an_unknown_food_is_said_to_be_matched_literally(tab):
    tab.open("survey")
    tab.get_field("Food to avoid").fill("mushrooms, zorblat; leeks")
    tab.page.keyboard.press("Enter")
    notice = tab.page.locator(".phrases .notes li")
    expect(notice).to_contain_text(["“zorblat” is not a food that Palate knows"])
    expect(notice).to_have_count(1)
    tab.click_button("Remove leeks")
    # Typed, but never added.
    tab.get_field("Food to avoid").fill("coriander")
    assert submit_survey(tab) == {"avoid": ["mushrooms", "zorblat", "coriander"]}


def test_only_what_changed_is_sent_and_the_last_of_a_kind_can_be_removed(tab):
    diner = tab.open("survey", **EVERYTHING)
    tab.set_goal("Protein", "More")
    goals = {"fibre": "increase", "protein": "increase"}
    assert submit_survey(tab) == {"goals": goals}
    assert diner.get("/profile").items() >= (EVERYTHING | {"goals": goals}).items()

    tab.click_link("Change my answers")
    tab.click_button("Remove olives, green")
    for bound in ("least", "most"):
        tab.get_field(f"Calories a day, at {bound} (kcal)").clear()
    for nutrient in ("Fibre", "Protein"):
        tab.set_goal(nutrient, "No goal")
    assert submit_survey(tab) == {"avoid": [], "goals": {}, "daily_limits": {}}


def test_an_old_tab_keeps_what_was_added_elsewhere(tab):
    diner = tab.open("survey", allergens=["egg"], limits={"sodium_mg": {"max": 900}})
    diner.update_profile(
        allergens=["egg", "peanut"],
        avoid=["leeks"],
        limits={"sodium_mg": {"max": 500}, "sugar_g": {"max": 20}},
    )
    tab.get_field("Egg").uncheck()
    tab.get_field("Soy").check()
    tab.get_field(SODIUM).fill("800")
    submit_survey(tab)

    profile = diner.get("/profile")
    assert (profile["allergens"], profile["avoid"]) == (["peanut", "soy"], ["leeks"])
    assert profile["limits"] == {"sodium_mg": {"max": 500}, "sugar_g": {"max": 20}}


def test_presets_only_tighten_and_can_be_edited(tab):
    tab.open("survey", allergens=["egg"], limits={"sodium_mg": {"max": 400}})
    tab.expect_text("This is not medical advice")
    tab.expect_text("DASH eating plan")
    for preset in ("Coeliac", "Low sodium", "Carbohydrate a meal"):
        tab.click_button(f"Add {preset}")
    carbohydrate = tab.get_field("Carbohydrate, at most (g)")
    expect(carbohydrate).to_have_value("60")
    carbohydrate.fill("47,5 g")

    assert submit_survey(tab) == {
        "allergens": ["egg", "gluten"],
        "limits": {"sodium_mg": {"max": 400}, "carbohydrate_g": {"max": 47.5}},
    }


def test_a_mistake_is_named_and_loses_nothing(tab):
    diner = tab.open("survey", limits={"sodium_mg": {"min": 100, "max": 900}})
    tab.get_field("Peanuts").check()
    for typed, cause in {
        "1,500": "1,500 can be read two ways",
        "2 g": "Write a number of mg",
        "-5": "Write a number of mg",
        "50": "The min is above the max",
    }.items():
        tab.get_field(SODIUM).fill(typed)
        tab.page.keyboard.press("Tab")
        tab.click_button("Continue")
        tab.expect_text(cause)
        expect(tab.page.locator("[aria-invalid=true]")).to_be_focused()
    tab.get_field(SODIUM).fill("1 500 mg")
    tab.allow_failures(422)
    tab.get_field("Food to avoid").fill("???")
    tab.click_button("Continue")
    tab.expect_text("no letter or digit", within=".dock")
    assert diner.get("/profile")["allergens"] == []

    tab.get_field("Food to avoid").clear()
    limits = {"sodium_mg": {"min": 100, "max": 1500}}
    assert submit_survey(tab) == {"allergens": ["peanut"], "limits": limits}


def test_answers_outlast_a_lost_connection(tab):
    diner = tab.open("survey")
    tab.set_offline(True)
    tab.get_field("Peanuts").check()
    tab.expect_text("No count for now")
    tab.click_button("Continue")
    tab.expect_text("Check your connection", within=".dock")

    tab.set_offline(False)
    tab.page.locator(".dock").get_by_role("button", name="Try again").click()
    tab.expect_step(1)
    assert diner.get("/profile")["allergens"] == ["peanut"]


def test_going_back_does_not_drop_an_allergy_unasked(tab):
    tab.open("dishes")
    for allergen, choice, stated in (
        ("Egg", "Discard", "No restrictions"),
        ("Peanuts", "Save", "Peanut allergy"),
    ):
        tab.click_link("Change my answers")
        tab.get_field(allergen).check()
        tab.page.go_back()
        tab.expect_text("Save your changes?", within="dialog")
        tab.click_button(choice)
        expect(tab.tags).to_have_text([stated])

    tab.click_link("Change my answers")
    tab.expect_heading("What’s right for you?")
    tab.page.go_back()
    tab.expect_heading("Picked for you")
