"""Tests every route with no credential and with each kind. Add new routes to `ROUTES_BY_CALLER`."""

import re
from fnmatch import fnmatchcase

import pytest

from palate.bootstrap import create_local_context
from palate.models.credentials import Secret
from palate.models.venue import VenueDetails
from palate.repositories.operator_keys import create_key, revoke_key
from palate_functions.registry import FUNCTIONS
from tests.support.api import Api
from tests.support.care import create_dietitian, create_invitation
from tests.venues.scenario import HERE

# Written independently of the product's access rules. ~ is /v1/diners/<diner_id>.
ROUTES_BY_CALLER = {
    "anybody": """GET /, GET /dietitian, GET /operator, GET /reference, GET /static/*,
        GET /v1/health, GET /v1/openapi.json, GET /v1/photos/*, GET /v1/cards/*, POST /v1/diners""",
    "": "POST /v1/webhooks/*",
    "link": "POST /v1/sessions",
    "admin": "* /v1/admin/*, GET /v1/venues, GET /v1/dietitians",
    "admin venue": "* /v1/venues/<venue_id>*",
    "admin venue other-venue": "GET /v1/key",
    "admin invitation": "POST /v1/dietitians",
    "admin dietitian": "* /v1/dietitians/<dietitian_id>*, PUT ~/restrictions",
    "admin diner stranger": "* /v1/tables*",
    "admin diner": """PATCH ~/profile, * ~/quiz*, POST ~/feedback, POST ~/photos, * ~/liked-photos*,
        POST ~/sightings, GET ~/inbox, * ~/location-sharing*, * ~/study*, POST ~/links, * ~/grants,
        GET ~/export, DELETE ~""",
    "admin diner dietitian": """GET ~/profile, * ~/survey*, GET ~/dishes, * ~/explanation,
        * ~/recommendations, GET ~/similar, GET ~/taste, GET ~/map, GET ~/favourites, * ~/plan*,
        POST ~/medical-record*, DELETE ~/grants/*, DELETE ~/restrictions/*""",
}
ROUTES = [
    f"{route.method} {route.path}".replace("/v1/diners/<diner_id>", "~")
    for function in FUNCTIONS.values()
    for route in function.routes
]


def get_allowed_callers(route):
    (holders,) = (
        holders.split()
        for holders, patterns in ROUTES_BY_CALLER.items()
        if any(fnmatchcase(route, pattern.strip()) for pattern in patterns.split(","))
    )
    return holders


def create_venues(api):
    for venue_id in ("mensa", "bistro"):
        api.app_context.venues.put(venue_id, VenueDetails(name=venue_id, location=HERE))


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    api = Api(create_local_context(tmp_path_factory.mktemp("town")))
    documents, diner = api.app_context.documents, api.create_diner(allergens=["egg"])
    dietitian, former = create_dietitian(diner), create_dietitian(diner, "Dr Lee")
    diner.call("DELETE", f"/grants/{diner.get('/grants')['grants'][1]['id']}").ok  # noqa: B018
    diner.call("PUT", "/location-sharing", {"enabled": True}).ok  # noqa: B018
    revoked, erased = create_key(documents, "", 0), api.create_diner()
    revoke_key(documents, revoked.owner)
    erased.call("DELETE")
    create_venues(api)
    real = {
        "diner": diner.token,
        "stranger": api.create_diner().token,
        "dietitian": dietitian.token,
        "former dietitian": former.token,
        "admin": create_key(documents, "", 0).text,
        "venue": create_key(documents, "", 0, "mensa").text,
        "other-venue": create_key(documents, "", 0, "bistro").text,
        "link": diner.call("POST", "/links").ok["url"].partition("#link=")[2],
        "invitation": create_invitation(diner),
        "tracker": diner.call("POST", "/location-sharing/owntracks").ok["password"],
    }
    forged = {
        f"forged {name}": Secret.generate(*Secret.parse(t)[:2]).text for name, t in real.items()
    }
    dead = {"nobody": None, "nonsense": "x", "revoked": revoked.text, "erased": erased.token}
    names = {"diner_id": diner.id, "dietitian_id": dietitian.id, "venue_id": "mensa"}
    return api, real | forged | dead, names


@pytest.mark.parametrize(
    "route", [candidate for candidate in ROUTES if get_allowed_callers(candidate) != ["anybody"]]
)
def test_a_route_admits_only_those_who_may(town, route):
    api, credentials, names = town
    method, rule = route.replace("~", "/v1/diners/<diner_id>").split()
    path = re.sub(r"<(\w+)>", lambda name: names.get(name[1], "x"), rule)
    before = list(api.app_context.documents.scan())

    for holder, token in credentials.items():
        headers = {"Palate-Diner": names["diner_id"]}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        # Authorized callers send malformed JSON, so that their requests change nothing either.
        reply = api.send(
            method, path, headers, b"[" if holder in get_allowed_callers(route) else b"{}"
        )
        assert (reply.status not in (401, 403)) == (holder in get_allowed_callers(route)), holder
        assert token or reply.status == 401
    assert list(api.app_context.documents.scan()) == before
