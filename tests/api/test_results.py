"""Tests for the filtering, pagination, diversity, freshness and explanations of recommendations."""

import gzip
from datetime import UTC, date, datetime

import pytest

from palate.bootstrap import create_context
from palate_batch.catalog.jobs import rebuild_catalog
from tests.support.api import Api
from tests.support.catalogs import build_dish, load_sample_dishes, publish_dishes
from tests.support.context import override_context

MONDAY = datetime(2031, 3, 3, 12, tzinfo=UTC).timestamp()
DAY_SECONDS = 24 * 3600
SOUPS = {dish.id for dish in load_sample_dishes() if "Soup" in dish.tags}


@pytest.fixture
def at(api):
    def set_clock(seconds):
        override_context(api.app_context, clock=lambda: seconds)

    set_clock(MONDAY)
    return set_clock


def request_recommendations(diner, **body):
    return diner.call("POST", "/recommendations", {"limit": 500} | body).ok


def get_dish_ids(page):
    return [dish["id"] for dish in page["dishes"]]


def create_diner_liking_soups(api, **profile):
    diner = api.create_diner(**profile)
    diner.complete_quiz(lambda dish: dish["id"] in SOUPS)
    return diner


def send_feedback(diner, dish_id, **fields):
    assert diner.call("POST", "/feedback", {"dish": dish_id, **fields}).ok["counted"]


def test_a_request_narrows_the_candidates_and_never_loosens_the_screen(api):
    publish_dishes(
        api.app_context,
        [
            build_dish("Dal", "lentils", price=4.1, minutes=20, tags=("Quick", "Indian")),
            build_dish("Satay", "peanuts", price=3, minutes=10, tags=("Quick",)),
            build_dish("Stew", "beef", price=9, minutes=120),
            build_dish("Risotto", "rice", tags=("quick",)),
            build_dish("Sorbet", "mango", price=0, course="dessert"),
        ],
    )
    diner = api.create_diner(allergens=["peanut"])
    for body, query, expected in (
        ({"among": ["Satay", "Stew", "Sorbet"]}, "among=Satay,Stew&among=Sorbet", "Sorbet Stew"),
        ({"exclude": ["Dal", "gone"]}, "exclude=Dal", "Risotto Stew"),
        ({"tags": ["QUICK"]}, "tags=quick", "Dal Risotto"),
        ({"tags": ["quick", "indian"]}, "tags=quick,indian", "Dal"),
        ({"max_price": 4.1}, "max_price=4.1", "Dal"),
        ({"max_price": 0, "course": "any"}, "max_price=0&course=any", "Sorbet"),
        ({"max_minutes": 20}, "max_minutes=20", "Dal"),
        ({"among": []}, "among=", ""),
    ):
        assert sorted(get_dish_ids(request_recommendations(diner, **body))) == expected.split()
        assert sorted(diner.get_recommended_ids(query)) == expected.split()
    assert request_recommendations(diner, among=["Dal", "Pho"])["notes"] == [
        "Not in the catalog: 'Pho'."
    ]
    unknown, empty = request_recommendations(diner, max_minutes=5, tags=["quick"])["notes"]
    assert "cooking time is unknown" in unknown
    assert "“tagged quick” leaves 2, “cooking time up to 5” leaves 0" in empty


@pytest.mark.parametrize(
    "query",
    [
        "max_price=-1",
        "max_price=nan",
        "day=soon",
        "cursor=x",
        "day=0",
        "tag=soup",
        "offset=-1",
        "limit=0",
    ],
)
def test_a_bad_request_names_its_field(sample_api, query):
    detail = sample_api.create_diner().call("GET", f"/recommendations?{query}").expect_problem(422)
    assert query.partition("=")[0] in detail


def test_dishes_are_offered_on_their_days_and_quizzed_on_any(api, at):
    march = [date(2031, 3, day) for day in (3, 4, 10)]
    publish_dishes(
        api.app_context,
        [
            build_dish("always"),
            build_dish("dated", days=march),
            build_dish("fridays", weekdays=("friday",)),
            build_dish("soon", available_from=date(2031, 3, 7)),
            build_dish("ending", available_until=date(2031, 3, 4)),
            build_dish("later-mondays", weekdays=("monday",), available_from=date(2031, 3, 4)),
        ],
    )
    diner = api.create_diner()
    assert len(diner.get("/quiz")["dishes"]) == 6
    assert sorted(diner.get_recommended_ids()) == ["always", "dated", "ending"]
    assert sorted(diner.get_recommended_ids("day=2031-03-07")) == ["always", "fridays", "soon"]
    assert sorted(get_dish_ids(request_recommendations(diner, at="2031-03-10"))) == [
        "always",
        "dated",
        "later-mondays",
        "soon",
    ]
    at(MONDAY + DAY_SECONDS + 1800)
    assert "ending" in diner.get_recommended_ids()
    diner.update_profile(time_zone="Pacific/Auckland")
    assert diner.get_recommended_ids() == ["always"]


def test_a_catalog_whose_dates_have_all_passed_is_still_served(api, at):
    publish_dishes(api.app_context, [build_dish("Dal", days=[date(2019, 5, 2)])])
    diner = api.create_diner()
    assert get_dish_ids(request_recommendations(diner)) == ["Dal"]
    assert "dates are ignored" in request_recommendations(diner)["notes"][0]
    assert (
        "“served on 2031-03-03” leaves 0"
        in request_recommendations(diner, day="2031-03-03")["notes"][-1]
    )


@pytest.mark.parametrize("goals", [{}, {"protein": "increase"}])
def test_pages_join_up_to_the_whole_list(sample_api, goals):
    diner = create_diner_liking_soups(sample_api, goals=goals)
    whole, paged, page = diner.get_recommended_ids(), [], diner.get("/recommendations?limit=37")
    while page["next"]:
        paged += get_dish_ids(page)
        page = diner.get(f"/recommendations?limit=37&cursor={page['next']}")
    assert paged + get_dish_ids(page) == whole
    assert diner.get_recommended_ids("limit=15&offset=95") == whole[95:110]
    assert len(set(whole)) == len(whole) > 150


def test_a_cursor_outlasts_feedback_and_midnight_but_a_dismissed_dish_goes(api, at):
    publish_dishes(api.app_context, load_sample_dishes())
    diner = create_diner_liking_soups(api)
    whole, first = diner.get_recommended_ids(), diner.get("/recommendations")
    send_feedback(diner, whole[0], event="dismissed")
    send_feedback(diner, whole[12], event="dismissed")
    send_feedback(diner, whole[-1], rating=5)
    at(MONDAY + DAY_SECONDS)
    assert diner.get_recommended_ids(f"cursor={first['next']}") == whole[10:12] + whole[13:20]
    assert {whole[0], whole[12]}.isdisjoint(diner.get_recommended_ids())


def test_later_days_bring_other_good_dishes_and_each_day_stays_the_same(api, at, monkeypatch):
    # The daily order is seeded from the diner's id.
    monkeypatch.setattr("palate.services.accounts.generate_id", lambda: "0" * 24)
    publish_dishes(api.app_context, load_sample_dishes())
    diner, days = create_diner_liking_soups(api), []
    for day in range(7):
        at(MONDAY + day * DAY_SECONDS)
        days.append(diner.get_recommended_ids("limit=10"))
        at(MONDAY + day * DAY_SECONDS + 3600)
        assert diner.get_recommended_ids("limit=10") == days[-1]
    assert len({tuple(day) for day in days}) == 7
    assert len({dish_id for day in days for dish_id in day}) >= 14
    assert sum(dish_id in SOUPS for day in days for dish_id in day) >= 56


def test_the_best_ten_are_not_versions_of_one_dish(api):
    curries = [
        build_dish(f"Chicken Tikka Masala {number}", "chicken", "cream", "tomato", "garam masala")
        for number in range(15)
    ]
    publish_dishes(api.app_context, [*load_sample_dishes(), *curries])
    diner = api.create_diner()
    for curry in curries[:3]:
        send_feedback(diner, curry.id, rating=5)
    assert (
        1
        <= sum("Tikka Masala " in dish_id for dish_id in diner.get_recommended_ids("limit=10"))
        <= 2
    )
    for screen in diner.complete_quiz(lambda dish: "Chicken" in dish["title"]):
        assert sum("Tikka Masala " in dish["id"] for dish in screen["dishes"]) <= 1


def test_a_rating_moves_the_next_answer_and_is_given_as_the_reason(sample_api):
    diner, soup = (
        sample_api.create_diner(),
        next(d for d in load_sample_dishes() if "Lentil Soup" in d.title),
    )
    before = diner.get_recommended_ids()
    near = get_dish_ids(diner.get(f"/similar?dish={soup.id}&limit=3"))
    send_feedback(diner, soup.id, rating=5)
    best = diner.get("/recommendations")["dishes"]
    assert (best[0]["id"], best[0]["reasons"]) == (soup.id, ["You rated this 5"])
    assert best[1]["reasons"] == [f"Close to {soup.title}, which you rated 5"]
    send_feedback(diner, soup.id, rating=1)
    after = diner.get_recommended_ids()
    assert min(map(after.index, near)) > len(before) * 0.8
    assert not any("which you" in d["reasons"][0] for d in request_recommendations(diner)["dishes"])


def test_more_like_this_passes_the_screen(sample_api):
    diner, soup = sample_api.create_diner(diets=["vegetarian"]), "black-bean-soup"
    similar = get_dish_ids(diner.get(f"/similar?dish={soup}&limit=5"))
    assert soup not in similar
    beany = {d.id for d in load_sample_dishes() if "beans" in " ".join(d.ingredients)}
    assert set(similar) <= SOUPS | beany
    assert set(get_dish_ids(diner.get(f"/similar?dish={soup}&limit=500"))) <= set(
        diner.get_recommended_ids()
    )
    assert "'nothing'" in diner.call("GET", "/similar?dish=nothing").expect_problem(404)
    assert "dish" in diner.call("GET", "/similar").expect_problem(422)


def test_a_comma_in_a_dishs_id_is_part_of_it(api):
    publish_dishes(
        api.app_context, [build_dish("Rice", "rice"), build_dish("Rice, satay", "rice", "peanuts")]
    )
    diner = api.create_diner(allergens=["peanut"])
    assert not diner.get("/explanation?dish=Rice%2C%20satay")["fits"]
    assert get_dish_ids(diner.get("/similar?dish=Rice%2C%20satay")) == ["Rice"]


def test_the_summary_names_what_the_answers_show(api):
    kinds = {"Thai": "lemongrass", "Italian": "parmesan", "French": "leek", "Greek": "feta"}
    sides = ("rice", "potato", "carrot", "spinach", "pea", "onion", "tomato", "kale")
    publish_dishes(
        api.app_context,
        [
            build_dish(f"{cuisine} {side}", food, side, "salt", tags=(cuisine, "Dinner"))
            for cuisine, food in kinds.items()
            for side in sides
        ],
    )
    diner, nothing = api.create_diner(), {"liked": [], "disliked": []}
    assert diner.get("/taste") == {"ingredients": nothing, "cuisines": nothing, "judged": 0}
    for side in sides[:4]:
        send_feedback(diner, f"Thai {side}", rating=5)
        send_feedback(diner, f"Italian {side}", event="dismissed")
    taste = diner.get("/taste")
    assert taste["judged"] == 8
    for group, liked, disliked in (
        ("cuisines", *list(kinds)[:2]),
        ("ingredients", "lemongrass", "parmesan"),
    ):
        assert taste[group] == {
            "liked": [{"name": liked, "liked": 4, "of": 4}],
            "disliked": [{"name": disliked, "liked": 0, "of": 4}],
        }
    diner.update_profile(avoid=["lemongrass"])
    assert not diner.get("/taste")["ingredients"]["liked"]


def test_the_summary_uses_the_words_that_the_dishes_use(api):
    pastas = [
        build_dish(f"{name} {n}", name, "vegan butter")
        for name in ("linguine", "bucatini")
        for n in "ab"
    ]
    publish_dishes(
        api.app_context, [*pastas, *(build_dish(f"Dal {n}", "lentils") for n in range(12))]
    )
    diner = api.create_diner()
    for pasta in pastas:
        send_feedback(diner, pasta.id, rating=5)
    (liked,) = diner.get("/taste")["ingredients"]["liked"]
    assert (sorted(liked["name"].split(" or ")), liked["of"]) == (["bucatini", "linguine"], 4)


@pytest.mark.parametrize("engine", ["palate", "yum-me"])
def test_taste_outlasts_the_dishes_that_taught_it(local, engine):
    api, weeks = Api(create_context(local.documents, local.files, engine, 0)), load_sample_dishes()
    publish_dishes(local, weeks[::3])
    diner = create_diner_liking_soups(api)
    for week in (1, 2):
        publish_dishes(local, weeks[week::3])
        assert len(SOUPS.intersection(diner.get_recommended_ids("limit=5"))) >= 4
    assert rebuild_catalog(local.files, "zorp: lentil")
    assert len(SOUPS.intersection(diner.get_recommended_ids("limit=5"))) >= 4


def test_what_was_liked_long_ago_still_counts(sample_api):
    diner, others = (
        sample_api.create_diner(),
        [d.id for d in load_sample_dishes() if d.id not in SOUPS],
    )
    for soup in sorted(SOUPS)[:15]:
        send_feedback(diner, soup, rating=5)
    for number in range(300):
        send_feedback(diner, others[number % 40], rating=3, id=str(number))
    assert len(SOUPS.intersection(diner.get_recommended_ids("limit=10"))) >= 8


def test_a_stated_last_day_holds_even_when_nothing_is_left(api, at):
    publish_dishes(api.app_context, [build_dish("Dal", available_until=date(2031, 3, 2))])
    assert api.create_diner().get_recommended_ids() == []


def test_a_very_large_answer_is_compressed_or_on_lambda_refused(api, monkeypatch):
    publish_dishes(
        api.app_context, [build_dish(f"Dal {n}", description="ö " * 5000) for n in range(200)]
    )
    diner = api.create_diner()
    path, token = f"/v1/diners/{diner.id}/dishes?limit=200", f"Bearer {diner.token}"
    plain = api.send("GET", path, {"Authorization": token}, b"").content
    monkeypatch.setattr("palate_functions.http.responses.ON_LAMBDA", True)
    assert "gzip" in api.send("GET", path, {"Authorization": token}, b"").expect_problem(413)
    packed = api.send("GET", path, {"Authorization": token, "Accept-Encoding": "gzip"}, b"")
    assert (packed.headers["Content-Encoding"], gzip.decompress(packed.content)) == ("gzip", plain)
