import logging
import re
import time
from dataclasses import replace

import pytest

from palate.common.errors import NotFoundError
from palate.repositories.operator_keys import create_key, revoke_key
from palate_functions.http.telemetry import logger
from tests.support.api import Api, DinerClient
from tests.support.catalogs import build_dish, publish_dishes
from tests.support.context import override_context


def create_operator_key(api):
    return create_key(api.app_context.documents, "test", time.time())


def create_link_code(diner):
    return diner.call("POST", "/links").ok["url"].partition("/#link=")[2]


def test_a_given_field_is_replaced_and_an_omitted_one_stays(api):
    diner = api.create_diner(allergens=["peanut", "peanut"], limits={"sodium_mg": {"max": 600}})
    diner.update_profile(goals={"calories": "reduce"})
    profile = diner.update_profile(goals={"protein_g": "increase"}, diets=["halal"])
    assert profile == diner.get("/profile")
    assert profile["allergens"] == ["peanut"]
    assert profile["limits"] == {"sodium_mg": {"max": 600}}
    assert profile["goals"] == {"protein": "increase"}
    assert diner.update_profile(allergens=[])["allergens"] == []


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"allergens": ["peanuts"]}, 422, r'"peanuts" is not accepted.*\'peanut\''),
        ({"diets": ["keto"]}, 422, r'"keto".*\'vegan\''),
        ({"allergies": ["egg"]}, 422, "allergies is not a known field"),
        ({"allergens": None}, 422, "allergens: null"),
        ({"avoid": "mushrooms"}, 422, "Give a list"),
        ({"avoid": ["?!"]}, 422, "no letter"),
        ({"avoid": [f"food {n}" for n in range(101)]}, 422, "at most 100"),
        ({"goals": {"calories": "less"}}, 422, "'reduce'"),
        ({"goals": {"joy": "increase"}}, 422, "joy.*'calories'"),
        ({"limits": {"sodium": {"max": 1}}}, 422, "'sodium_mg'"),
        ({"limits": {"sodium_mg": {}}}, 422, "needs a min"),
        ({"limits": {"sodium_mg": {"min": 2, "max": 1}}}, 422, "above its max"),
        ({"limits": {"sodium_mg": {"max": True}}}, 422, "valid number"),
        ({"allergens": [], "author": "dietitian"}, 422, "author is not a known field"),
        (b'{"allergens": [', 400, "not valid JSON"),
        (b'{"limits": {"fat_g": {"max": NaN}}}', 400, "not valid JSON"),
        (b'{"avoid": ["\xe9"]}', 400, "not valid JSON"),
        (b'{"avoid": ["\\ud800"]}', 400, "not valid JSON"),
        (b"[" * 60_000, 400, "recursion limit"),
        (b"[]", 400, "JSON object"),
        (b" " * 70_000, 413, "64 KB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_profile_names_the_cause_and_changes_nothing(api, body, status, cause):
    diner = api.create_diner(allergens=["milk"])
    before = diner.get("/export")
    assert re.search(cause, diner.call("PATCH", "/profile", body).expect_problem(status))
    assert diner.get("/export") == before


def test_unknown_paths_methods_and_parameters(sample_api):
    diner = sample_api.create_diner()
    sample_api.call("GET", "/v1/nothing").expect_problem(404)
    sample_api.call("GET", "/static/..%2Fweb.py").expect_problem(404)
    sample_api.call("GET", "/v1/photos/..%2Fcatalog%2Fpointer.json").expect_problem(404)
    assert diner.call("PUT", "/profile").headers["Allow"] == "GET, PATCH"
    assert "limit" in diner.call("GET", "/recommendations?limit=0").expect_problem(422)
    assert "dessert" in diner.call("GET", "/recommendations?course=pudding").expect_problem(422)


def test_curls_default_content_type_is_read_as_json(api):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    assert api.send("POST", "/v1/diners", headers, b"{}").status == 201


def test_without_a_catalog_the_answer_says_what_to_do(api):
    assert api.call("GET", "/v1/health").ok["catalog"] is None
    assert "catalog import" in api.create_diner().call("GET", "/quiz").expect_problem(503)


def test_a_backend_acts_for_its_own_users(each_backend):
    api = Api(each_backend)
    key = create_operator_key(api)

    def get_or_create_diner(user_id):
        return api.call("POST", "/v1/admin/diners", {"user_id": user_id}, key.text).ok

    first = get_or_create_diner(1042)
    assert first["created"]
    assert get_or_create_diner("1042") == first | {"created": False}
    assert get_or_create_diner("ada@example.com")["id"] != first["id"]
    diner = DinerClient(api, first["id"], key.text)
    assert diner.update_profile(allergens=["soy"])["allergens"] == ["soy"]
    assert diner.get("/export")["user_id"] == "1042"

    assert diner.call("DELETE").status == 204
    diner.call("GET", "/profile").expect_problem(404)
    assert not any(first["id"] in str(document) for document in each_backend.documents.scan())
    assert get_or_create_diner("1042")["created"]
    revoke_key(each_backend.documents, key.owner)
    assert "revoked" in diner.call("GET", "/profile").expect_problem(401)


def test_a_link_works_once_and_not_for_long(api):
    diner = api.create_diner(allergens=["fish"])
    code, late = create_link_code(diner), create_link_code(diner)
    visitor = DinerClient(api, **api.call("POST", "/v1/sessions", token=code).ok)
    assert (visitor.id, visitor.get("/profile")["allergens"]) == (diner.id, ["fish"])
    assert "already used" in api.call("POST", "/v1/sessions", token=code).expect_problem(401)

    override_context(api.app_context, clock=lambda: time.time() + 16 * 60)
    assert "expired" in api.call("POST", "/v1/sessions", token=late).expect_problem(401)
    override_context(api.app_context, clock=lambda: time.time() + 31 * 24 * 3600)
    visitor.call("GET", "/profile").expect_problem(401)
    assert diner.get("/profile")


def test_many_links_do_not_sign_the_diner_out_or_grow_the_account(api):
    diner = api.create_diner()
    for _ in range(15):
        create_link_code(diner)
        assert api.call("POST", "/v1/sessions", token=create_link_code(diner)).ok
    assert len(diner.get("/export")["credentials"]) <= 21


def test_a_change_that_loses_a_race_is_made_on_top_of_the_winner(each_backend):
    diner = Api(each_backend).create_diner()
    stale = each_backend.diners.load(diner.id)
    diner.update_profile(allergens=["peanut"])

    def set_goals(diner):
        return replace(diner, profile=diner.profile.model_copy(update={"goals": goals}))

    goals = stale.profile.model_validate({"goals": {"fat": "reduce"}}).goals
    each_backend.diners.update(stale, set_goals)
    profile = diner.get("/profile")
    assert (profile["allergens"], profile["goals"]) == (["peanut"], {"fat": "reduce"})

    diner.call("DELETE")
    with pytest.raises(NotFoundError):
        each_backend.diners.update(stale, set_goals)
    assert [document.sk for document in each_backend.documents.scan()] == ["mark"]


def test_the_database_holds_no_secret_and_nothing_of_an_erased_diner(api, tmp_path):
    kept, erased = api.create_diner(), api.create_diner(avoid=["xylophone berries"])
    secrets = [kept.token, create_link_code(kept), create_operator_key(api).text]
    erased.call("DELETE")
    erased.call("GET", "/export").expect_problem(401)
    stored = b"".join(path.read_bytes() for path in (tmp_path / "data").glob("palate.db*"))
    assert kept.id.encode() in stored
    for text in (erased.id, "xylophone", *(secret[-48:] for secret in secrets)):
        assert text.encode() not in stored


def test_a_failure_is_a_problem_document_and_its_message_stays_out_of_the_log(api, monkeypatch):
    publish_dishes(api.app_context, [build_dish("Dal", "lentils")])
    diner, lines = api.create_diner(), []

    def raise_error(*arguments):
        raise ValueError(diner.token + " has a peanut allergy".upper())

    monkeypatch.setattr(api.app_context.engine, "score_dishes", raise_error)
    monkeypatch.setattr(
        logger.registered_handler, "stream", type("Log", (), {"write": lines.append})
    )
    logger.setLevel(logging.INFO)
    diner.call("GET", "/recommendations").expect_problem(500)
    log = "".join(lines)
    assert "ValueError" in log
    assert not any(text in log for text in ("PEANUT", diner.token, diner.id))
