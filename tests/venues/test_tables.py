"""Tests for dining groups."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from palate.bootstrap import create_local_context
from palate.recommender.group_ranking import _select_with_fairness
from tests.support.catalogs import load_sample_dishes, publish_dishes
from tests.venues.scenario import (
    HERE,
    MENU,
    NOON,
    build_beacon,
    build_location_north,
    find_nearby_venues,
    get_ids,
)


def call_group_route(diner, method, path="", body=None):
    return diner.api.call(method, f"/v1/tables{path}", body, diner.token)


def create_dining_group(host, *guests):
    table = call_group_route(host, "POST").ok
    for guest in guests:
        assert (
            call_group_route(guest, "POST", "/join", {"code": table["code"]}).ok["id"]
            == table["id"]
        )
    return table


def test_shared_dishes_pass_every_screen_and_say_nothing_of_the_others(operator_on_each_backend):
    api = operator_on_each_backend.api
    operator_on_each_backend.open()
    vegan = api.create_diner(diets=["vegan"], avoid=["quokka"], goals={"protein": "increase"})
    allergic, easy = api.create_diner(allergens=["peanut"]), api.create_diner()
    table = create_dining_group(vegan, allergic, easy)
    reply = call_group_route(easy, "GET", f"/{table['id']}/recommendations?venue=mensa").ok
    assert (get_ids(reply["shared"]), len(reply["yours"]), reply["held_back"]) == (["dal"], 4, 0)
    sighted = easy.call("POST", "/sightings", {"beacons": [build_beacon(1, rssi=-50)]}).ok
    assert (sighted["table"], get_ids(sighted["venues"][0]["dishes"])) == (table["id"], ["dal"])
    for answer in (reply, sighted, call_group_route(easy, "GET").ok, easy.get("/export")):
        for secret in ("vegan", "allergy", "quokka", "increase", vegan.id, allergic.id):
            assert secret not in json.dumps(answer)

    call_group_route(vegan, "POST", f"/{table['id']}/leave").ok  # noqa: B018
    assert sorted(get_ids(find_nearby_venues(easy, venue="mensa")[0]["dishes"])) == ["dal", "stew"]
    allergic.update_profile(avoid=["lentils"])
    assert get_ids(find_nearby_venues(easy, venue="mensa")[0]["dishes"]) == ["stew"]
    call_group_route(vegan, "GET", f"/{table['id']}/recommendations").expect_problem(404)


def test_venues_that_feed_everyone_come_first(operator):
    (
        operator.open("grill", 1, MENU[2:3]),
        operator.open("mensa", 2, location=build_location_north(60)),
    )
    eater, vegan = operator.api.create_diner(), operator.api.create_diner(diets=["vegan"])
    assert get_ids(find_nearby_venues(eater, location=HERE)) == ["grill", "mensa"]
    create_dining_group(eater, vegan)
    mensa, grill = find_nearby_venues(eater, location=HERE)
    assert (mensa["id"], grill["dishes"], get_ids(grill["yours"])) == ("mensa", [], ["stew"])


def test_a_minority_gets_its_turn(api):
    publish_dishes(api.app_context, load_sample_dishes())
    soups, pastas = (
        {d.id for d in load_sample_dishes() if tag in d.tags} for tag in ("Soup", "Pasta")
    )
    diners = [api.create_diner() for _ in range(4)]
    for diner, liked in zip(diners, (soups, soups, soups, pastas), strict=True):
        diner.complete_quiz(lambda dish, liked=liked: dish["id"] in liked)
    shared = get_ids(
        call_group_route(
            diners[0], "GET", f"/{create_dining_group(*diners)['id']}/recommendations"
        ).ok["shared"]
    )
    assert len(pastas.intersection(shared)) >= 3 <= len(soups.intersection(shared))


def test_one_dish_for_all_beats_turns():
    worths = np.array([[1, 0, 0.8], [1, 0, 0.8], [0, 1, 0.8]])
    assert _select_with_fairness(worths, np.zeros((3, 3)), 5) == [2, 0, 1]


def test_a_code_is_short_lived_forgiving_and_renewable(operator):
    api = operator.api
    operator.set_clock(NOON + 10**8)
    host, guest = api.create_diner(), api.create_diner()
    table = create_dining_group(host)
    assert table["url"].endswith(f"/#join={table['code']}")
    assert "hint" in table["warning"]
    operator.set_clock(NOON + 10**8 + 16 * 60)
    for code in (table["code"], "", "zzzz-zzzz", "ß" * 8):
        assert "wrong or has expired" in call_group_route(
            guest, "POST", "/join", {"code": code}
        ).expect_problem(404)
    assert call_group_route(host, "GET").ok["tables"][0]["qr"] is None
    code = (
        call_group_route(host, "POST", f"/{table['id']}/code").ok["code"].lower().replace("0", "o")
    )
    for _ in range(2):
        assert (
            call_group_route(guest, "POST", "/join", {"code": f" {code[:4]}-{code[4:]}"}).ok[
                "members"
            ]
            == 2
        )
    operator.set_clock(NOON + 10**8 + 5 * 3600)
    assert call_group_route(guest, "GET").ok["tables"] == []


def test_erasure_and_another_table_both_free_the_seat(operator_on_each_backend):
    api = operator_on_each_backend.api
    host, erased, restless = (api.create_diner() for _ in range(3))
    table = create_dining_group(host, erased, restless)
    assert erased.get("/export")["location"]["table"] == table["id"]
    erased.call("DELETE").ok  # noqa: B018
    create_dining_group(restless)
    assert call_group_route(host, "GET").ok["tables"][0]["members"] == 1
    assert erased.id not in str(list(api.app_context.documents.scan()))
    host.call("DELETE").ok  # noqa: B018
    assert api.app_context.documents.get(f"table#{table['id']}", "table") is None


def test_racing_guests_all_get_a_seat_until_it_is_full(api, tmp_path):
    host, guests = api.create_diner(), [api.create_diner() for _ in range(11)]
    table = create_dining_group(host)

    def join_group(guest):
        own = create_local_context(tmp_path / "data")
        own.tables.join(own.diners.require(guest.id), table["code"], own.clock())

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(join_group, guests))
    assert call_group_route(host, "GET").ok["tables"][0]["members"] == 12
    assert "full" in call_group_route(
        api.create_diner(), "POST", "/join", {"code": table["code"]}
    ).expect_problem(413)


def test_an_operators_backend_acts_at_a_table_for_its_user(operator):
    diner, headers = operator.api.create_diner(), {"Authorization": f"Bearer {operator.key}"}
    assert "Palate-Diner" in operator.api.send("POST", "/v1/tables", headers, b"").expect_problem(
        422
    )
    table = operator.api.send("POST", "/v1/tables", headers | {"Palate-Diner": diner.id}, b"").ok
    assert get_ids(call_group_route(diner, "GET").ok["tables"]) == [table["id"]]
