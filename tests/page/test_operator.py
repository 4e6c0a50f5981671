"""Tests for the console, as an operator and as a venue."""

import time
from itertools import count

import pytest
from playwright.sync_api import expect

from palate.bootstrap import create_local_context
from palate.repositories.operator_keys import create_key, revoke_key
from palate.services.diner_lifecycle import erase_diner_data
from palate_batch.catalog.jobs import CatalogImportSettings, import_catalog
from palate_batch.importers import DishEntry
from palate_batch.ratings.load import load_ratings
from palate_batch.ratings.options import RatingsReadOptions
from palate_batch.ratings.table import read_ratings
from palate_batch.training.job import run_training_job
from palate_batch.training.predict import FMConfig
from tests.page.driver import PageDriver, open_device
from tests.support.api import Api
from tests.support.catalogs import build_dish, publish_dishes
from tests.support.context import override_context
from tests.support.damage import convert_to_legacy
from tests.support.server import run_server
from tests.training.synthetic_ratings import MENU, generate_history, write_table
from tests.venues.scenario import MENU as VENUES_MENU
from tests.venues.scenario import OperatorClient, get_offered_ids

MARKUP = "<img src=x onerror=alert(1)>"


class ConsoleDriver(PageDriver):
    def submit_key(self, key):
        self.get_field("Operator key").fill(key)
        self.click_button("Sign in")

    def as_admin(self, screen):
        key = create_key(self.api.app_context.documents, f"Desk {screen}", 0)
        self.page.goto(f"/operator#{screen}")
        self.submit_key(key.text)
        expect(self.page.get_by_role("navigation")).to_be_visible()
        return key

    def open_section(self, name, heading=None):
        self.page.get_by_role("navigation").get_by_role("link", name=name).click()
        self.expect_heading(heading or name)

    def read_secret(self):
        text = self.dialog.locator(".copyable").get_by_role("textbox").input_value()
        self.click_button("Done")
        expect(self.dialog).to_have_count(0)
        return text


def open_console(browser, site, app_context):
    return open_device(
        browser, site, Api(app_context), ConsoleDriver, viewport={"width": 1280, "height": 720}
    )


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    """Serve a catalog with data errors, a venue, a model, and six diners who took the study."""
    directory = tmp_path_factory.mktemp("town")
    app_context = create_local_context(directory)
    api = Api(app_context)
    unknown = [build_dish(f"Pie {n}", "glorpnik" + "x" * n, calories=9000) for n in range(9)]
    entries = [DishEntry(dish, "a row") for dish in (*MENU, *unknown)]
    entries.append(
        DishEntry(build_dish(f"{MARKUP} Soup", "<b>zibzab</b> <zab"), "a row", lambda: b"text")
    )
    import_catalog(app_context.files, entries, CatalogImportSettings(source="town.csv"))
    operator = OperatorClient(api)
    own = {"id": "own", "title": MARKUP, "ingredients": [f"zibzab {MARKUP}"]}
    operator.open(
        name=f"{MARKUP} Mensa", menu=[*VENUES_MENU, own, *({"id": d.id} for d in MENU[:8])]
    )
    table = read_ratings(
        write_table(directory / "ratings.csv", generate_history()), RatingsReadOptions()
    )
    load_ratings(app_context, table)
    run_training_job(app_context, FMConfig(sweeps=40))
    assert api.call("PUT", "/v1/admin/study", {"open": True}, operator.key).ok["open"]
    # Advance the clock on each read, so that no rating has the same timestamp as the quiz.
    override_context(app_context, clock=count(time.time() - 3600).__next__)
    for _ in range(6):
        simulate_diner_activity(api.create_diner())
    override_context(app_context, clock=time.time)
    with run_server("serve", "--data", directory) as site:
        yield site, app_context


def simulate_diner_activity(diner):
    screen = diner.get("/quiz")
    diner.submit_answer(screen, [dish["id"] for dish in screen["dishes"] if "fish" in dish["id"]])
    diner.call("POST", "/quiz/finish")
    progress = diner.call("PUT", "/study", {"consent": True}).ok
    while shown := progress["dish"]:
        verdict = {"dish": shown["id"], "yummy": "fish" in shown["id"]}
        progress = diner.call("POST", "/study/verdicts", verdict).ok
    for name, rating in (("fish-rice", 5), ("beans-rice", 1)):
        diner.call("POST", "/feedback", {"dish": name, "rating": rating})


@pytest.fixture
def console(browser, town):
    with open_console(browser, *town) as console:
        yield console
        expect(console.page.locator("main img[src=x], main b:text('zibzab')")).to_have_count(0)


def test_a_new_installation_says_what_to_do(browser, local, tmp_path):
    with (
        run_server("serve", "--data", tmp_path / "data") as site,
        open_console(browser, site, local) as tab,
    ):
        tab.page.goto("/operator")
        tab.submit_key("palate_key_123")
        tab.expect_text("not a whole operator key")
        tab.allow_failures(401)
        tab.submit_key(f"palate_key_{'0' * 24}_{'0' * 48}")
        tab.expect_text("unknown or revoked")
        tab.run_audit()
        key = create_key(local.documents, "", 0).text
        tab.submit_key(f" {key} ")
        tab.expect_text("No catalog yet")
        tab.run_audit()
        for name, heading, text in (
            ("Venues", None, "No venues yet"),
            ("Usage", None, "No quizzes yet"),
            ("Study", None, "72.5%"),
            ("Dietitians", None, "No dietitians yet"),
            ("Model", "Crowd model", "No model yet"),
        ):
            tab.open_section(name, heading)
            tab.expect_text(text)
        run_training_job(local, FMConfig())
        tab.page.reload()
        tab.expect_text("Too little data")
        tab.run_audit()

        # Recreate a snapshot from an earlier release.
        publish_dishes(local, MENU)
        convert_to_legacy(local.catalog.snapshot_store, without=["checkup.json"])
        tab.open_section("Catalog")
        tab.expect_text("palate catalog rebuild")
        tab.expect_text("Left for each diet")

        assert tab.page.evaluate("localStorage.length") == 0
        tab.click_button("Sign out")
        tab.expect_heading("Sign in")
        assert key not in tab.page.evaluate("JSON.stringify(sessionStorage)")


def test_the_catalogs_health(console):
    console.as_admin("catalog")
    console.expect_text("town.csv")
    for summary in console.page.locator("summary").all():
        summary.click()
    phrases = console.page.locator("details", has_text="Unrecognised ingredients")
    expect(phrases).to_contain_text("--vocabulary")
    phrases.get_by_role("button", name="more").click()
    expect(phrases).to_contain_text(f"as in {MARKUP} Soup")
    console.expect_text("9000 kcal is too much")
    expect(console.page.locator("details", has_text="Rejected photos")).to_contain_text(MARKUP)
    expect(console.page.locator(".bars li", has_text="Vegan")).to_contain_text(" meals")
    console.run_audit()


def test_the_model_usage_and_the_study(console):
    key = console.as_admin("model").text
    errors = console.api.call("GET", "/v1/admin/model", None, key).ok["model"]["training"]
    console.expect_text(f"The model{errors['trials']['choice']['errors']['model']:.4f}")
    console.expect_text("Popularity")
    console.run_audit()

    console.open_section("Usage")
    console.expect_text("Completion100%6 finished")
    console.expect_text("Acceptance50%6 liked of 12")
    console.run_audit()

    console.open_section("Study")
    found = console.api.call("GET", "/v1/admin/study", None, key).ok["personalised"]
    console.expect_text(
        f"Personalised {found['rate']:.1%} {found['low']:.1%} to {found['high']:.1%}"
    )
    drawn = console.page.locator(".track").first
    track, span = drawn.bounding_box(), drawn.locator(".span").bounding_box()
    assert (span["x"] - track["x"]) / track["width"] == pytest.approx(found["low"], abs=0.01)
    assert span["width"] / track["width"] == pytest.approx(found["high"] - found["low"], abs=0.01)
    console.run_audit()
    console.get_switch("Study open").click()
    expect(console.get_switch("Study open")).not_to_be_checked()
    assert not console.api.call("GET", "/v1/admin/study", None, key).ok["open"]


def test_selling_out_also_after_a_lost_connection(console):
    diner = console.api.create_diner()
    console.as_admin("venues")
    console.expect_text(f"{MARKUP} Mensa")
    console.run_audit()
    console.click_link("Mensa")
    console.expect_text("2 dishes are held back")
    expect(console.page.locator(".lines > li", has_text=MARKUP)).to_contain_text("Held back")
    expect(console.page.locator(".because", has_text="zibzab")).to_be_visible()
    console.check_pictures()
    console.get_field("Find a dish").fill("dal")
    expect(console.page.get_by_role("switch")).to_have_count(1)

    console.set_offline(True)
    console.get_switch("Dal").click()
    console.expect_text("did not answer")
    expect(console.get_switch("Dal")).not_to_be_checked()
    console.get_field("Find a dish").fill("")
    console.run_audit()
    console.set_offline(False)
    console.click_button("Try again")
    expect(console.get_switch("Dal")).to_be_checked()
    assert "dal" not in get_offered_ids(diner)

    OperatorClient(console.api).call("PUT", "/mensa/sold-out", {"dish": "dal", "sold_out": False})
    console.dispatch_visibility_change()
    expect(console.get_switch("Dal")).not_to_be_checked()

    console.set_offline(True)
    console.open_section("Usage", "We can’t reach Palate")
    console.run_audit()
    console.set_offline(False)
    console.expect_heading("Usage")
    erase_diner_data(console.api.app_context, console.api.app_context.diners.require(diner.id))


def test_a_venues_key_opens_its_venue_until_it_is_revoked(console):
    own = console.as_admin("keys")
    console.click_button("New key")
    console.get_field("Name").fill(MARKUP)
    console.get_field("It opens").select_option("mensa")
    console.run_audit()
    console.click_button("Make key")
    expect(console.dialog).to_contain_text("Your new key")
    console.page.keyboard.press("Escape")
    console.run_audit()
    key = console.read_secret()
    expect(console.get_button(f"Revoke {MARKUP}")).to_be_visible()
    assert key not in console.page.content()
    console.run_audit()

    till = console.open_second_tab()
    till.page.goto("/operator#keys")
    till.submit_key(key)
    till.expect_heading("Mensa")
    expect(till.page.get_by_role("navigation")).to_be_hidden()
    till.get_switch("Tofu Satay").click()
    expect(till.get_switch("Tofu Satay")).to_be_checked()

    console.click_button(f"Revoke {MARKUP}")
    console.click_button("Yes, revoke")
    till.allow_failures(401)
    expect(console.get_button(f"Revoke {MARKUP}")).to_have_count(0)
    till.get_switch("Tofu Satay").click()
    till.expect_text("your key has been revoked")

    revoke_key(console.api.app_context.documents, own.owner)
    console.open_section("Usage", "Sign in")


def test_a_dietitian_is_added_given_a_patient_and_removed(console):
    def request_clients(link):
        token = link.partition("/dietitian#token=")[2]
        path = f"/v1/dietitians/{token.split('_')[2]}/clients"
        return console.api.call("GET", path, None, token)

    console.as_admin("dietitians")
    console.click_button("Add a dietitian")
    console.get_field("Name").fill(MARKUP)
    console.click_button("Add")
    first = console.read_secret()

    for user_id, is_new in (("fish-eater-1", False), ("Fish-eater-1", True)):
        console.click_button(f"Enrol a patient: {MARKUP}")
        console.get_field("Your user id for the patient").fill(user_id)
        console.get_field("Name for the dietitian’s list").fill(f"Bed {is_new:d}")
        if is_new:
            console.run_audit()
        console.click_button("Enrol")
        expect(console.dialog).to_contain_text("is now a client")
        assert ("has made a new diner" in console.dialog.text_content()) == is_new
        if is_new:
            console.run_audit()
        console.click_button("Done")
    console.run_audit()

    console.click_button(f"New link: {MARKUP}")
    console.click_button("Yes, make a new link")
    second = console.read_secret()
    request_clients(first).expect_problem(401)
    known, _ = request_clients(second).ok["clients"]
    assert known["id"] == console.api.app_context.diners.find_id_by_user_id("fish-eater-1")

    console.click_button(f"Remove: {MARKUP}")
    console.click_button("Yes, remove")
    console.expect_text("No dietitians yet")
    request_clients(second).expect_problem(401)
