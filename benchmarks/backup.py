"""Time `palate backup` and `palate restore`, and the 503 for an unresponsive store.

python -m benchmarks.backup 1000 100000
python -m benchmarks.backup --emulator 1000
python -m benchmarks.backup --outages
"""

import argparse
import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from palate.bootstrap import create_aws_context, create_local_context
from palate.models.credentials import generate_id
from palate.storage.documents import DocumentCopy
from tests.backup.scenario import add_rating_history
from tests.faults.stacks import create_stack, on_the_emulator
from tests.support.api import Api
from tests.support.catalogs import load_sample_dishes, publish_dishes
from tests.support.server import PALATE

# Use a small intermediate process, since a child inherits its parent's peak memory.
RESOURCE_USAGE_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def populate_store(directory, diners):
    """Store `diners` copies of one diner with a profile, a completed quiz and 20 ratings."""
    app_context = create_local_context(directory)
    publish_dishes(app_context, load_sample_dishes())
    diner = Api(app_context).create_diner(allergens=["peanut"], diets=["vegetarian"])
    diner.complete_quiz(lambda dish: "a" in dish["id"])
    add_rating_history(app_context, diner.id, 20)
    parts = app_context.documents.query(f"diner#{diner.id}")
    for start in range(1, diners, 5000):
        keys = [f"diner#{generate_id()}" for _ in range(min(5000, diners - start))]
        app_context.documents.commit(
            *(DocumentCopy(document._replace(pk=k)) for k in keys for document in parts)
        )


def time_command(name, *arguments):
    started = time.perf_counter()
    line = [sys.executable, "-c", RESOURCE_USAGE_SCRIPT, PALATE, *map(str, arguments)]
    cpu, peak = subprocess.run(line, capture_output=True, check=True).stdout.split()
    wall = time.perf_counter() - started
    print(f"  {name:22} {wall:7.1f} s {float(cpu):6.1f} s of CPU  {int(peak) >> 10} MB", flush=True)


def measure_commands(directory, diners, is_emulated):
    file, old, new = directory / "file", directory / "old", directory / "new"
    populate_store(old, diners)
    print(f"{diners:,} diners")
    time_command("backup", "backup", file, "--data", old)
    print(f"  the file has {file.stat().st_size / 1e6:.1f} MB")
    if is_emulated:
        stack = create_stack()
        time_command("restore to a stack", "restore", file, "--stack", stack)
        time_command("backup of a stack", "backup", directory / "back", "--stack", stack)
    else:
        time_command("restore, empty folder", "restore", file, "--data", new)
        time_command("restore, nothing lost", "restore", file, "--data", old)


def measure_outages(directory):
    def measure_requests(name, api, count=1):
        started = time.perf_counter()
        statuses = {api.call("POST", "/v1/diners", {}).status for _ in range(count)}
        print(f"{name}: {statuses} after {time.perf_counter() - started:.1f} s")

    api = Api(create_local_context(directory))
    with closing(sqlite3.connect(directory / "palate.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        measure_requests("SQLite locked, 32 writes in a queue", api, 32)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        os.environ.update(
            AWS_ENDPOINT_URL=f"http://127.0.0.1:{mute.getsockname()[1]}",
            AWS_ACCESS_KEY_ID="testing",
            AWS_SECRET_ACCESS_KEY="testing",
            AWS_DEFAULT_REGION="us-east-1",
        )
        api = Api(create_aws_context("palate", "palate"))
        measure_requests("DynamoDB never answers", api)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("diners", type=int, nargs="*")
    parser.add_argument("--emulator", action="store_true")
    parser.add_argument("--outages", action="store_true")
    options = parser.parse_args()
    for diners in options.diners:
        with (
            TemporaryDirectory() as directory,
            on_the_emulator() if options.emulator else nullcontext(),
        ):
            measure_commands(Path(directory), diners, options.emulator)
    if options.outages:
        with TemporaryDirectory() as directory:
            measure_outages(Path(directory))


if __name__ == "__main__":
    main()
