"""Time every route over HTTP, on a small and a large installation, and list the slowest first.

    python -m benchmarks.routes [DISHES ...]

The tests' sequence of all routes runs three times; a route's time is the median of its slowest
call in each. From 10,000 dishes there are also 20,000 diners, and one with 10,000 events. The photo
model is the tests' tiny one; benchmarks/photos_serving.py times the real one.
"""

import os
import sys
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx

from benchmarks.catalogs import write_catalog
from palate.bootstrap import create_local_context
from palate.models.feedback import MAX_EVENTS, FeedbackEvent
from palate.repositories.operator_keys import create_key
from palate.repositories.webhooks import (
    WebhookSettings,
    generate_webhook_secret,
    update_webhook_settings,
)
from palate.services.accounts import register_diner
from palate.services.dish_lookup import get_dishes
from palate_batch.importers import ReadOptions, read_catalog
from palate_batch.photos.model import SiglipModel
from palate_functions.registry import find_resolver
from tests.photos.photo_catalog import import_photo_catalog, install_photo_model
from tests.stack.route_scenario import RouteScenario, build_catalog_entries
from tests.support.api import HttpApi
from tests.support.server import run_server
from tests.support.tiny_model import write_colour_model

LARGE_CATALOG_SIZE, DINER_COUNT, SCENARIO_RUN_COUNT = 10_000, 20_000, 3


class TimedApi(HttpApi):
    def __init__(self, client, app_context):
        super().__init__(client)
        self.app_context, self.slowest, self.suffix = app_context, {}, ""

    def send(self, method, path, headers, content):
        started = time.perf_counter()
        reply = super().send(method, path, headers, content)
        milliseconds, bare = 1000 * (time.perf_counter() - started), path.partition("?")[0]
        rule = next((r.path for r in find_resolver(bare).routes if r.rule.match(bare)), bare)
        name = f"{method} {rule.replace('/v1/diners/<diner_id>', '…')}{self.suffix}"
        self.slowest[name] = max(milliseconds, self.slowest.get(name, 0))
        return reply


class LargeRouteScenario(RouteScenario):
    def call_page_routes(self, diner):
        """Request the page routes, searching for the one dish with a photo (not in the top 500)."""
        dish = diner.get("/recommendations?among=Pizza")["dishes"][0]
        for path in (dish["image"], "/", "/v1/openapi.json", "/v1/health"):
            assert self.api.call("GET", path).status == 200


def as_a_regular(api):
    diner, keys = api.create_diner(allergens=["peanut"]), get_dishes(api.app_context).keys.tolist()
    events = [
        FeedbackEvent(keys[n % len(keys)], "rated", 1 + n % 5, n, {}) for n in range(MAX_EVENTS - 1)
    ]
    records = api.app_context.diners
    records.update(
        records.load(diner.id), lambda d: replace(d, feedback=d.feedback.with_recent_events(events))
    )
    api.suffix = ", 10,000 events"
    for path in ("/quiz", "/recommendations", "/taste", "/map", "/favourites", "/export"):
        diner.get(path)
    for path, body in (("/plan", {}), ("/feedback", {"dish": "Pizza", "rating": 5})):
        assert diner.call("POST", path, body).ok
    diner.call("DELETE")
    api.suffix = ""


def measure_routes(size, directory):
    app_context, entries = create_local_context(directory / "data"), build_catalog_entries()
    if size > len(entries):
        generated = write_catalog(directory / "made.jsonl", size - len(entries))
        entries += read_catalog(generated, ReadOptions()).entries
    os.environ["PALATE_CACHE_DIR"] = str(directory / "cache")
    model = SiglipModel(write_colour_model(directory / "model"), lambda _: None)
    import_photo_catalog(app_context, model, entries)
    install_photo_model(app_context, model)
    for _ in range(DINER_COUNT if size >= LARGE_CATALOG_SIZE else 0):
        register_diner(app_context.diners, app_context.membership, time.time())
    secret, key = generate_webhook_secret(), create_key(app_context.documents, "", 0).text
    update_webhook_settings(app_context.documents, lambda old: WebhookSettings(secrets=(secret,)))
    times = defaultdict(list)
    with (
        run_server("serve", "--data", directory / "data") as site,
        httpx.Client(base_url=site) as client,
    ):
        for _ in range(SCENARIO_RUN_COUNT):
            api = TimedApi(client, app_context)
            tour = (LargeRouteScenario if size >= LARGE_CATALOG_SIZE else RouteScenario)(
                api, key, secret, lambda count: None
            )
            tour.run_with_catalog()
            for dietitian in tour.call_as_operator("GET", "/dietitians")["dietitians"]:
                tour.call_as_operator("DELETE", f"/dietitians/{dietitian['id']}")
            assert api.create_diner().call("POST", "/plan", {}).ok
            if size >= LARGE_CATALOG_SIZE:
                as_a_regular(api)
            for name, milliseconds in api.slowest.items():
                times[name].append(milliseconds)
    return {name: median(durations) for name, durations in times.items()}


if __name__ == "__main__":
    sizes, results = list(map(int, sys.argv[1:])) or [200, 100_000], []
    for size in sizes:
        with TemporaryDirectory() as name:
            results.append(measure_routes(size, Path(name)))
    print(*(f"{size:9,}" for size in sizes), " ms")
    for name in sorted(results[-1], key=results[-1].get, reverse=True):
        print(*(f"{medians.get(name, float('nan')):9.1f}" for medians in results), "", name)
