"""Tests for publishing a catalog while a request is in progress."""

from itertools import cycle

import pytest

from palate.storage.snapshots import SnapshotStore
from tests.support.catalogs import build_dish, publish_dishes


def build_menu(size):
    return [build_dish(f"Dal {n}", "lentils", course="main", calories=500) for n in range(size)]


@pytest.mark.parametrize("path", ["/dishes?limit=500", "/similar?dish=Dal%200&limit=500"])
def test_a_request_keeps_to_one_catalog(api, monkeypatch, path):
    diner, pointers = api.create_diner(), []
    for size in (5, 9):
        publish_dishes(api.app_context, build_menu(size))
        pointers.append(api.app_context.catalog.snapshot_store.read_pointer())
    turns = cycle(pointers)
    monkeypatch.setattr(
        SnapshotStore,
        "read_pointer",
        lambda snapshot_store: next(turns) if snapshot_store.name == "catalog" else None,
    )

    first, second = (len(diner.get(path)["dishes"]) for _ in range(2))
    assert second - first == 4
