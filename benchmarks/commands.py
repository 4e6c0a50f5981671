"""Time the commands on a small and a large installation, with their peak memory.

    python -m benchmarks.commands [DISHES ...]

Catalogs are generated, without photos. There is a user for every five dishes, with ten ratings.
The photo commands and `evaluate` have other benchmarks. This script's peak memory is the floor.
"""

import os
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.catalogs import write_catalog

PALATE = Path(sys.executable).with_name("palate")
COMMANDS = """
--help
catalog template starter.csv
catalog check made.jsonl --json
catalog import made.jsonl --data data
catalog rebuild --data data
catalog export out.csv --data data
catalog map map.jpg --data data
keys create --data data
keys list --data data
webhooks secret --data data
venues import menu.jsonl --id mensa --name Mensa --lat 48 --lon 9 --data data
venues menu mensa --data data
venues list --data data
ratings import ratings.csv --data data
train --data data
recommend --all letter.csv --data data
backup backup.zip --data data
restore backup.zip --data copy
prune --data data
"""


def write_ratings(path, dishes):
    rng = random.Random(0)
    with path.open("w") as file:
        print("user,dish,rating", file=file)
        for user in range(dishes // 5):
            for dish in {int(dishes * rng.random() ** 3) for _ in range(10)}:
                print(f"user-{user},dish-{dish},{min(5, 1 + dish % 4 + user % 3)}", file=file)


def measure_commands(size, directory):
    write_catalog(directory / "made.jsonl", size)
    write_catalog(directory / "menu.jsonl", min(size // 5, 300))
    write_ratings(directory / "ratings.csv", size)
    for line in COMMANDS.strip().splitlines():
        started, quiet = time.perf_counter(), subprocess.DEVNULL
        job = subprocess.Popen([PALATE, *line.split()], cwd=directory, stdout=quiet, stderr=quiet)
        _, status, usage = os.wait4(job.pid, 0)
        seconds, job.returncode = time.perf_counter() - started, status
        assert status == 0, line
        yield f"{seconds:7.2f} s {usage.ru_maxrss / 1024:5.0f} MB"


if __name__ == "__main__":
    sizes, results = list(map(int, sys.argv[1:])) or [200, 5000, 50_000], []
    for size in sizes:
        with TemporaryDirectory() as name:
            results.append(list(measure_commands(size, Path(name))))
    print(*(f"{size:18,}" for size in sizes))
    for *figures, line in zip(*results, COMMANDS.strip().splitlines(), strict=True):
        print(*figures, "", line.partition(" --data")[0][:30])
