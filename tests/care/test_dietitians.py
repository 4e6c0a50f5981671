import json
import time

import pytest

from palate.repositories.operator_keys import create_key
from tests.support.api import Api, DinerClient
from tests.support.care import create_dietitian, create_invitation
from tests.support.catalogs import build_dish, publish_dishes
from tests.support.context import override_context
from tests.venues.scenario import OperatorClient, get_offered_ids

LOW_SALT = {"limits": {"sodium_mg": {"max": 600}}}
MENU = [
    build_dish(f"{kind} {n}", "lentils", course="main", calories=500, sodium_mg=sodium)
    for kind, sodium in (("Mild", 300), ("Salty", 1500))
    for n in range(12)
]


def revoke_all(diner):
    for grant in diner.get("/grants")["grants"]:
        diner.call("DELETE", f"/grants/{grant['id']}").ok  # noqa: B018


def test_a_grant_opens_a_client_until_it_is_revoked(each_backend):
    api = Api(each_backend)
    first, second = api.create_diner(allergens=["egg"], time_zone="Asia/Tokyo"), api.create_diner()
    dietitian = create_dietitian(first)
    dietitian.call("POST", "/clients", {"code": create_invitation(second, "Ada")}).ok  # noqa: B018

    assert dietitian.list_client_names() == ["Ada", "Sam"]
    seen = dietitian.client.get("/profile")
    assert (seen["allergens"], seen["time_zone"]) == (["egg"], None)
    assert first.get("/grants")["grants"][0]["dietitian"]["name"] == "Dr Rao"
    revoke_all(first)
    assert "revoked" in dietitian.client.call("GET", "/profile").expect_problem(403)
    assert dietitian.list_client_names() == ["Ada"]
    second.call("DELETE")
    assert dietitian.list_client_names() == []


def test_an_invitation_works_once_for_a_week_unless_withdrawn(api):
    diner = api.create_diner()
    used, late = create_invitation(diner), create_invitation(diner)
    dietitian = create_dietitian(api.create_diner())
    dietitian.call("POST", "/clients", {"code": used}).ok  # noqa: B018
    for code in (used, "nonsense", diner.token):
        assert "invitation" in dietitian.call("POST", "/clients", {"code": code}).expect_problem(
            422
        )
    api.call("POST", "/v1/dietitians", {"name": "Eve"}, used).expect_problem(401)

    other = api.create_diner()
    withdrawn = create_invitation(other)
    revoke_all(other)
    api.call("POST", "/v1/dietitians", {"name": "Eve"}, withdrawn).expect_problem(401)
    override_context(api.app_context, clock=lambda: time.time() + 8 * 24 * 3600)
    api.call("POST", "/v1/dietitians", {"name": "Eve"}, late).expect_problem(401)
    assert len(diner.get("/grants")["grants"]) == 1


def test_a_second_invitation_to_the_same_dietitian_leaves_one_grant(api):
    diner = api.create_diner()
    dietitian = create_dietitian(diner)
    dietitian.call("POST", "/clients", {"code": create_invitation(diner, "Samantha")}).ok  # noqa: B018
    assert dietitian.list_client_names() == ["Samantha"]
    assert len(diner.get("/grants")["grants"]) == 1


def test_an_operator_enrols_a_patient_and_manages_dietitians(api):
    key = create_key(api.app_context.documents, "", 0).text
    account = api.call("POST", "/v1/dietitians", {"name": "Dr Rao"}, key).ok
    at, patient = f"/v1/dietitians/{account['id']}", api.create_diner()
    enrolment = {"client_name": "Bed 12", "dietitian": account["id"]}

    patient.call("POST", "/grants", enrolment).expect_problem(403)
    assert DinerClient(api, patient.id, key).call("POST", "/grants", enrolment).ok["code"] is None
    token = api.call("POST", f"{at}/token", {}, key).ok["token"]
    DinerClient(api, patient.id, account["token"]).call("GET", "/profile").expect_problem(401)
    DinerClient(api, patient.id, token).call("PUT", "/restrictions", LOW_SALT).ok  # noqa: B018
    assert [d["name"] for d in api.call("GET", "/v1/dietitians", None, key).ok["dietitians"]] == [
        "Dr Rao"
    ]

    api.call("DELETE", at, None, key).ok  # noqa: B018
    assert patient.get("/grants")["grants"] == []
    assert patient.get("/profile")["imposed"][0]["name"] == "Dr Rao"
    assert not any(
        document.pk.startswith("dietitian") for document in api.app_context.documents.scan()
    )


@pytest.mark.parametrize("limits", [LOW_SALT, {"daily_limits": {"sodium_mg": {"max": 1400}}}])
def test_a_dietitians_limits_hold_on_every_route_and_say_who_set_them(api, limits):
    publish_dishes(api.app_context, MENU)
    OperatorClient(api).open(menu=[{"id": "Mild 0"}, {"id": "Salty 0"}])
    diner, friend = api.create_diner(), api.create_diner()
    diner.call("POST", "/feedback", {"dish": "Salty 1", "rating": 5})
    diner.call("POST", "/plan", {"days": 4}).ok  # noqa: B018
    diner.get("/quiz")
    table = api.call("POST", "/v1/tables", {}, friend.token).ok
    api.call("POST", "/v1/tables/join", {"code": table["code"]}, diner.token).ok  # noqa: B018
    create_dietitian(diner).limit(**limits)

    lists = ["quiz", "recommendations?limit=50", "dishes", "map", "plan", "similar?dish=Mild 0"]
    for path in lists:
        shown = str(diner.get(f"/{path}"))
        assert "Mild" in shown
        assert "Salty" not in shown, path
    assert get_offered_ids(diner) == ["Mild 0"]
    assert diner.get("/favourites")["dishes"] == []
    seen = api.call(
        "GET", f"/v1/tables/{table['id']}/recommendations?venue=mensa", None, friend.token
    )
    assert [grant["id"] for grant in seen.ok["shared"]] == ["Mild 0"]
    assert b"Rao" not in seen.content
    (objection,) = diner.get("/explanation?dish=Salty 0")["objections"]
    assert objection["label"].endswith("(set by Dr Rao)")


def test_limits_outlast_edits_and_revocation_until_removed_on_purpose(api):
    publish_dishes(api.app_context, MENU)
    diner = api.create_diner()
    dietitian, colleague = create_dietitian(diner), create_dietitian(diner, "Dr Lee")
    dietitian.limit(allergens=["egg"])
    (imposed,) = dietitian.limit(**LOW_SALT, note="Blood pressure")["imposed"]
    at = f"/restrictions/{imposed['id']}"
    assert (imposed["allergens"], imposed["removable"]) == ([], True)

    (seen,) = diner.update_profile(limits={}, allergens=[])["imposed"]
    assert (seen["name"], seen["note"], seen["removable"]) == ("Dr Rao", "Blood pressure", False)
    assert "Ask Dr Rao" in diner.call("DELETE", at).expect_problem(403)
    assert colleague.client.get("/profile")["imposed"][0]["note"] == ""
    colleague.client.call("DELETE", at).expect_problem(403)
    colleague.limit(limits={"sodium_mg": {"max": 5000}})
    grant = diner.get("/grants")["grants"][0]["id"]
    colleague.client.call("DELETE", f"/grants/{grant}").expect_problem(403)
    dietitian.client.call("PUT", "/restrictions", {}).expect_problem(422)
    revoke_all(diner)
    assert len(diner.get_recommended_ids()) == 12

    diner.call("DELETE", at).ok  # noqa: B018
    assert len(diner.get_recommended_ids()) == 24


def test_only_the_operator_removes_what_the_operator_set(api):
    diner = api.create_diner()
    operator = DinerClient(api, diner.id, create_key(api.app_context.documents, "", 0).text)
    (imposed,) = operator.call("PUT", "/restrictions", LOW_SALT).ok["imposed"]
    assert "operator" in diner.call("DELETE", f"/restrictions/{imposed['id']}").expect_problem(403)
    assert operator.call("DELETE", f"/restrictions/{imposed['id']}").status == 204
    assert diner.get("/profile")["imposed"] == []


def test_imposed_sets_cannot_outgrow_a_document(api):
    diner, foods = api.create_diner(), [f"{n} {'豆' * 75}" for n in range(100)]
    body = json.dumps({"avoid": foods, "required_tags": foods}, ensure_ascii=False).encode()
    statuses = [
        create_dietitian(diner).client.call("PUT", "/restrictions", body).status for _ in range(5)
    ]
    assert statuses == [200] * 4 + [413]


def test_a_dietitian_with_an_empty_id_is_unknown(each_backend):
    api, key = Api(each_backend), create_key(each_backend.documents, "", 0).text
    enrolment = {"client_name": "Bed 12", "dietitian": ""}
    reply = DinerClient(api, api.create_diner().id, key).call("POST", "/grants", enrolment)
    assert "no such dietitian" in reply.expect_problem(422)
