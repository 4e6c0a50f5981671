"""Projects a photo into the taste vector space of a catalog's dishes."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Protocol

import numpy as np

from palate.catalog.snapshot import Catalog
from palate.catalog.taste_encoder import TasteEncoder, TermBags
from palate.common.arrays import Floats, find_first_rows, normalize_rows
from palate.image_model.model import compute_softmax
from palate.models.dish import Dish

# Rows are in random order, so this many are a representative sample of a larger catalog.
_SAMPLE_SIZE = 4096
# The temperature of the softmax that weights dishes by cosine similarity to the photo.
_SOFTMAX_TEMPERATURE = 0.1
# The weight of the labels relative to visually similar dishes. By appearance alone, a pizza is as
# close to a cherry pie as to another pizza.
_LABELS_WEIGHT = 3


class EmbeddedPhoto(Protocol):
    """A photo with an image embedding and predicted labels."""

    @property
    def tower(self) -> str:
        """The name of the image tower that computed `embedding`."""

    @property
    def embedding(self) -> Floats:
        """The tower's embedding of the photo."""

    @property
    def labels(self) -> Mapping[str, float]:
        """The probability of each predicted label."""


def compute_taste_vectors(catalog: Catalog, photos: Sequence[EmbeddedPhoto]) -> Floats:
    """Return a taste vector for each photo that has a comparable embedding or known labels.

    Other photos are omitted. An embedding is comparable only if the catalog has photos that were
    embedded by the same tower.
    """
    encoder = catalog.encoder
    text_halves = _LABELS_WEIGHT * _encode_labels(encoder, photos)
    is_comparable = np.array([photo.tower == catalog.manifest.photo_model for photo in photos])
    embeddings = np.zeros((0, len(encoder.photo_axes)), np.float32)
    if is_comparable.any():
        embeddings = np.stack([photo.embedding for photo in compress(photos, is_comparable)])
        text_halves[is_comparable] += _infer_text_from_neighbors(
            catalog, encoder.encode_photos(embeddings)
        )
    is_encodable = is_comparable | text_halves.any(axis=1)
    return np.compress(
        is_encodable, encoder.encode(normalize_rows(text_halves), embeddings, is_comparable), axis=0
    )


def _encode_labels(encoder: TasteEncoder, photos: Sequence[EmbeddedPhoto]) -> Floats:
    """Encode each photo's labels as dish titles, weighted by probability; unknown ones add 0."""
    bags, names = TermBags(), sorted({name for photo in photos for name in photo.labels})
    for name in names:
        bags.add(Dish(id=name, title=name), ())
    matrices = bags.iter_dense_matrices(encoder.terms, np.arange(len(names)))
    is_known = np.concatenate([matrix.any(axis=1) for matrix in matrices])
    probabilities = np.array([[photo.labels.get(name, 0) for name in names] for photo in photos])
    return np.asarray(probabilities * is_known @ encoder.encode_text(bags), np.float32)


def _infer_text_from_neighbors(catalog: Catalog, photo_halves: Floats) -> Floats:
    """Average the text halves of similar-looking dishes, which add ingredient information."""
    dishes, text_width = catalog.dishes, catalog.encoder.text_axes.shape[1]
    sample = dishes.vectors[find_first_rows(dishes.has_photo, _SAMPLE_SIZE)]
    weights = compute_softmax(
        photo_halves @ normalize_rows(sample[:, text_width:]).T / _SOFTMAX_TEMPERATURE
    )
    return normalize_rows(weights @ sample[:, :text_width])
