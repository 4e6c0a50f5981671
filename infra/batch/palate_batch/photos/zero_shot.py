"""Zero-shot classifiers from the text embeddings of the food gate's prompts and of dish names."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files as package_files

import numpy as np

from palate.catalog.photos import compute_content_hash
from palate.common.arrays import Floats, normalize_rows
from palate.image_model.food_filter import ContrastClassifier, FoodFilter
from palate.image_model.model import LabelClassifier
from palate.storage.blobs import BlobStore
from palate_batch.photos.model import SiglipModel
from palate_batch.progress import ProgressTracker

_PROMPT_TEMPLATES = ("{}", "a photo of {}, a type of food.", "{} at a restaurant")
_MAX_LABELS_FOR_ALL_TEMPLATES = 300
_RIDGE_PENALTY = 0.006
_GATE_CONFIG_PATH = package_files(__package__) / "data" / "gate.toml"


def build_food_gate(model: SiglipModel, files: BlobStore, track: ProgressTracker) -> FoodFilter:
    """Build the filter that rejects non-food images.

    The prompts' vectors are cached in `files`, so that a rerun on another computer needs no model.
    """
    gate = tomllib.loads(_GATE_CONFIG_PATH.read_text("utf-8"))
    prompts = [
        *(f"a photo of {subject}." for subject in gate["food"] + gate["things"]),
        *gate["graphics"],
        # The model reads text, and would classify a logo that says "pizza" as pizza.
        *(f'the words "{food}" on a plain background.' for food in gate["food"]),
    ]
    name = f"photo-cache/v1/gates/{model.name}/{compute_content_hash(repr(prompts).encode())}"
    stored = files.read(name)
    if stored is None:
        stored = model.embed_texts(prompts, track).tobytes()
        files.write(name, stored)
    vectors = np.frombuffer(stored, "<f4").reshape(len(prompts), -1)
    food, other = np.split(vectors, [len(gate["food"])])
    return FoodFilter(
        things=_fit_discriminant(food, other[: -len(food)], gate["thresholds"]["things"]),
        graphics=_fit_discriminant(
            food, other[len(gate["things"]) :], gate["thresholds"]["graphics"]
        ),
    )


def _fit_discriminant(food: Floats, other: Floats, threshold: float) -> ContrastClassifier:
    """Fit a ridge discriminant between `food` and `other`, weighting the two sets equally."""
    centred = np.vstack([food, other]) - (food.mean(axis=0) + other.mean(axis=0)) / 2
    weights = np.repeat([1 / len(food), 1 / len(other)], [len(food), len(other)])
    scatter = centred.T * weights @ centred + _RIDGE_PENALTY * np.eye(centred.shape[1])
    direction = np.linalg.solve(scatter, food.mean(axis=0) - other.mean(axis=0))
    return ContrastClassifier(food, other, normalize_rows(direction[None])[0], np.array(threshold))


def build_zero_shot_classifier(
    model: SiglipModel, names: Sequence[str], track: ProgressTracker
) -> LabelClassifier:
    """Build a classifier from the mean prompt embedding of each of `names`."""
    # More templates are slightly more accurate, but too slow for a long list.
    templates = (
        _PROMPT_TEMPLATES if len(names) <= _MAX_LABELS_FOR_ALL_TEMPLATES else _PROMPT_TEMPLATES[:1]
    )
    prompts = [template.format(name) for template in templates for name in names]
    vectors = model.embed_texts(prompts, track).reshape(len(templates), len(names), -1)
    return LabelClassifier.from_text_vectors(tuple(names), normalize_rows(vectors.sum(axis=0)))
