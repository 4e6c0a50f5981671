"""Evaluate the calorie estimate on Epicurious recipes held out from the catalog.

python benchmarks/photos_nutrition.py DATASETS SCRATCH [MOST_DISHES]

Each fifth of the recipes is held out in turn. SCRATCH is a data directory that caches the vectors.
"""

import sys
from hashlib import sha256
from pathlib import Path

import numpy as np

from palate.bootstrap import create_local_context
from palate.image_model.nutrition import estimate_nutrition
from palate.image_model.projection import compute_taste_vectors
from palate.models.nutrients import Nutrient
from palate_batch.catalog.jobs import CatalogImportSettings, import_catalog
from palate_batch.importers import ReadOptions, read_catalog
from palate_batch.photos.jobs import build_zero_shot_model
from palate_batch.photos.labels import load_default_labels
from palate_batch.photos.model import SiglipModel
from palate_batch.photos.prepare import prepare_photos
from palate_cli.terminal import print_message, track_progress

datasets, scratch = map(Path, sys.argv[1:3])
max_photo_count = int(sys.argv[3]) if sys.argv[3:] else None
app_context, source = create_local_context(scratch), SiglipModel(None, print_message)
model = build_zero_shot_model(app_context.files, source, load_default_labels(), track_progress)
entries = read_catalog(datasets / "epicurious/recipes.jsonl", ReadOptions()).entries
entries.sort(key=lambda entry: sha256(entry.dish.id.encode()).digest())
folds = np.array([int(sha256(entry.dish.id.encode()).hexdigest(), 16) % 5 for entry in entries])
calories = np.array([e.dish.nutrition.amounts.get(Nutrient.CALORIES, np.nan) for e in entries])


def evaluate_fold(fold, photo_model):
    """Compute each held-out recipe's calories, the catalog's median, and the estimate."""
    kept = np.flatnonzero(folds != fold)[:max_photo_count]
    settings = CatalogImportSettings(
        source="benchmark", model=photo_model, confirm_drop=lambda *_: None
    )
    import_catalog(app_context.files, [entries[index] for index in kept], settings, track_progress)
    catalog, median = app_context.catalog.get(), np.median(calories[kept][calories[kept] <= 2500])
    held = np.flatnonzero((folds == fold) & (calories <= 2500))
    photos = prepare_photos([entries[index].photo for index in held], app_context.files, source)
    for truth, photo in zip(calories[held], photos, strict=True):
        sight = model.predict(photo.vector)
        if sight.is_food and len(vectors := compute_taste_vectors(catalog, [sight])):
            ranges = estimate_nutrition(catalog.dishes, catalog.dishes.vectors @ vectors[0])
            yield truth, median, *ranges[Nutrient.CALORIES]


def print_errors(name, rows):
    truth, median, low, likely, high = np.array(rows).T
    error, plain = np.abs(likely - truth).mean(), np.abs(median - truth).mean()
    print(
        f"{name}: {len(truth)} photos, MAE {error:.0f} kcal against {plain:.0f}, "
        f"{1 - error / plain:.1%} less; {np.mean((low <= truth) & (truth <= high)):.1%} in a range "
        f"{np.median(high - low):.0f} kcal wide"
    )


if __name__ == "__main__":
    trials = [list(evaluate_fold(fold, source)) for fold in range(5)]
    for fold, rows in enumerate(trials):
        print_errors(f"fifth {fold}", rows)
    print_errors("all", np.vstack(trials))
    print_errors("fifth 0, catalog without the model", list(evaluate_fold(0, None)))
