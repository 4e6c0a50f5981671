"""Calls every route with valid input, as each type of caller for which it behaves differently.

It runs on moto to record required permissions, and on the emulator through the built functions.
"""

import re

from palate_batch.importers import DishEntry
from tests.photos.images import generate_photo
from tests.support.api import DinerClient
from tests.support.catalogs import build_dish, load_sample_dishes
from tests.venues.scenario import (
    HERE,
    MENU,
    build_beacon,
    build_location_north,
    find_nearby_venues,
    get_ids,
)
from tests.venues.test_senders import (
    build_signed_event,
    create_owntracks_password,
    send_owntracks_message,
)

PIZZA = build_dish("Pizza", "flour", "tomato", course="meal", calories=800)
VEGAN = {"diets": ["vegan"]}
PEANUT_ALLERGY = {
    "resourceType": "AllergyIntolerance",
    "patient": {"reference": "Patient/1"},
    "category": ["food"],
    "code": {"text": "Peanut"},
}


def build_catalog_entries():
    """Return the sample catalog's entries plus one dish with a photo."""
    photo_entry = DishEntry(PIZZA, "row", lambda: generate_photo("pizza", 0))
    return [photo_entry, *(DishEntry(dish, "row") for dish in load_sample_dishes())]


class RouteScenario:
    """Calls every route. `secret` signs incoming events; `deliver_webhooks` drains the queue."""

    def __init__(self, api, key, secret, deliver_webhooks):
        self.api, self.key, self.secret = api, key, secret
        self.deliver_webhooks = deliver_webhooks

    def call_as_operator(self, method, path, body=None):
        return self.api.call(method, f"/v1{path}", body, self.key).ok

    def open_venue(self, name, minor):
        details = {"name": name.title(), "location": HERE, "beacons": [build_beacon(minor)]}
        self.call_as_operator("PUT", f"/venues/{name}", details)
        self.call_as_operator("PUT", f"/venues/{name}/menu", {"dishes": MENU})

    def run_without_catalog(self):
        """Run the scenario with no catalog, so that dishes come from the menus in DynamoDB."""
        self.open_venue("kiosk", 9)
        diner = self.api.create_diner()
        diner.complete_quiz(lambda dish: "Dal" in dish["title"])
        for path in ("/dishes", "/export", "/inbox"):
            diner.get(path)
        self.call_as_operator("PUT", "/admin/study", {"open": True})
        assert "Too few" in diner.call("PUT", "/study", {"consent": True}).expect_problem(409)
        assert diner.call("POST", "/plan", {"days": 1, "meals": ["dinner"]}).status < 500
        DinerClient(self.api, diner.id, self.key).call("PUT", "/restrictions", VEGAN).ok  # noqa: B018
        diner.call("POST", "/photos", generate_photo("pizza", 1)).ok  # noqa: B018
        for path in ("/health", "/admin/catalog", "/admin/model"):
            self.call_as_operator("GET", path)
        self.call_as_operator("DELETE", "/venues/kiosk")

    def run_with_catalog(self):
        """Run the scenario with a catalog, and return the diners that it created and erased."""
        diner = self.api.create_diner(allergens=["peanut"])
        user = self.call_as_operator("POST", "/admin/diners", {"user_id": "customer-7"})
        user = DinerClient(self.api, user["id"], self.key)
        self.call_taste_routes(diner)
        self.call_nutrient_routes(diner)
        self.call_photo_routes(diner)
        self.call_page_routes(diner)
        self.call_plan_routes(diner)
        self.call_venue_routes()
        self.call_location_routes(diner, user)
        self.call_group_routes(diner, user)
        self.call_study_routes(diner)
        self.call_care_routes(diner, user)
        self.call_console_routes()
        self.call_account_routes(diner, user)
        return diner, user

    def call_taste_routes(self, diner):
        diner.submit_answer(diner.get("/quiz")).ok  # noqa: B018
        diner.call("POST", "/quiz/undo", {"step": 1}).ok  # noqa: B018
        screen = diner.call("POST", "/quiz/restart").ok
        diner.submit_answer(screen, [screen["dishes"][0]["id"]]).ok  # noqa: B018
        assert diner.call("POST", "/quiz/retake").ok["uses_previous"]
        assert diner.call("POST", "/quiz/finish").ok["done"]
        dishes = diner.call("POST", "/recommendations", {"limit": 500}).ok["dishes"]
        assert len(dishes) > 50
        assert not [dish for dish in dishes if "peanut" in str(dish["ingredients"]).lower()]
        diner.call("POST", "/feedback", {"dish": PIZZA.id, "rating": 5}).ok  # noqa: B018
        assert PIZZA.id in diner.get("/favourites")["ids"]
        for path in ("/recommendations", f"/similar?dish={PIZZA.id}", "/taste", "/map"):
            diner.get(path)

    def call_nutrient_routes(self, diner):
        for path in ("/survey", "/dishes", f"/explanation?dish={PIZZA.id}"):
            diner.get(path)
        diner.call("POST", "/survey/preview", VEGAN).ok  # noqa: B018
        assert diner.call("POST", "/explanation", {"dish": PIZZA.id}).ok["fits"]

    def call_photo_routes(self, diner):
        read = diner.call("POST", "/photos?like=true", generate_photo("pizza", 1)).ok
        assert read["labels"][0] == "pizza"
        assert get_ids(diner.get("/liked-photos")["photos"]) == [read["id"]]
        diner.call("DELETE", f"/liked-photos/{read['id']}").ok  # noqa: B018

    def call_page_routes(self, diner):
        images = [dish["image"] for dish in diner.get("/dishes?limit=500")["dishes"]]
        pictures = {image.split("/")[2]: image for image in images}
        page = self.api.call("GET", "/").content.decode()
        script = re.search(r'"(/static/[^"]+\.js)"', page)[1]
        others = ("/dietitian", "/operator", "/reference", "/v1/openapi.json", "/v1/health")
        for path in (pictures["photos"], pictures["cards"], script, *others):
            assert self.api.call("GET", path).status == 200, path
        assert "no such route" in self.api.call("GET", "/v1/nowhere").expect_problem(404)

    def call_plan_routes(self, diner):
        (day,) = diner.call("POST", "/plan", {"days": 1}).ok["days"]
        swap = {"day": day["day"], "dish": day["meals"][-1]["dish"]["id"]}
        swapped = diner.call("POST", "/plan/swaps", swap).ok
        assert diner.get("/plan")["days"] == swapped["days"] != [day]
        diner.call("DELETE", "/plan").ok  # noqa: B018

    def call_venue_routes(self):
        self.open_venue("mensa", 2)
        moved = {
            "name": "Mensa",
            "location": build_location_north(5000),
            "beacons": [build_beacon(1)],
        }
        self.call_as_operator("PUT", "/venues/mensa", moved)
        self.call_as_operator(
            "PUT", "/venues/mensa/sold-out", {"dish": "special", "sold_out": True}
        )
        for path in ("", "/mensa", "/mensa/menu"):
            self.call_as_operator("GET", f"/venues{path}")
        assert b"<svg" in self.api.call("GET", "/v1/venues/mensa/qr", None, self.key).content

    def call_location_routes(self, diner, user):
        for where in ({"beacons": [build_beacon(1)]}, {"location": build_location_north(5000)}):
            (venue,) = find_nearby_venues(diner, **where)
            assert sorted(get_ids(venue["dishes"])) == ["dal", "stew"]
        for caller in (diner, user):
            caller.call("PUT", "/location-sharing", {"enabled": True}).ok  # noqa: B018
        event = build_signed_event(user, secret=self.secret, diner_id=None, user_id="customer-7")
        self.api.send("POST", "/v1/webhooks/events", *event).ok  # noqa: B018
        send_owntracks_message(  # noqa: B018
            diner,
            create_owntracks_password(diner),
            {"_type": "location", **build_location_north(5000)},
        ).ok
        for caller in (diner, user):
            assert caller.get("/location-sharing")["enabled"]
            assert get_ids(caller.get("/inbox")["venues"]) == ["mensa"]
        self.deliver_webhooks(2)
        user.call("PUT", "/location-sharing", {"enabled": False}).ok  # noqa: B018

    def call_group_routes(self, host, user):
        def call_group_route(diner, method, path="", body=None):
            return self.api.call(method, f"/v1/tables{path}", body, diner.token).ok

        guest = self.api.create_diner()
        for joins in (False, True):
            table = call_group_route(host, "POST")["id"]
            code = call_group_route(host, "POST", f"/{table}/code")["code"]
            if joins:
                assert call_group_route(guest, "POST", "/join", {"code": code})["members"] == 2
        assert call_group_route(guest, "GET", f"/{table}/recommendations")["shared"]
        call_group_route(guest, "POST", f"/{table}/leave")
        call_group_route(guest, "POST", "/join", {"code": code})
        # Erase a member of a group that remains. The host is erased later, as its last member.
        guest.call("DELETE").ok  # noqa: B018
        assert call_group_route(host, "GET")["tables"][0]["members"] == 1

    def call_study_routes(self, diner):
        self.call_as_operator("PUT", "/admin/study", {"open": True})
        assert diner.get("/study")["state"] == "invited"
        for withdraws in (True, False):
            progress = diner.call("PUT", "/study", {"consent": True}).ok
            while progress["dish"]:
                verdict = {"dish": progress["dish"]["id"], "yummy": True}
                progress = diner.call("POST", "/study/verdicts", verdict).ok
            assert self.call_as_operator("GET", "/admin/study")["participants"] == 1
            if withdraws:
                diner.call("PUT", "/study", {"consent": False}).ok  # noqa: B018

    def call_care_routes(self, diner, user):
        def create_invitation(client):
            return client.call("POST", "/grants", {"client_name": "Ada"}).ok

        account = self.api.call(
            "POST", "/v1/dietitians", {"name": "Bo"}, create_invitation(diner)["code"]
        ).ok
        own = f"/v1/dietitians/{account['id']}"
        token = self.api.call("POST", f"{own}/token", None, account["token"]).ok["token"]
        grant = create_invitation(user)
        self.api.call("POST", f"{own}/clients", {"code": grant["code"]}, token).ok  # noqa: B018
        assert len(self.api.call("GET", f"{own}/clients", None, token).ok["clients"]) == 2
        assert get_ids(user.get("/grants")["grants"]) == [grant["id"]]
        user.call("DELETE", f"/grants/{grant['id']}").ok  # noqa: B018

        client = DinerClient(self.api, diner.id, token)
        for path in ("/profile", "/taste", "/dishes"):
            client.get(path)
        client.call("POST", "/plan", {"days": 1}).ok  # noqa: B018
        (imposed,) = client.call("PUT", "/restrictions", VEGAN).ok["imposed"]
        client.call("DELETE", f"/restrictions/{imposed['id']}").ok  # noqa: B018
        record = {"bundle": PEANUT_ALLERGY}
        reading = client.call("POST", "/medical-record/preview", record).ok
        confirmed = record | {"confirmation": reading["confirmation"]}
        assert client.call("POST", "/medical-record", confirmed).ok["imposed"]

        other = self.call_as_operator("POST", "/dietitians", {"name": "Cy"})["id"]
        user.call("POST", "/grants", {"client_name": "Ada", "dietitian": other}).ok  # noqa: B018
        self.call_as_operator("DELETE", f"/dietitians/{other}")
        assert get_ids(self.call_as_operator("GET", "/dietitians")["dietitians"]) == [account["id"]]

    def call_console_routes(self):
        for path in ("catalog", "model", "usage", "keys"):
            self.call_as_operator("GET", f"/admin/{path}")
        key = self.call_as_operator("POST", "/admin/keys", {"venue": "mensa"})
        assert self.api.call("GET", "/v1/key", None, key["key"]).ok["venue"] == "mensa"
        self.call_as_operator("DELETE", f"/admin/keys/{key['id']}")

    def call_account_routes(self, diner, user):
        code = user.call("POST", "/links").ok["url"].partition("#link=")[2]
        user.token = self.api.call("POST", "/v1/sessions", None, code).ok["token"]
        for caller in (diner, user):
            caller.get("/export")
            caller.call("DELETE").ok  # noqa: B018
            caller.call("GET", "/profile").expect_problem(401)
        key = self.call_as_operator("POST", "/admin/keys", {"venue": "mensa"})["key"]
        self.call_as_operator("DELETE", "/venues/mensa")
        self.api.call("GET", "/v1/key", None, key).expect_problem(401)
