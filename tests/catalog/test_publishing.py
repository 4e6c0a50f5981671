"""Tests for catalog import, rebuild and rollback, on both storage backends."""

import time

import numpy as np
import pytest

from palate.catalog.snapshot import Catalog, create_catalog_store
from palate.common.errors import ConflictError, InvalidInputError, NotFoundError
from palate_batch.catalog.jobs import rebuild_catalog, rollback_catalog
from palate_batch.publisher import SnapshotPublisher
from tests.support.api import Api
from tests.support.catalogs import build_dish, publish_dishes

MENU = [
    build_dish("Dal", "lentils", calories=400),
    build_dish("Pilaf", "rice", "glorpnik"),
    build_dish("Pho"),
]
GLORPNIK_IS_RICE = "glorpnik: rice"


def load_published_catalog(app_context):
    return Catalog(SnapshotPublisher(create_catalog_store(app_context.files)).current)


def advance_clock(monkeypatch, seconds):
    later = time.time() + seconds
    monkeypatch.setattr(time, "time", lambda: later)


def list_snapshot_ids(app_context):
    return {name.split("/")[2] for name in app_context.files.list_names("catalog/snapshots/")}


def test_a_snapshot_gives_back_the_dishes_in_order(each_backend):
    publish_dishes(each_backend, MENU)
    assert list(load_published_catalog(each_backend).dishes) == MENU


def test_an_import_reports_changes_and_an_unchanged_one_publishes_nothing(local):
    first = publish_dishes(local, MENU)
    assert publish_dishes(local, MENU).snapshot == first.snapshot
    second = publish_dishes(
        local, [build_dish("Dal", "lentils", calories=450), MENU[1], build_dish("Laksa")]
    )
    assert second.changes == (["Laksa"], ["Dal"], ["Pho"])


def test_a_failed_import_leaves_the_catalog_as_it_was(each_backend, monkeypatch):
    before, write = publish_dishes(each_backend, MENU).snapshot, each_backend.files.write_stream

    def run_out_of_room(name, content):
        if name.endswith("verdicts.npy"):
            raise OSError("No space left on device")
        write(name, content)

    with pytest.raises(InvalidInputError):
        publish_dishes(each_backend, [])
    monkeypatch.setattr(each_backend.files, "write_stream", run_out_of_room)
    with pytest.raises(OSError, match="No space"):
        publish_dishes(each_backend, MENU[:2])
    assert {load_published_catalog(each_backend).id} == list_snapshot_ids(each_backend) == {before}


def test_of_two_overlapping_imports_the_later_changes_nothing(each_backend):
    publish_dishes(each_backend, MENU)
    with pytest.raises(ConflictError, match="Another job"):
        publish_dishes(
            each_backend,
            [build_dish("Laksa")],
            confirm_drop=lambda *_: publish_dishes(each_backend, MENU[:2]),
        )
    assert list(load_published_catalog(each_backend).dishes) == MENU[:2]
    assert len(list_snapshot_ids(each_backend)) == 2


def test_rollback_goes_back_an_import_at_a_time(each_backend):
    for size in (3, 2, 1):
        publish_dishes(each_backend, MENU[:size])
    assert [len(rollback_catalog(each_backend.files).dishes) for _ in range(2)] == [2, 3]
    with pytest.raises(NotFoundError, match="no earlier catalog"):
        rollback_catalog(each_backend.files)
    assert list(load_published_catalog(each_backend).dishes) == MENU


def test_old_snapshots_go_once_no_warm_function_can_hold_them(local, monkeypatch):
    for number in range(6):
        publish_dishes(local, [*MENU, build_dish(f"Special {number}")])
    assert len(list_snapshot_ids(local)) == 6
    advance_clock(monkeypatch, 700)
    publish_dishes(local, MENU)
    assert (
        len(list_snapshot_ids(local)) == 5
    )  # The current snapshot, three earlier ones, and one just retired.


def test_a_warm_function_notices_a_new_catalog_within_half_a_minute(on_aws, monkeypatch):
    publish_dishes(on_aws, MENU)
    diner = Api(on_aws).create_diner()
    assert len(diner.get_recommended_ids()) == 3
    publish_dishes(on_aws, MENU[:2])
    advance_clock(monkeypatch, 30)
    assert len(diner.get_recommended_ids()) == 2


def test_a_rebuild_brings_a_better_vocabulary_and_keeps_the_rest(api):
    publish_dishes(api.app_context, MENU)
    vectors = load_published_catalog(api.app_context).dishes.vectors
    diner = api.create_diner(allergens=["peanut"])
    assert diner.get_recommended_ids() == ["Dal"]
    assert not rebuild_catalog(api.app_context.files)

    assert rebuild_catalog(api.app_context.files, GLORPNIK_IS_RICE)
    assert set(diner.get_recommended_ids()) == {"Dal", "Pilaf"}
    assert np.array_equal(load_published_catalog(api.app_context).dishes.vectors, vectors)
    publish_dishes(api.app_context, MENU[:2])
    assert set(diner.get_recommended_ids()) == {"Dal", "Pilaf"}


def test_rollback_and_rebuild_apply_todays_rules(local, monkeypatch):
    with monkeypatch.context() as older_release:
        older_release.setattr("palate.catalog.analysis.compute_vocabulary_hash", lambda: "older")
        publish_dishes(local, MENU)
        stale = publish_dishes(local, MENU[:2]).snapshot
    assert rebuild_catalog(local.files)
    assert load_published_catalog(local).id != stale
    assert len(rollback_catalog(local.files).dishes) == 3
    assert not rebuild_catalog(local.files)
