"""Yum-me's benchmark of FoodDist: classification and retrieval on photos that it has not seen."""

from typing import Any

import numpy as np

from palate.common.arrays import Floats, Rows
from palate.common.errors import InvalidInputError
from palate.image_model.model import LabelClassifier, compute_head_vectors
from palate_batch.photos.head import OMEGA, train_head
from palate_batch.photos.local_photos import LabelledPhotos
from palate_batch.progress import ProgressTracker, ignore_progress

_OMEGA_BY_LOSS = {"softmax": 1.0, "contrastive": 0.0, "multitask": OMEGA}
_QUERY_BATCH_SIZE = 256


def map_class_indices(train: list[str], test: list[str]) -> Rows:
    """Return the index in `train` of each dish name in `test`."""
    indices = {name.casefold(): index for index, name in enumerate(train)}
    if unknown := [name for name in test if name.casefold() not in indices]:
        raise InvalidInputError(
            f"These dishes have no photo to train on: {', '.join(unknown[:10])}."
        )
    return np.array([indices[name.casefold()] for name in test])


def evaluate_heads(
    initial_classifier: LabelClassifier,
    train: LabelledPhotos,
    test: LabelledPhotos,
    track: ProgressTracker = ignore_progress,
) -> dict[str, Any]:
    """Return top-1, top-5 and mAP without a head, with an untrained one, and for each loss."""
    classes = map_class_indices(train.names, test.names)[test.classes]

    def compute_metrics(
        classifier: LabelClassifier, vectors: Floats | None = None
    ) -> dict[str, float | None]:
        logits = classifier.compute_logits(test.vectors)
        # A tie counts against the true class.
        ranks = (logits >= logits[np.arange(len(classes)), classes, None]).sum(axis=1)
        return {
            "top1": float(np.mean(ranks <= 1)),
            "top5": float(np.mean(ranks <= 5)),
            "map": compute_mean_average_precision(
                compute_head_vectors(logits) if vectors is None else vectors, classes
            ),
        }

    heads = {
        "none": compute_metrics(initial_classifier, test.vectors),
        "untrained": compute_metrics(initial_classifier),
    }
    for name, omega in track(_OMEGA_BY_LOSS.items(), len(_OMEGA_BY_LOSS), "Heads"):
        heads[name] = compute_metrics(
            train_head(initial_classifier, train.vectors, train.classes, omega)
        )
    counts = {"dishes": len(train.names), "train": len(train.vectors), "test": len(classes)}
    train_hashes = {hash(vector.tobytes()) for vector in train.vectors}
    counts["in_both"] = sum(hash(vector.tobytes()) in train_hashes for vector in test.vectors)
    return counts | heads["multitask"] | {"heads": heads}


def compute_mean_average_precision(vectors: Floats, classes: Rows) -> float | None:
    """Return the retrieval mAP with each photo as a query against all the others."""
    precisions = []
    for start in range(0, len(vectors), _QUERY_BATCH_SIZE):
        # A head's vectors differ by amounts that float32 would round to ties.
        cosines = vectors[start : start + _QUERY_BATCH_SIZE].astype(np.float64) @ vectors.T
        for query, row in enumerate(cosines, start):
            row[query] = -np.inf
            relevant = np.sort(row[classes == classes[query]])[:0:-1]
            if len(relevant):
                ranks = len(row) - np.searchsorted(np.sort(row), relevant)
                precisions.append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
    return float(np.mean(precisions)) if precisions else None
