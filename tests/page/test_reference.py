"""Tests for the API reference page."""

import json
import shlex
from string import Template

import pytest
from playwright.sync_api import expect

EXPAND_ALL_SCRIPT = """all => all.forEach(each => {
  each.open = true;
  each.dispatchEvent(new Event("toggle"));
})"""
OFFLINE_ONCE = """const working = fetch;
window.fetch = () => ((window.fetch = working), Promise.reject(new TypeError()))"""
EXAMPLES = "all => all.map(each => [each.id, each.querySelector('pre').textContent])"


@pytest.fixture
def operations(api):
    paths = api.call("GET", "/v1/openapi.json").ok["paths"]
    return [f"{method.upper()}{path}" for path in paths for method in paths[path]]


def locate_field(within, name):
    return within.locator(f"li:has(> .naming > b:text-is('{name}'))").first


def test_the_filter_finds_a_route_and_its_link_opens_it(tab, operations):
    tab.page.goto("/reference")
    tab.expect_text(f"{len(operations)} routes")
    tab.run_audit()
    tab.get_field("Filter the routes").fill("zibzab")
    tab.expect_text("No route matches")
    tab.get_field("Filter the routes").fill("Patch profile")
    found = tab.page.locator(".operation:visible")
    expect(found).to_have_count(1)
    found.locator("summary").click()
    expect(found).to_contain_text("Takes the diner's token or an operator key.")
    expect(locate_field(found, "allergens")).to_contain_text("tree_nut")
    expect(locate_field(found, "avoid")).to_contain_text("each at most 80 characters")
    expect(locate_field(found, "limits")).to_contain_text("map of NutrientLimit")
    locate_field(found, "limits").locator("summary").click()
    expect(locate_field(found, "max")).to_contain_text("At least 0")
    tab.run_audit()

    tab.click_link("Link to this route")
    again = tab.open_second_tab()
    again.page.goto(tab.page.url)
    expect(again.page.locator(".operation[open] > summary")).to_contain_text("PATCH")
    expect(again.page.locator(".operation[open] pre")).to_be_in_viewport()

    # A link leads to its route although the filter hides it.
    tab.page.goto("/reference#get-diners-id-recommendations")
    query = tab.page.locator("#get-diners-id-recommendations")
    expect(locate_field(query, "course")).to_contain_text("dessert drink condiment any")


def test_every_operation_unfolds_whole(tab, operations):
    tab.page.goto("/reference")
    tab.expect_heading("API reference")
    headings = tab.page.locator(".operation > summary").evaluate_all(
        "all => all.map(each => each.children[0].textContent + each.children[1].textContent)"
    )
    assert sorted(headings) == sorted(operations)
    for _ in range(3):
        tab.page.locator("details:not([open])").evaluate_all(EXPAND_ALL_SCRIPT)
    text = tab.page.locator("main").text_content()
    assert not any(slip in text for slip in ("undefined", "[object", "NaN", "`"))
    examples = dict(tab.page.locator(".operation").evaluate_all(EXAMPLES))
    assert len(examples) == len(operations)

    def run_example(name, **variables):
        words = shlex.split(Template(examples[name]).substitute(variables).replace("\\\n", ""))
        _, _, method, address, *options = words
        pairs = list(zip(options[::2], options[1::2], strict=True))
        headers = dict(value.split(": ") for option, value in pairs if option == "-H")
        return tab.api.send(method, address, headers, dict(pairs)["-d"].encode()).ok

    diner = run_example("post-diners")
    profile = run_example("patch-diners-id-profile", DINER_ID=diner["id"], TOKEN=diner["token"])
    assert profile["allergens"] == ["peanut"]
    assert json.loads(examples["post-diners-id-quiz-undo"].split("'")[1]) == {"step": 1}


def test_a_failure_to_load_can_be_retried(tab):
    tab.page.add_init_script(OFFLINE_ONCE)
    tab.page.goto("/reference")
    tab.expect_heading("did not load")
    tab.run_audit()
    tab.click_button("Try again")
    tab.expect_heading("API reference")
