"""Compute the paper's taste map: t-SNE of a bounded sample, with the other dishes interpolated.

See van der Maaten and Hinton, "Visualizing Data using t-SNE". scikit-learn has it too, but is many
times the size of the demo's other dependencies.
"""

import numpy as np

from palate.catalog.snapshot import Catalog
from palate.common.arrays import Floats
from palate.image_model.model import compute_softmax

# Each iteration is quadratic in the sample size. This many dishes fill a screen-sized grid.
SAMPLE_SIZE = 1000
_PERPLEXITY = 30
_ITERATION_COUNT = 300
_EARLY_EXAGGERATION_ITERATIONS, _EXAGGERATION = 75, 12
_BATCH_SIZE = 4096
# The temperature of the interpolation weights. It is low, or dishes would fall between clusters.
_SOFTMAX_TEMPERATURE = 0.02


def get_map_points(catalog: Catalog) -> Floats:
    """Return the catalog's stored map points, or compute them if it has none."""
    stored = catalog.map_points
    return compute_map_points(catalog.dishes.vectors) if stored is None else stored


def compute_map_points(vectors: Floats) -> Floats:
    """Map unit `vectors` into the unit square. The first `SAMPLE_SIZE` are the t-SNE sample."""
    sample = np.asarray(vectors[:SAMPLE_SIZE], np.float32)
    if len(sample) < 3:
        return np.linspace([0.25, 0.5], [0.75, 0.5], len(sample), dtype=np.float32)
    points = _run_tsne(_compute_affinities(sample), _initialize_points(sample))
    low, high = points.min(axis=0), points.max(axis=0)
    points = (points - (low + high) / 2) / np.maximum(high - low, 1e-6) + 0.5
    interpolated = (
        compute_softmax(vectors[start : start + _BATCH_SIZE] @ sample.T / _SOFTMAX_TEMPERATURE)
        @ points
        for start in range(SAMPLE_SIZE, len(vectors), _BATCH_SIZE)
    )
    return np.concatenate([points, *interpolated], dtype=np.float32).clip(0, 1)


def _compute_affinities(sample: Floats) -> Floats:
    """Return symmetric affinities, bisecting each Gaussian's precision to the target perplexity."""
    cosines = sample @ sample.T
    np.fill_diagonal(cosines, -1e4)
    target_entropy = np.log(min(_PERPLEXITY, len(sample) / 3))
    log_precisions, step = np.full((len(sample), 1), 3, np.float32), 2.0
    for _ in range(12):
        probabilities = compute_softmax(cosines * np.exp(log_precisions))
        entropies = -(probabilities * np.log(probabilities + 1e-30)).sum(axis=1, keepdims=True)
        log_precisions += step * np.sign(entropies - np.float32(target_entropy))
        step /= 2
    return (probabilities + probabilities.T) / (2 * len(sample))


def _initialize_points(sample: Floats) -> Floats:
    """Initialise from the first two principal components, so that the map is deterministic."""
    centred = sample - sample.mean(axis=0)
    components = np.linalg.svd(centred, full_matrices=False).U[:, :2]
    points = np.zeros((len(sample), 2), np.float32)
    points[:, : components.shape[1]] = components * 1e-3
    return points


def _run_tsne(affinities: Floats, points: Floats) -> Floats:
    velocity, ones = np.zeros_like(points), np.ones((len(points), 1), np.float32)
    exaggerated = _EXAGGERATION * affinities
    for step in range(_ITERATION_COUNT):
        is_early = step < _EARLY_EXAGGERATION_ITERATIONS
        squares = np.square(points).sum(axis=1, keepdims=True)
        # One product gives every 1 + squared distance.
        kernel = np.hstack([squares + 1, ones, -2 * points]) @ np.hstack([ones, squares, points]).T
        np.reciprocal(kernel, out=kernel)
        forces = kernel * (-1 / max(kernel.sum() - len(points), 1e-6))
        forces += exaggerated if is_early else affinities
        forces *= kernel
        sums = forces @ np.hstack([points, ones])
        learning_rate = len(points) / (_EXAGGERATION if is_early else 1)
        velocity = (0.5 if is_early else 0.8) * velocity + learning_rate * (
            sums[:, :2] - sums[:, 2:] * points
        )
        points = points + velocity
    return points
