"""Tests of 32 concurrent HTTP clients on shared diners, retrying after a 503 and at random."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier

import httpx
import pytest

from palate.repositories.dining_groups import MAX_MEMBERS
from palate.repositories.operator_keys import create_key
from palate.services.accounts import MAX_CREDENTIALS_PER_KIND
from palate_cli.options import InstallationOptions
from tests.faults.stacks import create_stack, on_the_emulator
from tests.support.api import Api, DinerClient, HttpApi
from tests.support.catalogs import load_sample_dishes, publish_dishes
from tests.support.server import run_server

CLIENT_COUNT = 32
DISHES = load_sample_dishes()[:60]


class RetryingHttpApi(HttpApi):
    def __init__(self, client, app_context, rounds):
        self.client, self.app_context, self.rounds = client, app_context, rounds
        self.key = create_key(app_context.documents, "", 0).text
        self.statuses = []

    def send(self, *request):
        for _ in range(200):
            reply = super().send(*request)
            self.statuses.append(reply.status)
            if reply.status != 503:
                assert reply.status < 500, reply.content
                return reply
            assert reply.headers["Retry-After"]
            time.sleep(random.uniform(0, 0.2))
        raise AssertionError(reply.content)


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(("sqlite", 1), id="sqlite"),
        pytest.param(("sqlite", 6), id="sqlite-long", marks=pytest.mark.stack),
        pytest.param(("emulator", 4), id="emulator", marks=pytest.mark.stack),
    ],
)
def api(request, tmp_path_factory):
    store, rounds = request.param
    with ExitStack() as held:
        if store == "emulator":
            held.enter_context(on_the_emulator())
            where = InstallationOptions(stack=create_stack())
        else:
            where = InstallationOptions(data=tmp_path_factory.mktemp("races"))
        app_context = where.open()
        publish_dishes(app_context, DISHES)
        flags = ("--stack", where.stack) if where.stack else ("--data", where.data)
        address = held.enter_context(
            run_server("serve", *flags, "--workers", 3 if rounds == 1 else 6)
        )
        # Open a new connection for each request, to distribute requests across all workers.
        client = httpx.Client(base_url=address, timeout=120, headers={"Connection": "close"})
        api = RetryingHttpApi(held.enter_context(client), app_context, rounds)
        yield api
        print(f"\n{store}: {sorted(Counter(api.statuses).items())}")


def run_clients_concurrently(client):
    start = Barrier(CLIENT_COUNT)

    def run_after_barrier(number):
        start.wait()
        return client(number)

    with ThreadPoolExecutor(CLIENT_COUNT) as pool:
        return list(pool.map(run_after_barrier, range(CLIENT_COUNT)))


def test_feedback_is_there_once(api):
    diner, events_per_client = api.create_diner(), 3 * api.rounds

    def run_client(number):
        rng = random.Random(number)
        for n in range(events_per_client):
            event = {"dish": rng.choice(DISHES).id, "rating": 4, "id": f"{number}-{n}"}
            assert diner.call("POST", "/feedback", event).ok["counted"]
            if rng.random() < 0.3:
                assert diner.call("POST", "/feedback", event).ok

    run_clients_concurrently(run_client)
    stored = Counter(event["id"] for event in diner.get("/export")["feedback"])
    assert stored == Counter(
        f"{number}-{n}" for number in range(CLIENT_COUNT) for n in range(events_per_client)
    )


def test_no_change_to_a_profile_undoes_another(api):
    changes = [
        {"allergens": ["peanut"]},
        {"diets": ["vegan"]},
        {"avoid": ["kale"]},
        {"goals": {"calories": "reduce"}},
        {"time_zone": "Asia/Tokyo"},
        {"required_tags": ["soup"]},
        {"diet_policy": "declared_only"},
    ]
    imposed = {"allergens": ["egg"]}
    diners = [api.create_diner() for _ in range(4 * api.rounds)]

    def run_client(number):
        group, part = divmod(number, 8)
        for diner in diners[group::4]:
            if part == len(changes):
                assert api.call("PUT", f"/v1/diners/{diner.id}/restrictions", imposed, api.key).ok
            else:
                diner.update_profile(**changes[part])

    run_clients_concurrently(run_client)
    for diner in diners:
        profile = diner.get("/profile")
        assert all(change.items() <= profile.items() for change in changes)
        assert [restriction["allergens"] for restriction in profile["imposed"]] == [["egg"]]


def test_each_step_of_a_quiz_has_one_answer_and_it_is_the_acknowledged_one(api):
    diner = api.create_diner()

    def run_client(number):
        acknowledged = []
        for _ in range(2 * api.rounds):
            if not (screen := diner.get("/quiz"))["done"]:
                liked = screen["dishes"][number % len(screen["dishes"])]["id"]
                if (reply := diner.submit_answer(screen, [liked])).status != 409:
                    assert reply.ok
                    acknowledged.append((screen["step"], liked))
        return acknowledged

    acknowledged = {
        answer for answers in run_clients_concurrently(run_client) for answer in answers
    }
    screens = enumerate(diner.get("/export")["quiz"]["answered"], 1)
    stored = {(step, dish["id"]) for step, shown in screens for dish in shown if dish["picked"]}
    assert stored and stored == acknowledged


def test_every_link_works_and_only_once(api):
    diners = [api.create_diner() for _ in range(-(-CLIENT_COUNT // MAX_CREDENTIALS_PER_KIND))]
    responses = run_clients_concurrently(
        lambda number: diners[number % len(diners)].call("POST", "/links", {}).ok
    )
    codes = [link["url"].partition("=")[2] for link in responses]

    def run_client(number):
        rivalled = codes[number - number % 2 :][:2]
        return [(code, api.call("POST", "/v1/sessions", {}, code)) for code in rivalled]

    won = [
        (code, reply)
        for tries in run_clients_concurrently(run_client)
        for code, reply in tries
        if reply.status != 401
    ]
    assert sorted(code for code, _ in won) == sorted(codes)
    assert all(DinerClient(api, **reply.ok).get("/profile") for _, reply in won)


def test_a_user_id_gets_one_diner(api):
    users = [f"user-{n}" for n in range(2 * api.rounds)]

    def run_client(_):
        return [api.call("POST", "/v1/admin/diners", {"user_id": u}, api.key).ok for u in users]

    found = [
        {answer["id"] for answer in answers}
        for answers in zip(*run_clients_concurrently(run_client), strict=True)
    ]
    assert all(len(ids) == 1 for ids in found)
    named = [diner for diner, _ in api.app_context.diners.iter_all() if diner.account.user_id]
    assert {diner.id for diner in named} == set().union(*found)


def test_a_table_seats_exactly_those_who_were_told_so(api):
    host, guests = api.create_diner(), run_clients_concurrently(lambda _: api.create_diner())
    table = api.call("POST", "/v1/tables", {}, host.token).ok

    def run_client(number):
        token, is_seated = guests[number].token, False
        for _ in range(api.rounds):
            reply = api.call("POST", "/v1/tables/join", {"code": table["code"]}, token)
            assert reply.status == 413 or reply.ok
            is_seated = reply.status != 413
            if is_seated and number % 3 == 0:
                assert api.call("POST", f"/v1/tables/{table['id']}/leave", {}, token).status < 300
                is_seated = False
        return is_seated

    acknowledged_ids = {
        guest.id
        for guest, is_seated in zip(guests, run_clients_concurrently(run_client), strict=True)
        if is_seated
    }
    app_context = api.app_context
    stored = app_context.tables.find_by_diner(app_context.diners.require(host.id), time.time())
    assert sorted(stored.members) == sorted({host.id, *acknowledged_ids})
    assert 1 < len(stored.members) <= MAX_MEMBERS
    assert {
        g.id for g in guests if app_context.diners.require(g.id).outing.seat
    } == acknowledged_ids


def test_a_seat_that_comes_free_during_a_join_is_not_refused_once_taken(local):
    tables, now = local.tables, time.time()
    host, *guests, late = (local.diners.require(Api(local).create_diner().id) for _ in range(13))
    code = tables.create(host, now).code
    for guest in guests:
        tables.join(guest, code, now)
    move = tables._move_diner

    def move_after_host_leaves(*arguments):
        tables._move_diner = move
        tables.leave(local.diners.require(host.id), now)
        return move(*arguments)

    tables._move_diner = move_after_host_leaves
    assert tables.join(late, code, now).members == tuple(member.id for member in (*guests, late))


def test_an_erasure_wins_against_all_writes(api):
    host = api.create_diner()
    dietitian = api.call("POST", "/v1/dietitians", {"name": "Dr Dee"}, api.key).ok["id"]
    code = api.call("POST", "/v1/tables", {}, host.token).ok["code"]
    diners = [api.create_diner() for _ in range(2 * api.rounds)]
    start = Barrier(CLIENT_COUNT)

    def run_client(number):
        for diner in diners:
            own = f"/v1/diners/{diner.id}"
            requests = [
                ("DELETE", own, None, diner.token),
                ("POST", f"{own}/feedback", {"dish": DISHES[number].id, "rating": 5}, diner.token),
                ("PATCH", f"{own}/profile", {"avoid": [f"food {number}"]}, diner.token),
                ("GET", f"{own}/quiz", None, diner.token),
                ("PUT", f"{own}/location-sharing", {"enabled": True}, diner.token),
                ("POST", "/v1/tables/join", {"code": code}, diner.token),
                ("POST", "/v1/tables", {}, diner.token),
                ("POST", f"{own}/grants", {"client_name": "A", "dietitian": dietitian}, api.key),
            ]
            start.wait(120)
            status = api.call(*requests[number % len(requests)]).status
            assert status < 300 or status in (401, 404)

    run_clients_concurrently(run_client)
    stored = repr(list(api.app_context.documents.scan()))
    assert [diner.id for diner in diners if diner.id in stored] == []
