"""Measure the HTTP latency of a sighting, as the number of venues grows.

    python benchmarks/sightings.py 100 10000

Venues are 150 m apart on a square grid, as in a dense city, each with a beacon and 20 dishes of
its own. Every request is for a random venue, by a diner with an allergy who has taken the quiz.
"""

import json
import random
import sys
import time
from math import isqrt
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx
from catalogs import publish_text

from palate.models.venue import VenueDetails
from palate.services.menu_updates import set_menu_dishes
from palate.venues.listing import MenuDish
from palate_cli.server import SAMPLE_CATALOG_PATH

sys.path.append(str(Path(__file__).parents[1]))
from palate.bootstrap import create_local_context
from tests.support.api import HttpApi
from tests.support.server import run_server

REQUEST_COUNT = 400
DEGREES = 150 / 111_195


def build_venue_position(number, count):
    north, east = divmod(number, isqrt(count))
    beacon = {"uuid": "f7826da6-4fa2-4e98-8024-bc5b71e0893e", "major": north, "minor": east}
    return {"location": {"lat": north * DEGREES, "lon": east * DEGREES}, "beacons": [beacon]}


def open_venues(directory, count):
    publish_text(SAMPLE_CATALOG_PATH, directory)
    app_context, rng = create_local_context(Path(directory)), random.Random(0)
    rows = map(json.loads, SAMPLE_CATALOG_PATH.read_text("utf-8").splitlines())
    dishes = [MenuDish(**{n: value for n, value in row.items() if n != "notes"}) for row in rows]
    for number in range(count):
        app_context.venues.put(
            f"v{number}", VenueDetails(name="A venue", **build_venue_position(number, count))
        )
        set_menu_dishes(app_context, f"v{number}", rng.sample(dishes, 20))


def measure_median_ms(diner, count, kind):
    def measure_request_ms():
        sighting = {kind: build_venue_position(random.randrange(count), count)[kind]}
        started = time.perf_counter()
        reply = diner.call("POST", "/sightings", sighting)
        taken = time.perf_counter() - started
        assert reply.ok["venues"][0]["dishes"]
        return 1000 * taken

    return median(measure_request_ms() for _ in range(REQUEST_COUNT))


if __name__ == "__main__":
    for count in map(int, sys.argv[1:]):
        with TemporaryDirectory() as directory:
            open_venues(directory, count)
            with (
                run_server("serve", "--data", directory) as url,
                httpx.Client(base_url=url) as client,
            ):
                diner = HttpApi(client).create_diner(allergens=["peanut"])
                diner.complete_quiz(lambda dish: "Soup" in dish["title"])
                times = {
                    kind: measure_median_ms(diner, count, kind) for kind in ("beacons", "location")
                }
        print(f"{count:,} venues:", ", ".join(f"{n} {ms:.1f} ms" for n, ms in times.items()))
