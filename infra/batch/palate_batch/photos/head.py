"""Yum-me's multitask training, Equations 11 and 12, as a head on the frozen image tower.

The paper shares a network between a softmax loss and a contrastive loss. Here they share one
layer: the softmax loss reads its logits, and the contrastive loss the vector made of them.
"""

from typing import NamedTuple

import numpy as np

from palate.common.arrays import Floats, Rows
from palate.image_model.model import (
    PROBABILITY_EXPONENT,
    LabelClassifier,
    compute_head_vectors,
    compute_softmax,
)
from palate_batch.progress import ProgressTracker, ignore_progress

# The softmax loss's share in Equation 12, and the margin in Equation 11. The contrastive loss is
# by far the smaller of the two, so this gives them about equal influence.
OMEGA = 0.05
MARGIN = 1.0
# The paper draws ten dissimilar pairs for each similar one.
_SIMILAR_PAIR_FRACTION = 1 / 11
_BATCH_SIZE = 256
_MIN_STEPS = 400
_EPOCHS = 20
_MOMENTUM = 0.9
# Each loss's regularisation toward the zero-shot weights. It decreases with the photo count.
_SOFTMAX_PRIOR, _CONTRASTIVE_PRIOR = 100.0, 1.0
_SHRINKAGE = 0.6
_MAX_TUNING_PHOTOS = 4000


class _Hyperparameters(NamedTuple):
    # The scale of the zero-shot weights, and the strength of the regularisation toward them.
    zero_shot_weight: float
    regularization: float
    learning_rate: float


# "Pad thai" tells the model more than a dozen photos do, and "special no. 3" misleads it.
_HYPERPARAMETER_GRID = (
    _Hyperparameters(1, 1, 0.05),
    _Hyperparameters(1, 0.1, 0.3),
    _Hyperparameters(0.4, 0.1, 0.3),
    _Hyperparameters(0, 0.02, 0.5),
)


def train_head(
    initial_classifier: LabelClassifier,
    photos: Floats,
    classes: Rows,
    omega: float = OMEGA,
    track: ProgressTracker = ignore_progress,
) -> LabelClassifier:
    """Train a classifier from the zero-shot `initial_classifier` and the embeddings `photos`.

    `classes` is each photo's index in the classifier's names, and `omega` the weight of the softmax
    loss. The weight of the zero-shot prior is chosen on held-out photos.
    """
    hyperparameters = _HYPERPARAMETER_GRID[0]
    order = np.random.default_rng(0).permutation(len(photos))[:_MAX_TUNING_PHOTOS]
    # One photo of each dish stays in the training set.
    spare_indices = np.delete(order, np.unique(classes[order], return_index=True)[1])
    if len(validation_indices := spare_indices[: len(order) // 4]):
        train_indices = np.setdiff1d(order, validation_indices)

        def compute_validation_loss(hyperparameters: _Hyperparameters) -> float:
            candidate = _fit_head(
                initial_classifier,
                photos[train_indices],
                classes[train_indices],
                omega,
                hyperparameters,
                ignore_progress,
            )
            probabilities = compute_softmax(candidate.compute_logits(photos[validation_indices]))[
                np.arange(len(validation_indices)), classes[validation_indices]
            ]
            # Bounded, so that a few mislabelled photos do not dominate.
            return float(-np.log(probabilities + 0.01).mean())

        hyperparameters = min(
            track(_HYPERPARAMETER_GRID, len(_HYPERPARAMETER_GRID), "Trials"),
            key=compute_validation_loss,
        )
    return _fit_head(initial_classifier, photos, classes, omega, hyperparameters, track)


def _fit_head(
    initial_classifier: LabelClassifier,
    photos: Floats,
    classes: Rows,
    omega: float,
    hyperparameters: _Hyperparameters,
    track: ProgressTracker,
) -> LabelClassifier:
    random, weights = (
        np.random.default_rng(0),
        hyperparameters.zero_shot_weight * initial_classifier.weights,
    )
    centre, whitening = photos.mean(axis=0), _compute_whitening_matrix(photos, classes)
    inputs, zero_shot_logits = (photos - centre) @ whitening, photos @ weights
    decay = (
        hyperparameters.regularization
        * (omega * _SOFTMAX_PRIOR + (1 - omega) * _CONTRASTIVE_PRIOR)
        / len(photos)
    )
    # Not zero, where all vectors would be equal and the distances would have no gradient.
    weight_delta = 1e-3 * random.standard_normal(weights.shape, np.float32)
    velocity = np.zeros_like(weight_delta)
    step_count = max(_MIN_STEPS, _EPOCHS * len(photos) // _BATCH_SIZE)
    for step in track(range(step_count), step_count, "Training"):
        batch = random.choice(len(photos), min(_BATCH_SIZE, len(photos)), replace=False)
        _, gradient = compute_multitask_loss(
            zero_shot_logits[batch] + inputs[batch] @ weight_delta, classes[batch], omega
        )
        velocity = _MOMENTUM * velocity + inputs[batch].T @ gradient + decay * weight_delta
        weight_delta -= hyperparameters.learning_rate * (1 - step / step_count) * velocity
    learned_weights = whitening @ weight_delta
    return LabelClassifier(
        initial_classifier.names, weights + learned_weights, -centre @ learned_weights
    )


def compute_multitask_loss(logits: Floats, classes: Rows, omega: float) -> tuple[float, Floats]:
    """Return Equation 12 for a batch, and its gradient with respect to the logits."""
    softmax_loss, softmax_gradient = _compute_softmax_loss(logits, classes)
    contrastive_loss, contrastive_gradient = _compute_contrastive_loss(logits, classes)
    return (
        omega * softmax_loss + (1 - omega) * contrastive_loss,
        omega * softmax_gradient + (1 - omega) * contrastive_gradient,
    )


def _compute_softmax_loss(logits: Floats, classes: Rows) -> tuple[float, Floats]:
    probabilities, true_class_indices = compute_softmax(logits), (np.arange(len(classes)), classes)
    loss = -np.log(np.maximum(probabilities[true_class_indices], 1e-30)).mean()
    probabilities[true_class_indices] -= 1
    return float(loss), probabilities / len(classes)


def _compute_contrastive_loss(logits: Floats, classes: Rows) -> tuple[float, Floats]:
    """Compute Equation 11 over every pair in the batch, weighted to the paper's pair ratio."""
    vectors = compute_head_vectors(logits)
    distances = np.sqrt(np.maximum(2 - 2 * vectors @ vectors.T, 1e-6))
    dissimilar = classes[:, None] != classes
    similar = ~dissimilar & ~np.eye(len(classes), dtype=bool)
    pair_weights = (
        similar * (_SIMILAR_PAIR_FRACTION / max(similar.sum(), 1))
        + dissimilar * ((1 - _SIMILAR_PAIR_FRACTION) / max(dissimilar.sum(), 1))
    ).astype(np.float32)
    # How far each pair is from where it should be: together, or past the margin.
    excess = np.where(dissimilar, np.minimum(distances - MARGIN, 0), distances)
    pair_gradients = pair_weights * excess / distances
    vector_gradients = 2 * (
        pair_gradients.sum(axis=1, keepdims=True) * vectors - pair_gradients @ vectors
    )
    vector_gradients -= vectors * (vector_gradients * vectors).sum(axis=1, keepdims=True)
    return float(
        (pair_weights * excess**2).sum() / 2
    ), PROBABILITY_EXPONENT * vector_gradients * vectors


def _compute_whitening_matrix(photos: Floats, classes: Rows) -> Floats:
    """Return a matrix that suppresses within-class variation, such as the background."""
    sums = np.zeros((classes.max() + 1, photos.shape[1]), np.float32)
    np.add.at(sums, classes, photos)
    within = photos - sums[classes] / np.bincount(classes)[classes, None].astype(np.float32)
    eigenvalues, axes = np.linalg.eigh(within.T @ within / len(photos))
    shrunk = (1 - _SHRINKAGE) * eigenvalues + _SHRINKAGE * photos.var(axis=0).mean()
    return np.asarray(axes / np.sqrt(np.maximum(shrunk, 1e-9)), np.float32)
