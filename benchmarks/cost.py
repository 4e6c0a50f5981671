"""Estimate the AWS bill from one diner's monthly usage.

    make emulator; python -m benchmarks.cost CATALOG

Measured on the emulator: each request's CPU time, AWS calls, capacity units and bytes, and the
retained storage. Assumed: the constants below. Prices are for us-east-1, without any free tier.
"""

import os
import random
import sys
import time
from collections import Counter
from pathlib import Path

os.environ.update(POWERTOOLS_LOG_LEVEL="ERROR", POWERTOOLS_METRICS_DISABLED="true")
os.environ.update(OPENBLAS_NUM_THREADS="1")

from palate_batch.importers import ReadOptions, read_catalog
from palate_cli.options import InstallationOptions
from tests.faults.stacks import create_stack, on_the_emulator
from tests.support.api import Api
from tests.support.catalogs import publish_dishes

DINERS, LISTS, RATINGS = 20, 20, 10
# Function memory in GB, its share of a CPU core, and the latency of each AWS call.
GIGABYTES, CORE, CALL_SECONDS = 1, 1024 / 1769, 0.008
COLD_SHARE, COLD_SECONDS = 0.005, 1.5
# Includes the three lines that Lambda itself logs.
LOG_BYTES = 900
# Monthly requests and bytes that the page loads from CloudFront's cache: static files and images.
PAGE_REQUESTS, PAGE_BYTES = 250, 4e6
# Each month's diners are new, and their data is retained for this many months.
RETENTION_MONTHS = 13
# Alarms, the polling of queues, and custom metrics.
FIXED_COST = 9 * 0.10 + 0.50 + 12 * 0.30
PRICES = {
    "requests": (1.00 + 0.20 + 1.00) / 1e6,  # API Gateway, Lambda and CloudFront.
    "GB-seconds": 0.0000133,
    "write units": 0.625 / 1e6,
    "read units": 0.125 / 1e6,
    "answered bytes": 0.085 / 1e9,
    "logged bytes": 0.53 / 1e9,
    "stored bytes": (0.25 + 0.20) / 1e9,  # With point-in-time recovery.
}
PAGE_PRICE = PAGE_REQUESTS * 1.00 / 1e6 + PAGE_BYTES * 0.085 / 1e9


class MeteredApi(Api):
    def __init__(self, app_context):
        super().__init__(app_context)
        self.used = Counter()
        events = app_context.documents._client.meta.events
        events.register("provide-client-params", self._request_consumed_capacity)
        events.register("after-call", self._record_consumed_capacity)

    def send(self, method, path, headers, content):
        started = time.process_time()
        reply = super().send(method, path, headers, content)
        self.used["CPU seconds"] += time.process_time() - started
        self.used.update({"requests": 1, "answered bytes": len(reply.content)})
        return reply

    def _request_consumed_capacity(self, params, **_):
        params["ReturnConsumedCapacity"] = "TOTAL"

    def _record_consumed_capacity(self, parsed, model, **_):
        consumed = parsed["ConsumedCapacity"]
        units = sum(
            capacity["CapacityUnits"]
            for capacity in (consumed if type(consumed) is list else [consumed])
        )
        is_read = model.name in ("Query", "GetItem", "BatchGetItem", "Scan")
        self.used.update({"calls": 1, "read units" if is_read else "write units": units})


def simulate_month(api, rng):
    diner = api.create_diner(allergens=["peanut"], goals={"calories": "reduce"})
    diner.complete_quiz(lambda dish: rng.random() < 0.3)
    for number in range(LISTS):
        dish = rng.choice(diner.get_recommended_ids("limit=10"))
        if number < RATINGS:
            diner.call("POST", "/feedback", {"dish": dish, "rating": rng.randint(1, 5)})
    assert diner.call("POST", "/plan", {}).ok


def measure_usage(app_context):
    api, rng = MeteredApi(app_context), random.Random(0)
    simulate_month(api, rng)
    api.used.clear()
    for _ in range(DINERS):
        simulate_month(api, rng)
    used = Counter({name: amount / DINERS for name, amount in api.used.items()})
    # DynamoDB adds 100 bytes per item; the keys and other attributes add another 100.
    stored = sum(len(document.body) + 200 for document in app_context.documents.scan())
    used["stored bytes"] = stored / (DINERS + 1) * RETENTION_MONTHS
    seconds = used["CPU seconds"] / CORE + used["calls"] * CALL_SECONDS
    used["GB-seconds"] = GIGABYTES * (seconds + used["requests"] * COLD_SHARE * COLD_SECONDS)
    used["logged bytes"] = used["requests"] * LOG_BYTES
    return used


def print_costs(used):
    for name, amount in used.items():
        share = f"${amount * PRICES[name] / used['requests'] * 1e6:.2f}" if name in PRICES else ""
        print(f"{name:15} {amount:12,.2f} a diner {share:>8}")
    a_diner = sum(used[name] * price for name, price in PRICES.items())
    a_million = a_diner / used["requests"] * 1e6
    print(f"${a_million:.2f} a million requests of any kind")
    print(f"${a_diner / LISTS * 1e6:.2f} a million recommendation lists, with all other requests")
    for diners in (1000, 100_000, 10_000_000):
        api = FIXED_COST + diners * a_diner
        print(
            f"{diners:12,} diners: ${api:9,.2f}, with the page ${api + diners * PAGE_PRICE:9,.2f}"
        )


if __name__ == "__main__":
    with on_the_emulator():
        app_context = InstallationOptions(stack=create_stack()).open()
        entries = read_catalog(Path(sys.argv[1]), ReadOptions()).entries
        publish_dishes(app_context, [entry.dish for entry in entries])
        print_costs(measure_usage(app_context))
