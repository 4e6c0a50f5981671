"""Tests that pruning keeps only what a warm function, running import, menu or rollback needs."""

import gc
import os
import sys
import tempfile
import time
from pathlib import Path

import pytest

from palate.bootstrap import create_aws_context
from palate.catalog.photos import get_thumbnail_key
from palate.catalog.snapshot import create_catalog_store
from palate.common.base_models import StoredModel
from palate.common.errors import UnavailableError
from palate.image_model.model import get_tower_path
from palate.services.dish_lookup import get_dishes
from palate.storage.s3 import S3BlobStore
from palate_batch import pruning
from palate_batch.catalog.jobs import CatalogImportSettings, import_catalog, rollback_catalog
from palate_batch.importers import DishEntry
from palate_batch.pruning import prune_storage
from palate_batch.publisher import SnapshotPublisher
from palate_vision import towers
from tests.photos.images import encode_image, generate_image
from tests.support.api import Api
from tests.support.catalogs import build_dish, publish_dishes
from tests.venues.scenario import OperatorClient, find_nearby_venues

DAY_SECONDS = 24 * 3600


@pytest.fixture
def wait(monkeypatch):
    def advance_clock(seconds):
        later = time.time() + seconds
        monkeypatch.setattr(time, "time", lambda: later)

    return advance_clock


def build_menu(number):
    return [
        build_dish("Dal", "lentils"),
        build_dish("Satay", "peanuts"),
        build_dish(f"Rice {number}", "rice"),
    ]


def replace_catalog(app_context, dishes):
    """Publish `dishes` with no rollback history, as after three more imports."""
    published = publish_dishes(app_context, dishes).snapshot
    SnapshotPublisher(create_catalog_store(app_context.files)).publish(published, ())


def with_photo(app_context, seed):
    """Publish one dish, and return its photo's file."""
    entry = DishEntry(
        build_dish("Dal", "lentils"), "row 1", lambda: encode_image(generate_image(seed))
    )
    imported = import_catalog(app_context.files, [entry], CatalogImportSettings(source="test"))
    return get_thumbnail_key(imported.photo_result.dishes[0].photo)


def backdate_files(app_context, days):
    for path in app_context.files._root.rglob("*"):
        # `os.stat` is on the system clock, as `os.utime` is; `Path.stat` is on the test clock.
        os.utime(path, (then := os.stat(path).st_mtime - days * DAY_SECONDS, then))  # noqa: PTH116


def test_a_function_that_was_frozen_for_hours_moves_on_and_frees_its_disk(on_aws, wait):
    publish_dishes(on_aws, build_menu(0))
    warm = create_aws_context("palate", "palate")
    OperatorClient(Api(warm)).open()
    diner = Api(warm).create_diner(allergens=["peanut"])
    assert sorted(diner.get_recommended_ids()) == ["Dal", "Rice 0"] and find_nearby_venues(
        diner, venue="mensa"
    )
    old, snapshot_store = warm.catalog.get().id, create_catalog_store(on_aws.files)
    for number in (1, 2):
        replace_catalog(on_aws, build_menu(number))
        wait(5 * 3600)
    assert old not in snapshot_store.list_snapshot_times()

    diner.update_profile(avoid=["lentils"])  # Needs columns that are not yet cached.
    assert diner.get_recommended_ids() == ["Rice 2"] and find_nearby_venues(diner, venue="mensa")
    assert not list(Path(warm.files._cache_directory.name).rglob(old))
    if sys.platform == "linux":  # A deleted file uses disk space while it is memory-mapped.
        gc.collect()
        assert f"{warm.files._cache_directory.name}/{snapshot_store.get_prefix(old)}" not in (
            Path("/proc/self/maps").read_text()
        )


def test_a_snapshot_outlasts_the_pointer_and_then_is_not_taken_for_an_older_format(local, wait):
    publish_dishes(local, build_menu(0))
    held = local.catalog.get()
    replace_catalog(local, build_menu(1))
    wait(60)
    publish_dishes(local, build_menu(2))
    assert len(held.dishes.vectors) == 3
    wait(600)
    publish_dishes(local, build_menu(3))
    with pytest.raises(UnavailableError, match="replaced meanwhile"):
        _ = held.map_points


def test_the_copies_of_a_dead_process_go_and_those_of_a_living_one_stay(
    on_aws, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (dead := tmp_path / "palate-copies-dead").mkdir()
    on_aws.files.write("column", b"x")
    copy = on_aws.files.get_local_path("column")
    S3BlobStore("palate").get_local_path("column")
    assert copy.exists() and not dead.exists()


def test_a_superseded_image_tower_leaves_the_disk(on_aws, monkeypatch):
    monkeypatch.setattr(towers, "_loaded", {})
    monkeypatch.setattr(towers, "ImageEncoder", lambda graph: graph)
    for name in ("old", "new"):
        on_aws.files.write(get_tower_path(name), b"graph")
    old, new = (towers.load_image_encoder(on_aws.files, name) for name in ("old", "new"))
    assert new.exists() and not old.exists()


def test_a_snapshot_that_is_being_written_stays(local):
    publish_dishes(local, build_menu(0))
    snapshot_store = create_catalog_store(local.files)
    unpublished = snapshot_store.write(StoredModel(), [], {})
    assert prune_storage(local).snapshots == 0
    backdate_files(local, 2)
    assert prune_storage(local).snapshots == 1
    assert unpublished not in snapshot_store.list_snapshot_times() and len(get_dishes(local)) == 3


def test_photos_stay_for_rollbacks_and_menus_and_then_go(local, wait):
    photos = [with_photo(local, 0)]
    OperatorClient(Api(local)).open(
        menu=[{"id": "Dal", "title": "Dal", "ingredients": ["lentils"]}]
    )
    photos += [with_photo(local, seed) for seed in range(1, 6)]
    wait(700)
    assert prune_storage(local).photos_set_aside == 0
    backdate_files(local, 2)
    assert prune_storage(local)[1:] == (1, 0, 0)
    assert set(local.files.list_names("photos/")) == {photos[0], *photos[2:]}
    backdate_files(local, 2)
    assert prune_storage(local)[1:] == (0, 0, 1)
    assert not list(local.files.list_names("unused-photos/"))
    for _ in range(3):
        assert local.files.read(
            get_thumbnail_key(rollback_catalog(local.files).dishes.get_dish(0).photo)
        )


@pytest.mark.parametrize("last", ["the import", "the pruning"])
def test_a_photo_that_an_import_takes_up_meanwhile_is_put_back(local, monkeypatch, wait, last):
    photo, *_ = [with_photo(local, seed) for seed in range(5)]
    wait(700)
    backdate_files(local, 2)
    if last == "the import":
        advance = SnapshotPublisher.push_snapshot
        monkeypatch.setattr(
            SnapshotPublisher,
            "push_snapshot",
            lambda *arguments: (prune_storage(local), advance(*arguments)),
        )
        with_photo(local, 0)
    else:
        move, steps = pruning._move_blob, [lambda: with_photo(local, 0)]
        monkeypatch.setattr(
            pruning, "_move_blob", lambda *arguments: (steps and steps.pop()(), move(*arguments))
        )
    assert prune_storage(local).photos_put_back == 1
    assert local.files.read(photo)


def test_nothing_goes_while_the_pointer_is_lost(local):
    with_photo(local, 0)
    local.files.delete("catalog/pointer.json")
    backdate_files(local, 2)
    assert prune_storage(local) == (0, 0, 0, 0)


def test_a_swap_whose_answer_was_lost_keeps_its_snapshot(local, monkeypatch):
    publish_dishes(local, build_menu(0))
    swap = local.files.compare_and_swap

    def swap_twice(*arguments):
        monkeypatch.undo()
        swap(*arguments)
        publish_dishes(local, build_menu(2))
        swap(*arguments)

    monkeypatch.setattr(local.files, "compare_and_swap", swap_twice)
    publish_dishes(local, build_menu(1))
    assert list(rollback_catalog(local.files).dishes) == build_menu(1)
