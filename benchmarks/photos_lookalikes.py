"""Measure how often photo search returns the photo's class: Food-101 photos, Epicurious dishes.

python benchmarks/photos_lookalikes.py DATASETS SCRATCH [SPLIT]

A dish matches if its title has the words of the photo's class. Classes with under three matches
are excluded. SCRATCH is a data directory that caches the vectors.
"""

import sys
from pathlib import Path

import numpy as np

from palate.bootstrap import create_local_context
from palate.image_model.projection import compute_taste_vectors
from palate_batch.catalog.jobs import CatalogImportSettings, import_catalog
from palate_batch.importers import ReadOptions, read_catalog
from palate_batch.photos.jobs import build_zero_shot_model
from palate_batch.photos.labels import load_default_labels
from palate_batch.photos.local_photos import embed_files_with_cache, group_photos_by_label
from palate_batch.photos.model import SiglipModel
from palate_cli.terminal import print_message, track_progress

datasets, scratch = map(Path, sys.argv[1:3])
split = sys.argv[3] if sys.argv[3:] else "test"
app_context, source = create_local_context(scratch), SiglipModel(None, print_message)
entries = read_catalog(datasets / "epicurious/recipes.jsonl", ReadOptions()).entries
import_catalog(
    app_context.files,
    entries,
    CatalogImportSettings(source="benchmark", model=source),
    track_progress,
)
catalog, model = (
    app_context.catalog.get(),
    build_zero_shot_model(app_context.files, source, load_default_labels()),
)
titles = [catalog.dishes.get_dish(row).title.lower() for row in range(len(catalog.dishes))]

found = {}
for name, paths in group_photos_by_label(datasets / "food101" / split, print_message).items():
    stems = [word.rstrip("s") for word in name.split() if word != "and"]
    of_its_kind = np.array([all(stem in title for stem in stems) for title in titles])
    if of_its_kind.sum() >= 3:
        sights = [
            sight
            for sight in map(model.predict, embed_files_with_cache(paths, source))
            if sight.is_food
        ]
        scores = compute_taste_vectors(catalog, sights) @ catalog.dishes.vectors.T
        found[name] = of_its_kind[np.argsort(-scores)[:, :5]]
hits = np.vstack(list(found.values()))
print(
    f"{len(hits)} photos of {len(found)} classes: first {hits[:, 0].mean():.1%}, "
    f"among five {hits.any(axis=1).mean():.1%}"
)
