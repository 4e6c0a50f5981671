"""A driver for one browser tab, used as a diner, a dietitian or an operator."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.page.audit import audit_page
from tests.support.api import DinerClient
from tests.support.clock import BROWSER_CLOCK_SCRIPT

# `expect` polls with backoff, which would double the run time of these tests.
WAIT_FOR_TEXT_SCRIPT = """async ([text, within]) => {
  for (let frames = 0; frames < 120; frames++) {
    if (document.querySelector(within)?.textContent.includes(text)) return true;
    await new Promise(requestAnimationFrame);
  }
}"""
# Advance the clock 1 s per read, so that the quiz's double-tap guard never delays a tap.
FAST_CLOCK_SCRIPT = "() => { let now = performance.now(); performance.now = () => (now += 1000) }"
SIGN_IN_ONCE_SCRIPT = """if (!window.name) {{
  window.name = "signed in";
  Object.assign(localStorage, {{"palate.diner": "{id}", "palate.token": "{token}"}});
}}"""


class PageDriver:
    def __init__(self, page, api, allowed):
        self.page, self.api, self.allowed = page, api, allowed
        self.tiles = page.locator(".tile")
        self.dishes = page.locator(".dish")
        self.tags = page.locator(".summary .tag")
        self.dialog = page.get_by_role("dialog")

    def open_second_tab(self):
        """Open a second tab on the same device."""
        return type(self)(self.page.context.new_page(), self.api, self.allowed)

    def allow_failures(self, *failures):
        """Allow the HTTP statuses and network errors that this test causes and Chromium logs."""
        self.allowed.update(map(str, failures))

    def set_offline(self, offline):
        self.allow_failures("ERR_INTERNET_DISCONNECTED")
        self.page.context.set_offline(offline)

    def drop_request(self, pattern):
        self.allow_failures("ERR_FAILED")
        self.page.route(pattern, lambda route: route.abort(), times=1)

    def drop_response(self, pattern):
        self.allow_failures("ERR_FAILED")
        self.page.route(pattern, lambda route: (route.fetch(), route.abort()), times=1)

    def open(self, screen, **profile):
        """Load `screen` as the first view, as a new diner already signed in on this device."""
        return self.open_as_diner(self.api.create_diner(**profile), screen)

    def open_as_diner(self, diner, screen):
        self.page.add_init_script(SIGN_IN_ONCE_SCRIPT.format(id=diner.id, token=diner.token))
        self.page.goto(f"/#{screen}")
        self.expect_heading("")
        return diner

    @property
    def diner(self):
        """Return a client for the diner signed in on this device, or None."""
        stored = self.page.evaluate("({...localStorage})")
        token = stored.get("palate.token")
        return token and DinerClient(self.api, stored["palate.diner"], token)

    def get_button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def click_button(self, name):
        self.get_button(name).click()

    def click_link(self, name):
        self.page.get_by_role("link", name=name).click()

    def get_switch(self, name):
        return self.page.get_by_role("switch", name=name)

    def get_field(self, label):
        return self.page.get_by_label(label, exact=True)

    def search(self, words):
        self.page.get_by_role("searchbox").fill(words)
        self.page.keyboard.press("Enter")

    def set_goal(self, nutrient, goal):
        self.page.get_by_role("radiogroup", name=nutrient).get_by_label(goal).check()

    def expect_text(self, text, within="main"):
        if not self.page.evaluate(WAIT_FOR_TEXT_SCRIPT, [text, within]):
            expect(self.page.locator(within)).to_contain_text(text)

    def expect_heading(self, heading):
        self.expect_text(heading, within="main:not([inert]) h1")

    def expect_step(self, step):
        self.expect_text(f"Step {step} of", within="main:not([inert]) fieldset:enabled")

    def get_titles(self):
        return self.page.locator(".tile > span, .dish h2").evaluate_all(
            "all => all.map(each => each.firstChild.textContent)"
        )

    def dispatch_visibility_change(self):
        """Simulate returning from another app. Headless tabs never hide, so only send the event."""
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def complete_quiz(self, likes):
        """Tap through all 15 screens, and return the titles that were shown and picked."""
        shown, picked = [], []
        self.page.evaluate(FAST_CLOCK_SCRIPT)
        for step in range(1, 16):
            self.expect_step(step)
            titles = self.get_titles()
            is_grid = len(titles) > 2
            liked = [title for title in titles if likes(title)][: None if is_grid else 1]
            for title in liked:
                self.tiles.nth(titles.index(title)).tap()
            if is_grid or not liked:
                self.get_button("Continue" if is_grid else "Neither").tap()
            shown += titles
            picked += liked
        self.expect_heading("Picked for you")
        return shown, picked

    def onboard_low_calorie_vegetarian(self, likes):
        """Go from the first view to the results, as a vegetarian with a low-calorie goal."""
        self.page.goto("/")
        self.click_button("Set my diet, allergies and goals")
        self.get_field("Vegetarian").check()
        self.set_goal("Calories", "Less")
        self.click_button("Continue")
        return self.complete_quiz(likes)

    def get_calories(self):
        figures = self.dishes.locator("dt:text-is('Calories') + dd").all_text_contents()
        return [float(text.removesuffix(" kcal").replace(",", "")) for text in figures]

    def get_menu_titles(self, within="main"):
        """Return the titles on a menu, collapsed or not."""
        return self.page.locator(f"{within} .line button").all_text_contents()

    def run_audit(self):
        audit_page(self.page)

    def check_pictures(self):
        self.page.locator("main img").evaluate_all(
            "all => Promise.all(all.map(img => Object.assign(img, {loading: 'eager'}).decode()))"
        )


@contextmanager
def open_device(browser, site, api, kind=PageDriver, **options):
    """Open a phone-sized tab. A script error, cross-origin request or console message fails the
    test. That includes API error responses, unless the test has allowed their status.
    """
    phone = {"viewport": {"width": 390, "height": 700}, "has_touch": True}
    with browser.new_context(base_url=site, reduced_motion="reduce", **phone | options) as context:
        faults, allowed = [], set()

        def on_console(message):
            failure = re.match(r"Failed to load resource: .*?(\d{3}|ERR_\w+)", message.text)
            if not (failure and failure[1] in allowed):
                faults.append(f"{message.text} at {message.location['url']}")

        context.add_init_script(BROWSER_CLOCK_SCRIPT)
        context.set_default_timeout(15_000)
        context.on("console", on_console)
        context.on("weberror", lambda thrown: faults.append(thrown.error.stack))
        context.on("request", lambda sent: site in sent.url or faults.append(sent.url))
        yield kind(context.new_page(), api, allowed)
        assert faults == []


def get_picked_titles(diner):
    """Return the picked titles stored on the server, as one list per answered quiz step."""
    screens = diner.get("/export")["quiz"]["answered"]
    return [[dish["title"] for dish in screen if dish["picked"]] for screen in screens]
