"""Tests that the page never silently continues as a new or different diner."""

from playwright.sync_api import expect

from palate.bootstrap import create_local_context
from tests.page.driver import open_device
from tests.support.care import create_dietitian
from tests.support.catalogs import build_dish, publish_dishes
from tests.support.server import run_server


def create_link(diner):
    return diner.call("POST", "/links").ok["url"]


def test_a_link_opens_the_quiz_as_its_diner_despite_a_lost_connection(tab, api):
    tab.open("data")
    diner = api.create_diner(goals={"fat": "reduce"})
    link = create_link(diner)
    requested = []
    tab.page.on("request", lambda request: requested.append(request.url))
    tab.drop_request("**/v1/sessions")
    tab.page.goto(link)
    tab.click_button("Switch diner")
    tab.expect_heading("We can’t reach Palate")
    tab.click_button("Try again")

    tab.expect_step(1)
    expect(tab.tags).to_have_text(["Less fat"])
    assert tab.diner.id == diner.id
    code = link.partition("#link=")[2]
    assert not any(code in url for url in [tab.page.url, *requested])


def test_a_link_asks_first_and_declining_keeps_both_the_diner_and_the_link(tab, api):
    current = tab.open("data", allergens=["peanut"])
    tab.page.evaluate("localStorage['palate.ticks'] = '[1]'")
    visitor = api.create_diner(allergens=["egg"])
    link = create_link(visitor)
    tab.page.goto(link)
    tab.expect_heading("Switch to another diner?")
    tab.page.reload()
    tab.expect_heading("Switch to another diner?")
    expect(tab.tags).to_have_text(["Peanut allergy"])
    expect(tab.get_field("Link")).to_have_value(link)
    assert "link=" not in tab.page.url
    tab.run_audit()
    tab.click_button("Keep the current diner")
    tab.expect_step(1)
    expect(tab.tags).to_have_text(["Peanut allergy"])
    assert tab.diner.token == current.token

    tab.page.goto(link)
    tab.click_button("Switch diner")
    tab.expect_step(1)
    expect(tab.tags).to_have_text(["Egg allergy"])
    assert tab.diner.id == visitor.id
    assert set(tab.page.evaluate("Object.keys(localStorage)")) == {"palate.diner", "palate.token"}


def test_a_link_does_not_ask_about_an_erased_diner(tab, api):
    tab.open("data").call("DELETE").ok  # noqa: B018
    tab.allow_failures(401)
    visitor = api.create_diner()
    tab.page.goto(create_link(visitor))
    tab.expect_step(1)
    assert tab.diner.id == visitor.id


def test_a_diners_own_link_does_not_cost_them_their_permanent_token(tab, api):
    diner = tab.open("data", allergens=["peanut"])
    tab.page.goto(create_link(diner))
    tab.expect_step(1)
    assert tab.diner.token != diner.token
    # A diner keeps at most ten link tokens, so ten more evict the tab's, simulating expiry.
    for _ in range(10):
        api.call("POST", "/v1/sessions", token=create_link(diner).partition("#link=")[2]).ok  # noqa: B018
    tab.allow_failures(401)
    tab.page.reload()
    tab.expect_step(1)
    assert tab.diner.token == diner.token


def test_a_dead_link_signs_nobody_in_and_does_not_fall_back_on_the_last_diner(tab, api):
    link = create_link(api.create_diner(allergens=["peanut"]))
    api.call("POST", "/v1/sessions", token=link.partition("#link=")[2]).ok  # noqa: B018
    tab.allow_failures(401)
    tab.page.goto(link)
    tab.expect_heading("This link no longer works")
    tab.page.reload()
    tab.expect_heading("This link no longer works")
    assert tab.diner is None

    tab = tab.open_second_tab()
    tab.open("data", allergens=["egg"])
    tab.page.goto("/#link=nonsense")
    tab.expect_heading("This link no longer works")
    tab.click_button("Review the answers on this device")
    expect(tab.get_field("Egg")).to_be_checked()


def test_a_refused_token_leads_to_a_notice_and_then_the_survey(tab):
    diner = tab.open("quiz")
    diner.call("DELETE").ok  # noqa: B018
    tab.allow_failures(401)
    tab.click_button("Continue")
    tab.expect_heading("You have been signed out")
    tab.page.goto("/")
    tab.expect_heading("You have been signed out")
    tab.expect_text("enter any allergies again")

    tab.click_button("Start from scratch")
    tab.expect_heading("What’s right for you?")
    assert tab.diner.id != diner.id


def test_a_lost_token_is_noticed(tab):
    tab.open("dishes")
    tab.page.evaluate("localStorage.clear()")
    tab.get_field("Desserts").click()
    tab.expect_heading("The diner on this device has changed")
    assert tab.diner is None


def test_a_tab_stops_when_another_signs_in_as_somebody_else(tab, api):
    tab.open("dishes")
    other_tab = tab.open_second_tab()
    other_tab.page.goto(create_link(api.create_diner()))
    other_tab.click_button("Switch diner")
    tab.expect_heading("The diner on this device has changed")
    expect(tab.dishes).to_have_count(0)


def test_forgetting_the_device_keeps_the_diner(tab):
    diner = tab.open("data", allergens=["egg"])
    tab.click_button("Forget this device")
    tab.click_button("Yes, forget this device")
    tab.click_button("Start again")
    tab.expect_heading("Find the food you’ll love")
    assert tab.diner is None
    assert diner.get("/profile")["allergens"] == ["egg"]


def test_nobody_signs_up_before_there_are_dishes_or_while_it_is_closed(
    browser, tmp_path, monkeypatch
):
    monkeypatch.setenv("PALATE_OPEN_SIGN_UP", "false")
    with (
        run_server("serve", "--data", tmp_path) as address,
        open_device(browser, address, None) as tab,
    ):
        tab.page.goto("/")
        tab.expect_heading("The kitchen isn’t open yet")
        expect(tab.page.get_by_role("button")).to_have_text(["Try again"])
        publish_dishes(create_local_context(tmp_path), [build_dish("Rice", "rice")])
        tab.click_button("Try again")
        tab.allow_failures(403)
        tab.click_button("I eat everything")
        tab.expect_heading("You need an invitation here")
        tab.expect_text("Sign-up is closed")
        tab.run_audit()


def test_a_dietitians_link_asks_before_it_replaces_another_dietitian(tab, api):
    first, second = (
        create_dietitian(api.create_diner(), "Dr Rao"),
        create_dietitian(api.create_diner(), "Dr Lee"),
    )
    for dietitian, choice, expected in (
        (first, "Sign in", first),
        (second, "Not now", first),
        (second, "Sign in", second),
    ):
        tab.page.goto(f"/dietitian#token={dietitian.token}")
        tab.expect_heading(f"Sign in as {dietitian.name}?")
        if dietitian is second:
            tab.expect_text("This signs Dr Rao out")
        tab.click_button(choice)
        tab.expect_heading("Clients")
        assert tab.page.evaluate("localStorage['palate.dietitian']") == expected.token
