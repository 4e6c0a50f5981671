"""Tests for lost responses, slow stores, misconfiguration, locks, full disks and power loss."""

import errno
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from botocore.retries.standard import ExponentialBackoff

from palate.bootstrap import create_aws_context, create_local_context
from palate.storage import faults, sqlite
from palate.storage.aws import CLIENT_CONFIG
from palate.storage.documents import Deletion, Document, VersionConflictError, retry_on_conflict
from palate.storage.faults import PermanentStorageError, TransientStorageError
from tests.faults.outages import (
    WRITE_OPERATIONS,
    build_error_response,
    patch_aws_attempts,
    simulate_lost_response,
    simulate_read_timeout,
    simulate_throttling,
)
from tests.support.api import Api, DinerClient
from tests.support.catalogs import build_dish, load_sample_dishes, publish_dishes
from tests.support.template import TEMPLATE


def inject_first_attempt_fault(monkeypatch, fault, meanwhile=lambda: None):
    """Inject `fault` into each write's first attempt, and call `meanwhile` before the retry."""
    is_nested = []

    def handle_attempt(operation, request, context, send):
        if operation.name not in WRITE_OPERATIONS or context["retries"]["attempt"] > 1 or is_nested:
            return send()
        outcome = fault(operation, send)
        is_nested.append(True)
        meanwhile()
        is_nested.clear()
        return outcome

    patch_aws_attempts(monkeypatch, handle_attempt)


def add_one(documents):
    def increment_counter():
        read = documents.get("p", "s")
        documents.commit(read._replace(body=str(int(read.body) + 1)))

    retry_on_conflict(increment_counter)


@pytest.mark.parametrize("fault", [simulate_lost_response, simulate_read_timeout])
@pytest.mark.parametrize("others", [0, 1, 5])
def test_a_write_counts_once_whether_or_not_its_first_attempt_arrived(
    on_aws, monkeypatch, fault, others
):
    on_aws.documents.commit(Document("p", "s", "0"))
    rivals = [create_aws_context("palate", "palate").documents] * others

    def run_concurrent_writes():
        while rivals:
            add_one(rivals.pop())

    inject_first_attempt_fault(monkeypatch, fault, run_concurrent_writes)
    add_one(on_aws.documents)
    assert on_aws.documents.get("p", "s").body == str(1 + others)


def test_a_write_that_cannot_be_traced_is_not_made_again(on_aws, monkeypatch):
    documents = on_aws.documents
    documents.commit(Document("p", "s", "0"))
    inject_first_attempt_fault(
        monkeypatch, simulate_lost_response, lambda: [add_one(documents) for _ in range(6)]
    )
    with pytest.raises(TransientStorageError, match="may or may not have been saved"):
        add_one(documents)
    assert documents.get("p", "s").body == "7"


def test_a_write_none_of_whose_attempts_is_answered_is_looked_up(on_aws, monkeypatch):
    on_aws.documents.commit(Document("p", "s", "0"))

    def handle_attempt(operation, request, context, send):
        if operation.name not in WRITE_OPERATIONS:
            return send()
        return (
            simulate_lost_response if context["retries"]["attempt"] == 1 else simulate_read_timeout
        )(operation, send)

    patch_aws_attempts(monkeypatch, handle_attempt)
    add_one(on_aws.documents)
    assert on_aws.documents.get("p", "s").body == "1"


def test_the_same_content_from_a_rival_is_still_a_lost_race(on_aws, monkeypatch):
    same = Document("p", "s", "same")
    inject_first_attempt_fault(
        monkeypatch, simulate_read_timeout, lambda: on_aws.documents.commit(same)
    )
    with pytest.raises(VersionConflictError):
        on_aws.documents.commit(same)


def test_a_diner_notices_nothing_when_every_write_loses_its_answer(on_aws, monkeypatch):
    inject_first_attempt_fault(monkeypatch, simulate_lost_response)
    publish_dishes(on_aws, [build_dish("Dal", "lentils"), build_dish("Pho", "beef")])
    api = Api(on_aws)
    first = api.create_diner(allergens=["peanut"])
    code = first.call("POST", "/links", {}).ok["url"].partition("=")[2]
    diner = DinerClient(api, **api.call("POST", "/v1/sessions", {}, code).ok)
    assert diner.call("POST", "/feedback", {"dish": "Dal", "rating": 5}).ok["counted"]
    table = api.call("POST", "/v1/tables", {}, diner.token).ok
    assert api.call("POST", f"/v1/tables/{table['id']}/code", {}, diner.token).ok
    assert len(diner.get("/export")["feedback"]) == 1
    assert diner.call("DELETE").status == 204
    on_aws.documents.commit(Document("p", "s", "x"))
    on_aws.documents.commit(Deletion("p", "s", 1))


def test_a_quiz_is_still_one_write_unit(on_aws):
    publish_dishes(on_aws, load_sample_dishes())
    diner = Api(on_aws).create_diner()
    diner.complete_quiz(lambda dish: True)
    item = on_aws.documents._get_item(f"diner#{diner.id}", "now#quiz")
    assert sum(len(name) + len(*value.values()) for name, value in item.items()) <= 1024


def test_the_longest_wait_ends_before_the_function_does():
    attempt = CLIENT_CONFIG.connect_timeout + CLIENT_CONFIG.read_timeout
    pause = ExponentialBackoff._BASE ** (CLIENT_CONFIG.retries["total_max_attempts"] - 2)
    assert (
        faults.REQUEST_TIMEOUT_SECONDS + attempt + pause
        < TEMPLATE["Globals"]["Function"]["Timeout"]
    )


def test_slow_calls_do_not_add_up_past_the_deadline(on_aws, monkeypatch):
    publish_dishes(on_aws, load_sample_dishes()[:20])
    diner, now = Api(create_aws_context("palate", "palate")).create_diner(), [0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])

    def send_with_delay(operation, request, context, send):
        outcome = send()
        now[0] += 2.9 * (outcome[0] is not None)
        return outcome

    patch_aws_attempts(monkeypatch, send_with_delay)
    assert "too slow" in diner.call("GET", "/recommendations").expect_problem(503)
    assert now[0] < faults.REQUEST_TIMEOUT_SECONDS + 3


def test_a_scan_outlasts_throttling(on_aws, monkeypatch):
    on_aws.documents.commit(Document("p", "s", "x"))
    left = [simulate_throttling] * 8
    monkeypatch.setattr(faults, "_BACKOFF_DELAYS_SECONDS", (0, 0, 0))
    patch_aws_attempts(
        monkeypatch, lambda op, _, __, send: left.pop()(op, send) if left else send()
    )
    assert len(list(on_aws.documents.scan())) == 1


def test_a_missing_permission_is_a_500_whose_cause_only_the_log_has(on_aws, monkeypatch, caplog):
    diner, cause = (
        Api(on_aws).create_diner(),
        "arn:aws:sts::123:assumed-role/quiz is not authorized",
    )
    patch_aws_attempts(
        monkeypatch, lambda *_: build_error_response(400, "AccessDeniedException", cause)
    )
    reply = diner.call("GET", "/profile")
    assert "Query: AccessDeniedException" in reply.expect_problem(500)
    assert "arn:" not in reply.expect_problem(500) and "Retry-After" not in reply.headers
    assert cause in caplog.text


def test_a_missing_table_or_bucket_is_not_taken_for_an_empty_one(on_aws):
    wrong = create_aws_context("other", "other")
    with pytest.raises(PermanentStorageError, match="ResourceNotFound"):
        wrong.diners.load("a")
    with pytest.raises(PermanentStorageError, match="NoSuchBucket"):
        wrong.catalog.get()


def test_a_damaged_database_is_named(tmp_path, caplog):
    (tmp_path / "palate.db").write_bytes(b"x" * 5000)
    with pytest.raises(PermanentStorageError, match="not a database"):
        create_local_context(tmp_path)
    assert str(tmp_path / "palate.db") in caplog.text


def test_a_locked_database_gives_503_and_keeps_reading(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "LOCK_TIMEOUT_SECONDS", 0.2)
    app_context = create_local_context(tmp_path)
    diner = Api(app_context).create_diner(allergens=["peanut"])

    def get_busy_timeout():
        return app_context.documents._db.execute("PRAGMA busy_timeout").fetchone()[0]

    with closing(sqlite3.connect(tmp_path / "palate.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "locked" in diner.call("PATCH", "/profile", {"allergens": []}).expect_problem(503)
        assert get_busy_timeout() == 100
        assert diner.get("/profile")["allergens"] == ["peanut"]
    diner.update_profile(allergens=["egg"])
    assert get_busy_timeout() == 200


def test_a_full_disk_gives_503_and_loses_nothing(api, monkeypatch):
    db, diners = api.app_context.documents._db, []
    db.execute("PRAGMA max_page_count = 8")
    while (reply := api.call("POST", "/v1/diners", {})).status == 201:
        diners.append(DinerClient(api, **reply.json))
    assert "full" in reply.expect_problem(503)
    assert diners and all(diner.get("/profile") for diner in diners)
    db.execute("PRAGMA max_page_count = 1000")
    assert api.create_diner()

    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(TransientStorageError, match="No space left"):
        publish_dishes(api.app_context, load_sample_dishes()[:5])
    assert not [path for path in api.app_context.files._root.rglob("*") if path.is_file()]


def test_a_scan_that_is_under_way_does_not_keep_an_erased_diner_in_the_log(api, tmp_path):
    diner, _ = api.create_diner(avoid=["quokka"]), api.create_diner()
    scan = create_local_context(tmp_path / "data").documents.scan()
    next(scan)
    assert diner.call("DELETE").status == 204
    assert not [path for path in tmp_path.glob("data/palate.db*") if b"quokka" in path.read_bytes()]


def test_all_that_a_pointer_names_is_on_disk_before_it(local, monkeypatch):
    """Check sync order: content is durable after a file sync, a name after a directory sync."""
    assert local.documents._db.execute("PRAGMA synchronous").fetchone() == (2,)
    fsync, replace, synced, durable = os.fsync, Path.replace, set(), set()
    root = local.files._root

    def record_fsync(descriptor):
        fsync(descriptor)
        synced.add(inode := os.fstat(descriptor).st_ino)
        for directory in (root, *root.rglob("*")):
            if directory.is_dir() and directory.stat().st_ino == inode:
                durable.update(directory.iterdir())

    def check_and_replace(draft, path):
        assert draft.stat().st_ino in synced
        if path.name == "pointer.json":
            assert set(root.glob("catalog/**/*")) | {root / "catalog"} <= durable
        return replace(draft, path)

    monkeypatch.setattr(os, "fsync", record_fsync)
    monkeypatch.setattr(Path, "replace", check_and_replace)
    publish_dishes(local, load_sample_dishes()[:5])
    assert root / "catalog/pointer.json" in durable
