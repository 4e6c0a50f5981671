"""Test venues, and helpers that report sightings near them."""

from datetime import UTC, datetime

from palate.repositories.operator_keys import create_key
from tests.support.context import override_context

UUID = "f7826da6-4fa2-4e98-8024-bc5b71e0893e"
HERE = {"lat": 48.745, "lon": 9.106}
# A Monday.
NOON = datetime(2031, 3, 3, 12, tzinfo=UTC).timestamp()
MENU = [
    {"id": "dal", "title": "Dal", "ingredients": ["lentils", "onion"], "price": 4},
    {"id": "satay", "title": "Tofu Satay", "ingredients": ["tofu", "peanuts"]},
    {"id": "stew", "title": "Beef Stew", "ingredients": ["beef", "carrot"]},
    {"id": "special", "title": "Special"},
]


def build_beacon(minor, **more):
    return {"uuid": UUID, "major": 1, "minor": minor, **more}


def build_location_north(metres):
    return {"lat": HERE["lat"] + metres / 111_195, "lon": HERE["lon"]}


class OperatorClient:
    def __init__(self, api, venue=None):
        self.api, self.app_context = api, api.app_context
        self.key = create_key(api.app_context.documents, "", 0, venue).text

    def call(self, method, path, body=None):
        return self.api.call(method, f"/v1/venues{path}", body, self.key)

    def open(self, venue_id="mensa", minor=1, menu=MENU, **details):
        details = {
            "name": venue_id.title(),
            "location": HERE,
            "beacons": [build_beacon(minor)],
        } | details
        self.call("PUT", f"/{venue_id}", details).ok  # noqa: B018
        return self.serve(venue_id, menu) if menu is not None else None

    def serve(self, venue_id, menu):
        return self.call("PUT", f"/{venue_id}/menu", {"dishes": menu}).ok

    def set_clock(self, seconds):
        override_context(self.app_context, clock=lambda: seconds)


def find_nearby_venues(diner, **sighting):
    return diner.call("POST", "/sightings", sighting).ok["venues"]


def get_ids(items):
    return [item["id"] for item in items]


def get_offered_ids(diner, venue="mensa", **more):
    (found,) = find_nearby_venues(diner, venue=venue, **more)
    return sorted(get_ids(found["dishes"]))
