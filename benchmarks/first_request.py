"""Measure CPU time of first and later requests on 50,000 dishes, including checksum checks.

python -m benchmarks.first_request DIRECTORY
"""

import os
import sys
import time
from pathlib import Path
from statistics import median

os.environ.update(POWERTOOLS_LOG_LEVEL="ERROR", POWERTOOLS_METRICS_DISABLED="true")

from benchmarks.catalogs import publish_with_photo_vectors
from palate.bootstrap import create_local_context
from tests.support.api import Api


def measure_milliseconds(api, path, token):
    started = time.process_time()
    assert api.call("GET", path, None, token).ok
    return (time.process_time() - started) * 1000


if __name__ == "__main__":
    directory = Path(sys.argv[1])
    diner = Api(publish_with_photo_vectors(50_000, directory)).create_diner(allergens=["peanut"])
    prefix = f"/v1/diners/{diner.id}"
    for path in (f"{prefix}/quiz", f"{prefix}/recommendations", "/v1/health"):
        first_times, later_times = [], []
        for _ in range(7):
            api = Api(create_local_context(directory))
            first_times.append(measure_milliseconds(api, path, diner.token))
            later_times += [measure_milliseconds(api, path, diner.token) for _ in range(15)]
        print(f"{path.removeprefix(prefix):18}", end="")
        print(f"first {median(first_times):6.1f} ms, later {median(later_times):5.2f} ms")
