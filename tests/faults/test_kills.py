"""Tests for recovery from SIGKILL of the server, an import, a training run and a restore."""

import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from threading import Semaphore

import httpx
import pytest

from palate.bootstrap import create_local_context
from palate.catalog.snapshot import create_catalog_store
from palate.collaborative.model import create_collaborative_store
from palate_batch.pruning import prune_storage
from tests.backup.scenario import dump_storage, run_command
from tests.faults.kill_injection import run_until_kill_point
from tests.support.api import Api, DinerClient, HttpApi
from tests.support.catalogs import build_dish, load_sample_dishes, publish_dishes
from tests.support.server import PALATE
from tests.training.synthetic_ratings import MENU, generate_history, write_table


def make_kill_count_marker(quick, long):
    return pytest.mark.parametrize("kills", [quick, pytest.param(long, marks=pytest.mark.stack)])


def select_kill_points(changes, kills):
    """Return random kill points plus `changes - 1`, since the last changes update the pointer."""
    return [
        *random.Random(0).sample(range(1, changes - 1), min(kills, changes - 1) - 1),
        changes - 1,
    ]


def list_snapshot_files(snapshot_store, snapshot_id):
    return {
        name.rpartition("/")[2]
        for name in snapshot_store.blob_store.list_names(snapshot_store.get_prefix(snapshot_id))
    }


def assert_nothing_is_left_over(directory, snapshot_store, monkeypatch):
    later = time.time() + 2 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    tomorrow = create_local_context(directory)
    prune_storage(tomorrow)
    tomorrow.files.write("any", b"")
    assert snapshot_store.list_snapshot_times().keys() == snapshot_store.read_pointer().active_ids
    assert not list(directory.glob("files/.drafts/*"))


@make_kill_count_marker(2, 60)
def test_an_import(local, tmp_path, monkeypatch, kills):
    directory, file, snapshot_store = (
        tmp_path / "data",
        tmp_path / "menu.jsonl",
        create_catalog_store(local.files),
    )

    def run_import(version, point=None):
        rows = (
            {"id": n, "title": f"{n} {version}", "ingredients": [n]} for n in ("rice", "peanut")
        )
        file.write_text("\n".join(map(json.dumps, rows)))
        return run_until_kill_point(point, directory, "catalog", "import", file, "--no-photo-model")

    publish_dishes(local, [build_dish(name, name) for name in ("rice", "peanut")])
    changes, served = run_import(1), "rice 1"
    whole, diner = (
        list_snapshot_files(snapshot_store, snapshot_store.read_pointer().current),
        Api(local).create_diner(allergens=["peanut"]),
    )
    for version, point in enumerate(select_kill_points(changes, kills), 2):
        run_import(version, point)
        restarted = DinerClient(Api(create_local_context(directory)), diner.id, diner.token)
        (offered,) = restarted.get("/recommendations")["dishes"]
        assert offered["title"] in (served, f"rice {version}")
        assert all(
            list_snapshot_files(snapshot_store, snapshot_id) == whole
            for snapshot_id in snapshot_store.read_pointer().active_ids
        )
        served = offered["title"]
    print(f"{len(select_kill_points(changes, kills))} kills among {changes} changes")
    run_import("last")
    assert diner.get("/recommendations")["dishes"][0]["title"] == "rice last"
    assert (
        snapshot_store.list_snapshot_times().keys()
        == snapshot_store.read_pointer().get_retained_ids(time.time())
    )
    assert_nothing_is_left_over(directory, snapshot_store, monkeypatch)


@make_kill_count_marker(1, 12)
def test_a_training_run(local, tmp_path, monkeypatch, kills):
    directory, snapshot_store = tmp_path / "data", create_collaborative_store(local.files)
    publish_dishes(local, MENU)
    run_command(
        "ratings",
        "import",
        write_table(tmp_path / "ratings.csv", generate_history()),
        "--data",
        directory,
    )
    changes = run_until_kill_point(None, directory, "train")
    whole, before = (
        list_snapshot_files(snapshot_store, snapshot_store.read_pointer().current),
        sorted(local.documents.scan()),
    )
    for point in select_kill_points(changes, kills):
        run_until_kill_point(point, directory, "train")
        assert list_snapshot_files(snapshot_store, snapshot_store.read_pointer().current) == whole
        assert create_local_context(directory).crowd.get()
    last = snapshot_store.read_pointer().current
    run_until_kill_point(None, directory, "train")
    assert snapshot_store.read_pointer().current != last
    assert sorted(local.documents.scan()) == before
    assert len(Api(create_local_context(directory)).create_diner().get_recommended_ids()) == len(
        MENU
    )
    assert_nothing_is_left_over(directory, snapshot_store, monkeypatch)


@make_kill_count_marker(1, 20)
def test_a_restore(local, tmp_path, kills):
    publish_dishes(local, load_sample_dishes()[:5])
    Api(local).create_diner(allergens=["peanut"])
    run_command("backup", tmp_path / "file", "--data", tmp_path / "data")
    line = (new := tmp_path / "new", "restore", tmp_path / "file")
    for point in select_kill_points(run_until_kill_point(None, *line), kills):
        shutil.rmtree(new)
        run_until_kill_point(point, *line)
        run_command(*line[1:], "--data", new)
        assert dump_storage(create_local_context(new)) == dump_storage(local)


@contextmanager
def run_server(directory, port):
    line = [PALATE, "serve", "--data", directory, "--port", str(port), "--workers", "2"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, process_group=0) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline())[0]
            with httpx.Client(base_url=address, timeout=60) as client:
                yield process, HttpApi(client), client.base_url.port
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@make_kill_count_marker(1, 12)
def test_the_server(local, tmp_path, kills):
    publish_dishes(local, dishes := load_sample_dishes()[:20])
    diners, rng = [Api(local).create_diner() for _ in range(4)], random.Random(0)
    acknowledged, unanswered, numbers, port = [], [], count(), 0

    def send_feedback(api, diner, name):
        event = {"dish": dishes[int(name) % 20].id, "rating": 5, "id": name}
        assert DinerClient(api, diner.id, diner.token).call("POST", "/feedback", event).ok
        acknowledged.append(name)

    def run_client(api, diner, answers):
        try:
            for name in map(str, numbers):
                send_feedback(api, diner, name)
                answers.release()
        except httpx.TransportError:
            unanswered.append((diner, name))

    def get_stored_event_ids():
        return [event["id"] for diner in diners for event in diner.get("/export")["feedback"]]

    for last in [False] * kills + [True]:
        with (
            run_server(tmp_path / "data", port) as (process, api, port),
            ThreadPoolExecutor(8) as pool,
        ):
            assert set(acknowledged) <= set(get_stored_event_ids())
            while unanswered:
                send_feedback(api, *unanswered.pop())
            assert sorted(get_stored_event_ids()) == sorted(acknowledged)
            if last:  # Kill only the parent: its workers must release the port.
                process.kill()
                assert any(_is_closed(port) for _ in range(600))
                break
            answers = Semaphore(0)
            clients = [pool.submit(run_client, api, diner, answers) for diner in diners * 2]
            has_served = all(answers.acquire(timeout=60) for _ in range(rng.randint(20, 120)))
            os.killpg(process.pid, signal.SIGKILL)
            assert [future.result() for future in clients] and has_served
            assert any(_is_closed(port) for _ in range(600))
    assert local.documents._db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    print(f"{len(acknowledged)} acknowledged writes")


def _is_closed(port):
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    time.sleep(0.1)
    return False
