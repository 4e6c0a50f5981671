"""Calibrate the food gate's threshold on one photo set, and evaluate it on another.

python benchmarks/photos_gate.py DATASETS OTHER_PHOTOS

OTHER_PHOTOS is a directory of images without food that are not in DATASETS/nonfood.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from photos_drawn import draw_non_food_image

from palate.storage.filesystem import LocalBlobStore
from palate_batch.photos.local_photos import embed_files_with_cache, find_photo_files
from palate_batch.photos.model import SiglipModel
from palate_batch.photos.zero_shot import build_food_gate
from palate_cli.terminal import print_message, track_progress

datasets, other_photos = map(Path, sys.argv[1:])
model = SiglipModel(None, print_message)

with TemporaryDirectory() as scratch:
    gate = build_food_gate(model, LocalBlobStore(Path(scratch)), track_progress)

    def embed_directories(*directories):
        paths = [path for directory in directories for path in find_photo_files(directory)]
        return np.stack(
            list(track_progress(embed_files_with_cache(paths, model), len(paths), "Photos"))
        )

    def embed_logos(seeds):
        directory = Path(scratch, str(seeds.start))
        for seed in seeds:
            LocalBlobStore(directory).write(f"{seed}.png", draw_non_food_image(seed))
        return embed_directories(directory)

    def print_pass_rate(name, photos):
        passed = gate.is_food(photos)
        print(f"  {name}: {passed.sum()} of {len(passed)} pass, {passed.mean():.2%}")

    food = embed_directories(
        *(datasets / name for name in ("food101/train", "open-recipes", "liking"))
    )
    # Graphics are well separated from food, so their threshold is 0. The `things` threshold brings
    # total rejections to 1% of these photos, since about that many show a pan, a menu or a face.
    scores = np.where(gate.graphics.is_food(food), gate.things.score_photos(food), -np.inf)
    best = round(float(np.quantile(scores, 0.01)), 3)
    if best != gate.things.threshold:
        sys.exit(f"Put things = {best} in gate.toml, and run this again.")
    print("The photos that the gate was made with:")
    print_pass_rate("food", food)
    print_pass_rate("other", embed_directories(other_photos))
    print_pass_rate("drawn", embed_logos(range(100)))
    print("Others:")
    for name in ("food101/test", "epicurious", "nonfood"):
        print_pass_rate(name, embed_directories(datasets / name))
    print_pass_rate("drawn", embed_logos(range(1000, 1200)))
