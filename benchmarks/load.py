"""Load-test the local server with concurrent diners, and monitor its errors and memory.

    python -m benchmarks.load [DINERS] [SECONDS] [WORKERS]

Each diner has one connection and never pauses: they sign up, take the quiz, browse, rate and plan,
then restart as a new diner. Half delete their account. The catalog has 8,000 dishes.
"""

import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

from benchmarks.catalogs import publish_with_photo_vectors

PALATE = Path(sys.executable).with_name("palate")
PROFILES = ({}, {"diets": ["vegetarian"]}, {"allergens": ["peanut"], "goals": {"fat": "reduce"}})


def simulate_visit(call, rng):
    diner = call("POST", "/v1/diners", {})
    at, token = f"/v1/diners/{diner['id']}", diner["token"]
    call("PATCH", f"{at}/profile", rng.choice(PROFILES), token)
    screen = call("GET", f"{at}/quiz", None, token)
    while not screen["done"]:
        liked = [dish["id"] for dish in screen["dishes"] if rng.random() < 0.3]
        screen = call("POST", f"{at}/quiz/answers", {"step": screen["step"], "liked": liked}, token)
    for _ in range(5):
        dish = rng.choice(call("GET", f"{at}/recommendations", None, token)["dishes"])
        call("POST", f"{at}/feedback", {"dish": dish["id"], "rating": rng.randint(1, 5)}, token)
    call("GET", f"{at}/taste", None, token)
    call("POST", f"{at}/plan", {}, token)
    if rng.random() < 0.5:
        call("DELETE", at, None, token)


def run_client_loop(port, seed, until, statuses, waits):
    connection, rng = HTTPConnection("127.0.0.1", port, timeout=60), random.Random(seed)

    def send_request(method, path, body, token=""):
        started = time.perf_counter()
        content = None if body is None else json.dumps(body).encode()
        connection.request(method, path, content, {"Authorization": f"Bearer {token}"})
        response = connection.getresponse()
        answer = response.read()
        waits.append(time.perf_counter() - started)
        if response.status >= 300:
            raise RuntimeError(response.status)
        return answer and json.loads(answer)

    while time.monotonic() < until:
        try:
            simulate_visit(send_request, rng)
        except (OSError, RuntimeError) as error:
            statuses.append(repr(error))
            connection.close()


def measure_memory_mb(pid):
    """Return the memory of a process and its children in MB, as Linux reports it."""
    own = int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return own + sum(map(measure_memory_mb, children))


def run_benchmark(diners, seconds, workers, directory):
    publish_with_photo_vectors(8000, directory)
    command = [PALATE, "serve", "--port", "0", "--data", directory, "--workers", str(workers)]
    errors, waits, memory = [], [], []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r":(\d+)", server.stdout.readline())[1])
            started = time.monotonic()
            with ThreadPoolExecutor(diners) as pool:
                shared = started + seconds, errors, waits
                visits = [pool.submit(run_client_loop, port, n, *shared) for n in range(diners)]
                for _ in range(10):
                    time.sleep(seconds / 10)
                    memory.append(round(measure_memory_mb(server.pid)))
            [visit.result() for visit in visits]
            rate = len(waits) / (time.monotonic() - started)
        finally:
            server.terminate()
    marks = quantiles(waits, n=100)
    print(f"{len(waits):,} requests, {rate:.0f} a second, errors: {dict(Counter(errors))}")
    print(f"wait: median {marks[49]:.2f} s, 99% {marks[98]:.2f} s, longest {max(waits):.2f} s")
    print(f"memory after each tenth, MB: {memory}")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        run_benchmark(*[*map(int, sys.argv[1:]), *(200, 300, 1)[len(sys.argv) - 1 :]], Path(name))
