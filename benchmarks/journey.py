"""Time a CLI import, then grids, pairs and recommendations over HTTP.

    python benchmarks/journey.py [SIZE or CATALOG ...]

A number stands for a generated catalog of that size. The import uses text only. Requests go one
at a time to `palate serve`, from diners with an allergy and a goal, and from diners with neither.
"""

import json
import os
import random
import re
import subprocess
import sys
import time
from collections import defaultdict
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from catalogs import write_catalog

PALATE = Path(sys.executable).with_name("palate")
DINER_COUNT = 40
PROFILES = ({}, {"allergens": ["peanut"], "goals": {"protein": "increase", "fat": "reduce"}})


def measure_import(catalog, data):
    started = time.perf_counter()
    command = [PALATE, "catalog", "import", catalog, "--data", data, "--no-photo-model", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as job:
        dishes = json.load(job.stdout)["dishes"]
        usage = os.wait4(job.pid, 0)[2]
    return dishes, time.perf_counter() - started, usage.ru_maxrss / 1024


def measure_requests(port):
    connection, rng, times = (
        HTTPConnection("127.0.0.1", port),
        random.Random(0),
        defaultdict(list),
    )

    def send_request(name, method, path, body=None, token=""):
        started = time.perf_counter()
        content = None if body is None else json.dumps(body).encode()
        connection.request(method, path, content, {"Authorization": f"Bearer {token}"})
        response = connection.getresponse()
        answer = json.load(response)
        assert response.status < 300, answer
        times[name or answer["kind"]].append(1000 * (time.perf_counter() - started))
        return answer

    for number in range(DINER_COUNT):
        diner = send_request("sign-up", "POST", "/v1/diners", {})
        at, token = f"/v1/diners/{diner['id']}", diner["token"]
        send_request("survey count", "POST", f"{at}/survey/preview", PROFILES[number % 2], token)
        send_request("profile", "PATCH", f"{at}/profile", PROFILES[number % 2], token)
        screen = send_request(None, "GET", f"{at}/quiz", None, token)
        while not screen["done"]:
            liked = [dish["id"] for dish in screen["dishes"] if rng.random() < 0.3]
            picks = {"step": screen["step"], "liked": liked}
            screen = send_request(None, "POST", f"{at}/quiz/answers", picks, token)
        send_request("recommendation", "GET", f"{at}/recommendations", None, token)
    return times


def run_benchmark(catalog, directory):
    dishes, seconds, megabytes = measure_import(catalog, directory / "data")
    print(f"\n{dishes:,} dishes: import {seconds:.1f} s, {megabytes:.0f} MB")
    command = [PALATE, "serve", "--port", "0", "--data", directory / "data"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            times = measure_requests(int(re.search(r":(\d+)", server.stdout.readline())[1]))
        finally:
            server.terminate()
    for name, durations in times.items():
        percentile_95 = quantiles(durations, n=20)[-1]
        print(f"  {name:15} median {median(durations):5.1f} ms, 95% {percentile_95:5.1f} ms")


if __name__ == "__main__":
    for argument in sys.argv[1:] or ["200", "2700", "8000", "50000"]:
        with TemporaryDirectory() as name:
            directory = Path(name)
            generated = argument.isdigit() and write_catalog(
                directory / "made.jsonl", int(argument)
            )
            run_benchmark(generated or Path(argument), directory)
