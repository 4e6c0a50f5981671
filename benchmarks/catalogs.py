"""Catalog generators for the benchmarks."""

import json
import random
from pathlib import Path

import numpy as np

from palate.bootstrap import create_local_context
from palate.catalog.snapshot import create_catalog_store
from palate.common.arrays import normalize_rows
from palate.context import AppContext
from palate.services.dish_lookup import get_dishes
from palate_batch.catalog.build import build_snapshot
from palate_batch.catalog.jobs import CatalogImportSettings, import_catalog
from palate_batch.catalog.photo_import import PhotoImportResult
from palate_batch.importers import DishEntry, ReadOptions, read_catalog
from palate_batch.progress import ignore_progress
from palate_batch.publisher import SnapshotPublisher
from palate_cli.server import SAMPLE_CATALOG_PATH

NUTRIENTS = ("calories", "protein", "fat", "saturated_fat", "carbohydrate", "sugar", "fibre")


def write_catalog(path: Path, size: int) -> Path:
    """Write sample dishes, varying their amounts and adding another's side to limit duplicates."""
    sample = [json.loads(line) for line in SAMPLE_CATALOG_PATH.read_text("utf-8").splitlines()]
    rng = random.Random(size)

    def randomize_quantity(line):
        first, _, rest = line.partition(" ")
        return f"{rng.randint(1, 500)} {rest}" if first.isdigit() else line

    with path.open("w", encoding="utf-8") as file:
        for number in range(size):
            main, side = rng.sample(sample, 2)
            portion = rng.uniform(0.7, 1.4)
            dish = main | {name: round(main[name] * portion, 1) for name in NUTRIENTS}
            dish["id"] = f"dish-{number}"
            dish["title"] = f"{main['title']} with {side['title']}"
            lines = main["ingredients"] + side["ingredients"][:3]
            dish["ingredients"] = list(map(randomize_quantity, lines))
            print(json.dumps(dish), file=file)
    return path


def publish_text(catalog: Path, directory: str):
    """Import a catalog without its photos, and return its `Dishes`."""
    app_context = create_local_context(Path(directory))
    entries = [DishEntry(e.dish, e.location) for e in read_catalog(catalog, ReadOptions()).entries]
    import_catalog(app_context.files, entries, CatalogImportSettings(source=catalog.name))
    return get_dishes(app_context)


def publish_with_photo_vectors(size: int, directory: Path) -> AppContext:
    """Publish a generated catalog with synthetic photo vectors, for full-length taste vectors."""
    app_context = create_local_context(directory)
    if app_context.catalog.get() is None:
        reading = read_catalog(write_catalog(directory / "made.jsonl", size), ReadOptions())
        dishes = [entry.dish for entry in reading.entries]
        photos = np.random.default_rng(0).standard_normal((size, 64), np.float32)
        photo_result = PhotoImportResult(dishes, np.ones(size, bool), normalize_rows(photos))
        snapshot_id, _ = build_snapshot(
            app_context.files, photo_result, "", "made", False, ignore_progress
        )
        SnapshotPublisher(create_catalog_store(app_context.files)).push_snapshot(snapshot_id)
    return app_context
