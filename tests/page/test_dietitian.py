"""Tests for the dietitian's page."""

import pytest
from playwright.sync_api import expect

from tests.page.care_scenario import (
    MARKUP,
    MEALS,
    build_medical_record,
    choose_file,
    create_dietitian,
    create_invitation,
    serve_meal_catalog,
)


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    with serve_meal_catalog(tmp_path_factory.mktemp("kitchen")) as address:
        yield address


def sign_in_dietitian(tab, dietitian, section=None):
    tab.page.goto(f"/dietitian#token={dietitian.token}")
    tab.click_button("Sign in")
    tab.expect_heading("Clients")
    if section:
        tab.page.goto(f"/dietitian#client/{dietitian.id}/{section}")
        tab.expect_heading("Ann")


def open_section(tab, section):
    tab.page.get_by_role("link", name=section, exact=True).click()
    tab.expect_text(section, within="main:not([inert]) [aria-current]")


def test_a_newcomer_takes_two_clients_and_lets_one_go(tab, api):
    first, second = api.create_diner(), api.create_diner()
    seen = []
    tab.page.on("request", lambda request: seen.append(request.url))
    tab.page.goto(create_invitation(first, f"Ann {MARKUP}")["url"])
    tab.expect_heading("A client has invited you")
    seen.append(tab.page.url)
    tab.page.reload()
    tab.get_field("Your name").fill(f"Dr {MARKUP}")
    tab.run_audit()
    tab.click_button("Create my account")
    tab.expect_heading("Keep your sign-in link")
    tab.run_audit()
    assert first.get("/grants")["grants"][0]["dietitian"]["name"] == f"Dr {MARKUP}"

    tab.page.goto(create_invitation(second, "Zoë Brown")["url"])
    tab.expect_text(f"Signed in as Dr {MARKUP}")
    tab.run_audit()
    tab.click_button("Add to my clients")
    tab.expect_heading("Zoë Brown")
    tab.expect_text("has not taken the quiz yet")
    seen += [tab.page.url, tab.page.title()]
    assert not [item for item in seen if "palate_" in item or "Brown" in item]

    tab.click_link("Clients")
    names = tab.page.locator(".roster strong")
    expect(names).to_have_text([f"Ann {MARKUP}", "Zoë Brown"])
    tab.run_audit()
    tab.get_field("Search clients").fill("brown ZOE")
    expect(names).to_have_text(["Zoë Brown"])
    tab.click_link("Zoë Brown")
    tab.click_button("End the relationship")
    tab.click_button("Yes, end it")
    expect(names).to_have_text([f"Ann {MARKUP}"])
    assert second.get("/grants")["grants"] == []


def test_a_clients_taste_nutrition_and_plan(tab, api):
    diner = api.create_diner(allergens=["fish"], goals={"calories": "reduce"})
    for meal, rating in ((MEALS[6], 5), (MEALS[8], 5), (MEALS[0], 1)):
        diner.call("POST", "/feedback", {"dish": meal.id, "rating": rating}).ok  # noqa: B018
    sign_in_dietitian(tab, create_dietitian(diner), "overview")
    expect(tab.tags).to_have_text(["Fish allergy", "Calories: less"])
    tab.expect_text("9 of 12 dishes fit")
    tab.run_audit()

    spots = tab.page.locator(".spot")
    expect(tab.page.locator(".spot[tabindex='0']")).to_have_count(1)
    spots.first.focus()
    tab.page.keyboard.press("ArrowRight")
    expect(spots.nth(1)).to_be_focused()
    tab.expect_text(MARKUP, within=".atlas-caption")
    tab.page.get_by_role("button", name=f"{MARKUP}. Liked.").first.press("Enter")
    tab.expect_text("100 g chicken", within="dialog")
    tab.click_button("Close")

    open_section(tab, "Nutrition")
    offered = diner.get("/favourites")["comparison"][0]["recommended"]
    calories = tab.page.locator(".contrasts li", has_text="Calories")
    expect(calories.locator("dd")).to_have_text(["540 kcal", f"{offered:.0f} kcal"])
    expect(calories).to_contain_text(f"{1 - offered / 540:.0%} less")
    favourites = tab.page.locator(".lines").first.locator("button")
    expect(favourites).to_have_text([MEALS[8].title, MEALS[6].title])
    tab.run_audit()

    open_section(tab, "Plan")
    tab.page.get_by_label("Length").select_option("1")
    tab.click_button("Make the plan")
    tab.expect_text("Swap")
    [day] = diner.get("/plan")["days"]
    titles = [meal["dish"]["title"] for meal in day["meals"]]
    expect(tab.page.locator(".meal-title")).to_have_text(titles)
    tab.run_audit()


def test_saving_limits_drops_nothing_that_is_stored(tab, api):
    diner = api.create_diner()
    dietitian = create_dietitian(diner)
    stored = {
        "diets": ["halal"],
        "diet_policy": "allow_maybe",
        "limits": {"potassium_mg": {"max": 700.125}},
        "required_tags": ["soft"],
    }
    dietitian.call("PUT", "/restrictions", stored).ok  # noqa: B018
    sign_in_dietitian(tab, dietitian, "limits")
    tab.page.get_by_text("Limits for a day").click()
    tab.get_field("Sodium a day, at most (mg)").fill("2300")
    tab.get_field("Egg").check()
    tab.get_field("Food to avoid").fill("grapefruit")
    tab.get_field("Note for your client").fill(MARKUP)
    tab.run_audit()

    tab.click_link("Overview")
    tab.expect_text("Leave without saving?", within="dialog")
    tab.click_button("Cancel")
    dietitian.call("PUT", "/restrictions", stored | {"allergens": ["soy"]}).ok  # noqa: B018
    tab.click_button("Save limits")
    tab.expect_text("Saved.")
    expect(tab.page.locator("blockquote")).to_have_text(MARKUP)
    expected = stored | {
        "allergens": ["soy", "egg"],
        "avoid": ["grapefruit"],
        "daily_limits": {"sodium_mg": {"max": 2300}},
        "note": MARKUP,
    }
    [saved] = diner.get("/profile")["imposed"]
    assert {name: saved[name] for name in expected} == expected

    tab.click_button(f"Remove: Set by Dr {MARKUP}")
    tab.click_button("Yes, remove them")
    tab.expect_text("12 of 12 dishes fit")
    tab.get_field("Milk").check()
    tab.click_link("Record")
    tab.click_button("Yes, discard them")
    choose_file(tab, build_medical_record("Sesame"))
    tab.expect_text("Sesame allergy")
    tab.run_audit()
    tab.click_button("Confirm and import")
    tab.expect_text(f"Imported by Dr {MARKUP}")
    assert [restriction["allergens"] for restriction in diner.get("/profile")["imposed"]] == [
        ["sesame"]
    ]


def test_a_lost_connection_and_a_revoked_grant(tab, api):
    diner = api.create_diner()
    sign_in_dietitian(tab, create_dietitian(diner), "record")
    tab.drop_request("**/favourites")
    open_section(tab, "Nutrition")
    tab.click_button("Try again")
    tab.expect_text("No favourites yet")

    open_section(tab, "Limits")
    tab.get_field("Egg").check()
    diner.call("DELETE", f"/grants/{diner.get('/grants')['grants'][0]['id']}").ok  # noqa: B018
    tab.allow_failures(403)
    tab.click_button("Save limits")
    tab.expect_heading("You have no access to this client")
    tab.run_audit()
    tab.click_link("Back to my clients")
    tab.expect_text("No clients yet")
    tab.run_audit()
    assert diner.get("/profile")["imposed"] == []


def test_a_screen_shows_neither_another_clients_slow_answer_nor_a_client_who_has_left(tab, api):
    diner, held = api.create_diner(), []
    sign_in_dietitian(tab, create_dietitian(diner), "overview")
    tab.click_link("Clients")
    # A pasted invitation adds the second client.
    tab.get_field("Invitation link").fill(create_invitation(api.create_diner(), "Bo")["url"])
    tab.click_button("Add")
    tab.expect_heading("Bo")
    tab.page.route("**/recommendations", lambda route: held.append(route), times=1)
    with tab.page.expect_request("**/recommendations"):
        tab.page.locator(".spot").first.click()
    tab.page.goto(f"/dietitian#client/{diner.id}/overview")
    tab.expect_heading("Ann")
    with tab.page.expect_request_finished(lambda sent: sent.url.endswith("/recommendations")):
        held[0].continue_()
    tab.page.wait_for_timeout(200)
    expect(tab.dialog).to_have_count(0)

    diner.call("DELETE").ok  # noqa: B018
    tab.dispatch_visibility_change()
    tab.expect_heading("You have no access to this client")


def test_the_account_on_two_devices(tab, second_tab, api):
    diner = api.create_diner()
    dietitian = create_dietitian(diner)
    sign_in_dietitian(second_tab, dietitian)
    tab.page.goto("/dietitian")
    tab.get_field("Sign-in link or token").fill("nonsense")
    tab.click_button("Sign in")
    tab.expect_text("That is no dietitian’s link or token")
    tab.run_audit()
    tab.page.evaluate("() => { navigation.onnavigate = to => (window.name += to.destination.url) }")
    tab.get_field("Sign-in link or token").fill(create_invitation(api.create_diner())["url"])
    tab.click_button("Sign in")
    tab.click_button("Not now")
    tab.expect_heading("Know what your clients like")
    assert "palate_" not in tab.page.evaluate("window.name")
    tab.get_field("Sign-in link or token").fill(f" {dietitian.token} ")
    tab.click_button("Sign in")
    tab.click_link("Account")
    tab.expect_heading(f"Dr {MARKUP}")
    tab.run_audit()

    tab.click_button("Replace my link")
    tab.click_button("Yes, replace my link")
    tab.expect_heading("Keep your sign-in link")
    link = tab.get_field("Your sign-in link").input_value()
    second_tab.allow_failures(401)
    second_tab.click_link("Ann")
    second_tab.expect_heading("You have been signed out")
    second_tab.page.goto(f"/dietitian#token={dietitian.token}")
    second_tab.expect_heading("This link no longer works")
    second_tab.run_audit()

    tab.click_link("Account")
    tab.click_button("Sign out")
    tab.run_audit()
    tab.click_button("Yes, sign out")
    tab.expect_heading("Know what your clients like")
    assert tab.page.evaluate("localStorage.length") == 0
    tab.page.goto(link)
    tab.expect_heading(f"Sign in as Dr {MARKUP}?")
    tab.run_audit()
    tab.click_button("Sign in")
    tab.click_link("Account")
    tab.click_button("Delete my account")
    tab.click_button("Yes, delete my account")
    tab.expect_heading("Know what your clients like")
    assert diner.get("/grants")["grants"] == []


def test_a_spent_invitation_and_an_unreachable_server(tab, api):
    invitation = create_invitation(api.create_diner())
    token = api.call("POST", "/v1/dietitians", {"name": "Bo"}, invitation["code"]).ok["token"]
    tab.allow_failures(401)
    tab.page.goto(invitation["url"])
    tab.get_field("Your name").fill("Cy")
    tab.click_button("Create my account")
    tab.expect_text("Ask your client for a new one")

    tab.get_field("Sign-in link or token").fill(token)
    tab.click_button("Sign in")
    tab.expect_text("Signed in as Bo")
    tab.drop_request("**/clients")
    tab.click_button("Not now")
    tab.expect_heading("We can’t reach Palate")
    tab.click_button("Try again")
    tab.expect_heading("Clients")
