"""Tests for venues and menus: configuration by an operator and lookup by a diner."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from palate.services.menu_updates import rebuild_menus
from palate_batch.catalog.jobs import rebuild_catalog
from tests.support.catalogs import build_dish, load_sample_dishes, publish_dishes
from tests.venues.scenario import (
    HERE,
    MENU,
    NOON,
    OperatorClient,
    build_beacon,
    find_nearby_venues,
    get_ids,
    get_offered_ids,
)

HOUR_SECONDS = 3600


def test_a_menu_passes_the_screen_and_says_how_much_was_held_back(operator_on_each_backend):
    operator = operator_on_each_backend
    lines = operator.open()["dishes"]
    assert [line["known"] for line in lines] == [True, True, True, False]
    assert get_offered_ids(operator.api.create_diner()) == ["dal", "satay", "special", "stew"]
    (found,) = find_nearby_venues(
        operator.api.create_diner(allergens=["peanut"]), beacons=[build_beacon(1, rssi=-60)]
    )
    assert (sorted(get_ids(found["dishes"])), found["held_back"]) == (["dal", "stew"], 2)
    assert "does not say all that is in 1 of them" in found["notes"][0]
    assert get_offered_ids(operator.api.create_diner(avoid=["legumes"])) == ["stew"]


def test_declarations_and_nutrition_count_as_in_a_catalog(operator):
    complete = {"declarations_complete": True}
    operator.open(
        menu=[
            {"id": "a", "title": "Plate A", "allergens": ["milk"], "sodium": 300, **complete},
            {"id": "b", "title": "Plate B", "may_contain": ["Peanuts"], **complete},
            {"id": "c", "title": "Plate C", "allergens": ["zq7"], **complete},
            {"id": "d", "title": "Plate D", "allergens": ["milk"], "nutrition": {"sodium_mg": 900}},
        ]
    )
    assert get_offered_ids(operator.api.create_diner(allergens=["peanut"])) == ["a"]
    assert "zq7" in operator.call("GET", "/mensa/menu").ok["dishes"][2]["because"][0]
    assert get_offered_ids(operator.api.create_diner(limits={"sodium_mg": {"max": 600}})) == ["a"]


@pytest.mark.parametrize(
    ("mark", "known"),
    [("(Er,3)", False), ("[a]", False), ("²", False), ("(VG)", True), ("(8 oz)", True)],
)
def test_a_code_in_a_title_is_not_passed_over(operator, mark, known):
    lines = operator.open(menu=[{**MENU[0], "title": f"Dal {mark}", "allergens": ["None"]}])
    assert lines["dishes"][0]["known"] is known


def test_a_catalogs_dish_keeps_the_catalogs_verdicts_of_today(operator):
    app_context, diner = operator.app_context, operator.api.create_diner(allergens=["peanut"])
    salad = build_dish("Salad", "lettuce", "[dressing](dressing)", id="salad", price=9)
    publish_dishes(
        app_context,
        [salad, build_dish("Dressing", "olive oil", id="dressing"), build_dish("dal", "ghee")],
    )
    operator.open(menu=[{"id": "salad", "price": 5}, MENU[0]])
    (found,) = find_nearby_venues(diner, venue="mensa")
    assert {(d["id"], d["price"], d["ingredients"][0]) for d in found["dishes"]} == {
        ("salad", 5, "lettuce"),
        ("dal", 4, "lentils"),
    }
    explained = diner.call("POST", "/explanation", {"dish": "dal", "venue": "mensa"}).ok
    assert explained["allergens"]["milk"]["verdict"] == "not_found"

    publish_dishes(app_context, [salad, build_dish("Dressing", "peanut oil", id="dressing")])
    assert get_offered_ids(diner) == ["dal"]
    publish_dishes(app_context, [build_dish("Dressing", "olive oil", id="dressing")])
    assert get_offered_ids(diner) == ["dal"]
    assert operator.call("GET", "/mensa/menu").ok["dishes"][0]["title"] is None


def test_an_own_dish_named_as_the_catalogs_shares_its_ratings_but_not_its_verdicts(operator):
    publish_dishes(operator.app_context, load_sample_dishes())
    bare = [{"id": dish.id, "title": dish.title.upper()} for dish in load_sample_dishes()[:40]]
    operator.open(menu=bare)
    diner, allergic = operator.api.create_diner(), operator.api.create_diner(allergens=["lupin"])
    diner.call("POST", "/feedback", {"dish": bare[33]["id"], "rating": 5}).ok  # noqa: B018
    assert get_offered_ids(diner, limit=1) == [bare[33]["id"]]
    assert get_offered_ids(diner) == sorted(
        diner.get_recommended_ids(f"among={','.join(get_ids(bare))}")
    )
    assert get_offered_ids(allergic) == []
    operator.serve("mensa", MENU[:1])
    operator.serve("mensa", [{"id": "turkish-red-lentil-soup"}])
    assert get_offered_ids(allergic) == ["turkish-red-lentil-soup"]


def test_feedback_outlasts_a_catalog_that_comes_later_and_a_new_title(operator):
    menu = [{"id": "borscht", "title": "Borscht"}, {"id": "mujaddara", "title": "Mujaddara"}]
    operator.open(menu=menu[:1])
    publish_dishes(operator.app_context, load_sample_dishes())
    diner = operator.api.create_diner()

    def dismiss_dish(dish_id):
        feedback = {"dish": dish_id, "venue": "mensa", "event": "dismissed"}
        assert diner.call("POST", "/feedback", feedback).ok["counted"]

    dismiss_dish("borscht")
    operator.serve("mensa", menu)
    assert get_offered_ids(diner) == ["mujaddara"]
    dismiss_dish("mujaddara")
    operator.serve("mensa", [dish | {"title": "Homemade"} for dish in menu])
    assert get_offered_ids(diner) == []


def test_a_menu_whose_dishes_have_all_left_the_catalog_serves_nothing(operator):
    publish_dishes(operator.app_context, [build_dish("Dal", price=5, currency="USD")])
    operator.open(menu=[{"id": "Dal", "currency": "EUR"}])
    diner = operator.api.create_diner()
    assert find_nearby_venues(diner, venue="mensa")[0]["dishes"][0]["currency"] == "USD"
    publish_dishes(operator.app_context, [build_dish("Pho")])
    assert find_nearby_venues(diner, venue="mensa")[0]["status"] == "nothing_served"


def test_a_new_vocabulary_reaches_menus_at_once(operator):
    publish_dishes(
        operator.app_context, [build_dish("Rice", "rice")], own_vocabulary="zorp: lentil"
    )
    operator.open(menu=[{"id": "z", "title": "Bowl", "ingredients": ["zorp"]}])
    diner = operator.api.create_diner(allergens=["peanut"])
    assert get_offered_ids(diner) == ["z"]
    rebuild_catalog(operator.app_context.files, "zorp: peanut")
    assert get_offered_ids(diner) == []
    assert [rebuild_menus(operator.app_context) for _ in range(2)] == [1, 0]
    assert get_offered_ids(diner) == []


def test_hours_days_and_the_reasons_for_an_empty_answer(operator):
    hours = [
        {"weekdays": ["Mon", "tuesday"], "opens": "7:30", "closes": "14:00"},
        {"weekdays": ["monday"], "opens": "20:00", "closes": "02:00"},
    ]
    menu = [
        {**MENU[0], "days": ["2031-03-03"]},
        {**MENU[2], "days": ["2031-03-04"], "hours": [{"opens": "11:00", "closes": "14:00"}]},
    ]
    operator.open(menu=None, hours=hours, time_zone="Europe/Berlin")
    diner = operator.api.create_diner()

    def get_menu_status(hours_later, **more):
        operator.set_clock(NOON + hours_later * HOUR_SECONDS)
        (found,) = find_nearby_venues(diner, venue="mensa", **more)
        return found["status"], *get_ids(found["dishes"])

    assert get_menu_status(0) == ("no_menu",)
    operator.serve("mensa", menu)
    assert get_menu_status(0) == get_menu_status(12.5) == ("open", "dal")
    assert get_menu_status(1) == get_menu_status(13) == ("closed",)
    assert get_menu_status(20) == ("nothing_served",)
    assert get_menu_status(23) == get_menu_status(1, day="2031-03-04") == ("open", "stew")
    assert get_menu_status(48) == get_menu_status(7 * 24) == ("menu_expired",)
    assert get_menu_status(0, day="2031-03-02") == ("closed",)
    assert [
        d["served"] for d in operator.call("GET", "/mensa/menu?day=2031-03-04").ok["dishes"]
    ] == [
        False,
        True,
    ]


def test_sold_out_acts_at_once_outlasts_an_import_and_ends_next_morning(operator):
    operator.open()
    operator.set_clock(NOON)
    diner = operator.api.create_diner()
    operator.call("PUT", "/mensa/sold-out", {"dish": "dal", "sold_out": True}).ok  # noqa: B018
    operator.call("PUT", "/mensa/sold-out", {"dish": "stew", "sold_out": True}).ok  # noqa: B018
    operator.serve("mensa", MENU[:3])
    assert get_offered_ids(diner) == ["satay"]
    assert diner.get_recommended_ids() == ["satay@mensa"]
    assert "dal" in get_offered_ids(diner, day="2031-03-04")
    operator.call("PUT", "/mensa/sold-out", {"dish": "stew", "sold_out": False}).ok  # noqa: B018
    assert get_offered_ids(diner) == ["satay", "stew"]
    operator.set_clock(NOON + 18 * HOUR_SECONDS)
    assert "dal" in get_offered_ids(diner)
    operator.call("PUT", "/mensa/sold-out", {"dish": "pho", "sold_out": True}).expect_problem(404)


def test_a_beacon_belongs_to_one_venue_until_that_lets_it_go(operator_on_each_backend):
    operator, taken = (
        operator_on_each_backend,
        {"name": "Cafe", "location": HERE, "beacons": [build_beacon(1)]},
    )
    operator.open()
    assert "another venue" in operator.call("PUT", "/cafe", taken).expect_problem(409)
    operator.call("GET", "/cafe").expect_problem(404)
    operator.open(minor=2)
    operator.call("PUT", "/cafe", operator.call("PUT", "/cafe", taken).ok).ok  # noqa: B018
    assert get_ids(find_nearby_venues(operator.api.create_diner(), beacons=[build_beacon(1)])) == [
        "cafe"
    ]
    for venue in ("cafe", "mensa"):
        operator.call("DELETE", f"/{venue}").ok  # noqa: B018
    left = {document.pk.partition("#")[0] for document in operator.app_context.documents.scan()}
    assert left == {"keys", "diner", "menus"}


def test_a_venues_key_changes_that_venue_alone(operator):
    operator.open(), operator.open("cafe", 2)
    own, diner = OperatorClient(operator.api, "cafe"), operator.api.create_diner()
    own.serve("cafe", MENU[:1])
    assert own.call("GET", "/cafe/qr").content.count(b"<svg") == 1
    for method, path in (
        ("PUT", "/mensa/menu"),
        ("DELETE", "/mensa"),
        ("GET", ""),
        ("PUT", "/new"),
    ):
        own.call(method, path, {"dishes": []}).expect_problem(403)
    for path in (f"/v1/diners/{diner.id}/export", "/v1/tables"):
        operator.api.call("GET", path, None, own.key).expect_problem(403)
    operator.api.call("PUT", "/v1/venues/cafe/menu", {"dishes": []}, diner.token).expect_problem(
        403
    )
    assert len(get_offered_ids(diner)) == 4


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("", {"location": {"lat": 91, "lon": 0}}, 422, "location.lat"),
        ("", {"hours": [{"opens": "9:00", "closes": "17:00"}]}, 422, "time_zone"),
        ("", {"beacons": [{"uuid": "abc", "major": 1, "minor": 1}]}, 422, "32 hex digits"),
        ("/menu", {"dishes": [MENU[0], MENU[0]]}, 422, "stands twice"),
        ("/menu", {"dishes": [{"id": "pho"}]}, 422, "no dish with the id 'pho'"),
        ("/menu", {"dishes": [{"id": "x", "ingredients": ["nuts"]}]}, 422, "needs a title"),
        ("/menu", {"dishes": [{**MENU[0], "alergens": ["nuts"]}]}, 422, "alergens"),
        ("/menu", {"dishes": [{"id": n, "title": "A"} for n in range(501)]}, 413, "500 dishes"),
    ],
)
def test_bad_input_names_its_cause_and_loses_nothing(operator, path, body, status, cause):
    operator.open()
    before = list(operator.app_context.documents.scan())
    body = body if path else {"name": "Mensa", "location": HERE} | body
    assert cause in operator.call("PUT", f"/mensa{path}", body).expect_problem(status)
    assert list(operator.app_context.documents.scan()) == before


def as_own(dish):
    return {"id": dish.id, "title": dish.title, "ingredients": dish.ingredients, "tags": dish.tags}


def test_the_quiz_on_the_catalog_ranks_a_venues_own_dishes(operator):
    publish_dishes(operator.app_context, load_sample_dishes()[::2])
    operator.open(menu=list(map(as_own, load_sample_dishes()[1::2])))
    diner, soups = (
        operator.api.create_diner(),
        {dish.id for dish in load_sample_dishes() if "Soup" in dish.tags},
    )
    diner.complete_quiz(lambda dish: dish["id"] in soups)
    assert len(soups.intersection(get_offered_ids(diner, limit=5))) >= 4


def test_without_a_catalog_the_quiz_is_on_past_and_coming_dishes(operator):
    diner, soups = (
        operator.api.create_diner(),
        {dish.id for dish in load_sample_dishes() if "Soup" in dish.tags},
    )
    diner.call("GET", "/quiz").expect_problem(503)
    operator.open(menu=list(map(as_own, load_sample_dishes()[:150:3])))
    operator.serve(
        "mensa", [as_own(dish) | {"days": ["2090-01-02"]} for dish in load_sample_dishes()[1:150:3]]
    )
    screens = diner.complete_quiz(lambda dish: dish["id"].removesuffix("@mensa") in soups)
    shown = {
        dish_id.removesuffix("@mensa")
        for screen in screens
        for dish_id in get_ids(screen["dishes"])
    }
    assert all(shown & {dish.id for dish in load_sample_dishes()[start::3]} for start in (0, 1))
    operator.serve("mensa", list(map(as_own, load_sample_dishes()[2:150:3])))
    assert len(soups.intersection(get_offered_ids(diner, limit=5))) >= 4
    assert operator.api.call("GET", "/v1/health").ok["menus"]


def test_feedback_on_an_own_dish_follows_its_id_from_day_to_day(operator):
    operator.open(), operator.open("cafe", 2)
    diner = operator.api.create_diner()
    publish_dishes(operator.app_context, [build_dish("Rice", "rice")])
    feedback = {"dish": "stew", "event": "dismissed"}
    assert "give the venue" in diner.call("POST", "/feedback", feedback).expect_problem(422)
    diner.call("POST", "/feedback", feedback | {"venue": "mensa"}).ok  # noqa: B018
    operator.serve("mensa", MENU[:1])
    assert diner.get("/export")["feedback"][0]["dish"]["title"] == "Beef Stew"
    operator.serve("mensa", MENU[::-1])
    assert ("stew" in get_offered_ids(diner), "stew" in get_offered_ids(diner, "cafe")) == (
        False,
        True,
    )


@given(
    st.sets(st.sampled_from(["milk", "peanut", "gluten", "fish"]), max_size=2),
    st.sets(st.sampled_from(["vegan", "halal"]), max_size=1),
    st.sets(st.sampled_from(["mushroom", "lactose", "smoked"]), max_size=2),
    st.sampled_from([{}, {"sodium_mg": {"max": 700}}]),
)
def test_a_menu_allows_what_the_catalog_allows(mixed_menu, allergens, diets, avoid, limits):
    diner = mixed_menu.create_diner(
        allergens=[*allergens], diets=[*diets], avoid=[*avoid], limits=limits
    )
    allowed = set(diner.get_recommended_ids("limit=500&course=any")) & {
        dish.id for dish in load_sample_dishes()[::3]
    }
    assert get_offered_ids(diner, limit=100) == sorted(allowed)


@pytest.fixture(scope="module")
def mixed_menu(tmp_path_factory):
    """Provide a menu of catalog dishes, half of them defined inline as the venue's own."""
    from palate.bootstrap import create_local_context
    from tests.support.api import Api

    api = Api(create_local_context(tmp_path_factory.mktemp("mixed")))
    publish_dishes(api.app_context, load_sample_dishes())
    own = [
        as_own(dish) | {"nutrition": dish.nutrition.amounts, "description": dish.description}
        for dish in load_sample_dishes()[::6]
    ]
    OperatorClient(api).open(menu=[*own, *({"id": dish.id} for dish in load_sample_dishes()[3::6])])
    return api
