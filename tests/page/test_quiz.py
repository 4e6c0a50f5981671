from playwright.sync_api import expect

from tests.page.driver import get_picked_titles

# Freeze the clock, so machine speed is irrelevant, and tap each quiz screen as it appears.
RAPID_TAP_SCRIPT = """() => {
  performance.now = () => 0;
  const main = document.querySelector("main");
  new MutationObserver(() => main.querySelector(".tile").click()).observe(main, {childList: true});
}"""


def open_first_pair(tab):
    diner = tab.api.create_diner()
    for _ in range(2):
        diner.submit_answer(diner.get("/quiz")).ok  # noqa: B018
    tab.open_as_diner(diner, "quiz")
    tab.expect_step(3)
    return diner


def test_a_quiz_resumes_stops_early_and_starts_again(tab):
    tab.page.goto("/")
    tab.click_button("I eat everything")
    tab.expect_step(1)
    first = tab.get_titles()
    for index in (0, 1, 0):
        tab.tiles.nth(index).click()
    tab.expect_text("1 picked")
    tab.click_button("Continue")
    tab.expect_step(2)
    second = tab.get_titles()

    tab.page.reload()
    tab.expect_step(2)
    assert tab.get_titles() == second
    tab.tiles.nth(4).click()
    tab.click_button("Show my dishes now")
    expect(tab.dishes).to_have_count(10)
    assert get_picked_titles(tab.diner) == [[first[1]], [second[4]]]

    tab.page.goto("/")
    tab.click_button("Retake the quiz")
    tab.expect_step(1)
    assert tab.get_titles() != first
    tab.expect_text("Your old picks still count")
    tab.run_audit()
    assert get_picked_titles(tab.diner) == [[first[1]], [second[4]]]

    tab = tab.open_second_tab()
    tab.page.goto("/")
    tab.click_button("Retake the quiz")
    tab.expect_step(1)
    new_title = tab.get_titles()[2]
    tab.tiles.nth(2).click()
    tab.click_button("Continue")
    tab.expect_step(2)
    assert get_picked_titles(tab.diner) == [[new_title]]


def test_a_double_tap_counts_once(tab):
    diner = tab.open("quiz")
    tab.page.evaluate(RAPID_TAP_SCRIPT)
    expected = [[tab.get_titles()[0]], []]
    tab.tiles.first.dblclick()
    for step in (2, 3):
        tab.get_button("Continue").dblclick()
        tab.expect_step(step)
    expected.append([tab.get_titles()[1]])
    tab.tiles.last.dblclick()
    tab.expect_step(4)
    assert get_picked_titles(diner) == expected


def test_a_screen_that_is_out_of_date_gives_way_to_the_open_one(tab):
    def get_question_titles():
        return [dish["title"] for dish in diner.get("/quiz")["dishes"]]

    diner = open_first_pair(tab)
    tab.allow_failures(409, 422)
    diner.submit_answer(diner.get("/quiz")).ok  # noqa: B018
    tab.tiles.first.click()
    tab.expect_step(4)
    tab.expect_text("out of date")
    assert tab.get_titles() == get_question_titles()

    for notice in (tab.tiles.first.click, tab.dispatch_visibility_change):
        banned = tab.get_titles()[0]
        diner.update_profile(avoid=[banned])
        replacement = get_question_titles()
        notice()
        expect(tab.tags).to_have_text([f"No {banned}"])
        tab.expect_step(4)
        assert banned not in replacement
        assert tab.get_titles() == replacement
    assert get_picked_titles(diner) == [[], [], []]


def test_an_answer_whose_reply_was_lost_counts_once(tab):
    diner = tab.open("quiz")
    tab.drop_response("**/quiz/answers")
    liked = tab.get_titles()[2]
    tab.tiles.nth(2).click()
    tab.click_button("Continue")
    expect(tab.get_button("Try again")).to_be_focused()
    tab.expect_text("1 picked")
    tab.click_button("Try again")

    tab.expect_step(2)
    assert get_picked_titles(diner) == [[liked]]


def test_nothing_moves_when_the_quiz_is_ready(tab):
    def as_ready(route):
        route.fulfill(json=route.fetch().json() | {"ready": True})

    def get_bounding_boxes():
        return [
            element.bounding_box() for element in tab.page.locator("h1, progress, button").all()
        ]

    tab.page.set_viewport_size({"width": 375, "height": 667})
    open_first_pair(tab)
    before, sentence = get_bounding_boxes(), tab.page.get_by_text("Your dishes are ready")
    expect(sentence).to_be_hidden()
    tab.page.route("**/quiz", as_ready)
    tab.page.reload()

    expect(sentence).to_be_visible()
    assert get_bounding_boxes() == before
    expect(tab.get_button("Neither")).to_be_in_viewport(ratio=1)
    _, bar, finish = before[:3]
    assert finish["y"] < bar["y"] < finish["y"] + finish["height"]


def test_a_watch_gets_pairs_that_fit_its_face(tab):
    tab.page.set_viewport_size({"width": 200, "height": 228})
    diner = tab.open("quiz")
    first = tab.get_titles()
    for step in (1, 2):
        tab.expect_step(step)
        expect(tab.tiles).to_have_count(2)
        for control in (*tab.tiles.all(), tab.get_button("Neither")):
            expect(control).to_be_in_viewport(ratio=1)
        tab.tiles.last.tap()
    tab.expect_step(3)
    tab.click_button("Undo")
    tab.expect_step(2)
    assert get_picked_titles(diner) == [[first[1]]]


def test_a_screen_waits_for_its_pictures(tab):
    held = []
    tab.open("quiz")
    tab.page.clock.install()
    tab.page.clock.pause_at(tab.page.evaluate("Date.now()") / 1000 + 60)
    tab.page.route("**/v1/cards/*", lambda route: held.append(route))
    with tab.page.expect_request("**/v1/cards/*"):
        tab.click_button("Continue")
    tab.page.clock.run_for(500)
    expect(tab.page.locator("#step")).to_have_text("Step 1 of 15")
    tab.page.unroute("**/v1/cards/*")  # Releases the pending requests.
    expect(tab.page.locator("#step")).to_have_text("Step 2 of 15")
    assert held
    assert tab.tiles.locator("img").evaluate_all("all => all.every(img => img.naturalWidth > 0)")
