"""Fit a catalog's taste encoder: latent semantic analysis for text, and PCA for photos."""

import numpy as np

from palate.catalog.taste_encoder import TasteEncoder, TermBags
from palate.common.arrays import Floats, Mask, normalize_rows

TEXT_DIMENSIONS = 48
PHOTO_DIMENSIONS = 48
_MAX_TERMS = 3000
# A sample of this size is enough to estimate the principal axes.
_SAMPLE_SIZE = 5000


def fit_taste_encoder(
    bags: TermBags, photo_vectors: Floats, has_photo: Mask
) -> tuple[TasteEncoder, Floats]:
    """Return the encoder and all dish vectors. `photo_vectors` has a row per true `has_photo`."""
    rng = np.random.default_rng(0)
    terms, counts = np.unique(bags.terms, return_counts=True)
    top_term_indices = np.sort(np.argsort(-counts, kind="stable")[:_MAX_TERMS])
    idf = np.log1p(len(bags) / counts[top_term_indices]).astype(np.float32)
    sample = rng.permutation(len(bags))[:_SAMPLE_SIZE]
    rows = (
        row
        for batch in bags.iter_dense_matrices(terms[top_term_indices], sample)
        for row in normalize_rows(batch * idf)
    )
    weights = np.empty((len(sample), len(top_term_indices)), np.float32)
    for index, row in enumerate(rows):
        weights[index] = row
    text_axes = _compute_principal_axes(weights - weights.mean(axis=0), TEXT_DIMENSIONS, rng)

    photo_sample = photo_vectors[rng.permutation(len(photo_vectors))[:_SAMPLE_SIZE]]
    photo_centre = photo_sample.sum(axis=0) / max(len(photo_sample), 1)
    photo_axes = _compute_principal_axes(photo_sample - photo_centre, PHOTO_DIMENSIONS, rng)
    encoder = TasteEncoder(
        terms=terms[top_term_indices],
        text_axes=idf[:, None] * text_axes,
        text_mean=normalize_rows(weights @ text_axes).mean(axis=0),
        photo_axes=photo_axes,
        photo_mean=photo_centre @ photo_axes,
        photo_from_text=np.empty(0),
    )

    text = encoder.encode_text(bags)
    text_with_photo = text[has_photo]
    ridge = text_with_photo.T @ text_with_photo + np.eye(text.shape[1], dtype=np.float32)
    coefficients = np.linalg.solve(ridge, text_with_photo.T @ encoder.encode_photos(photo_vectors))
    encoder = encoder._replace(photo_from_text=coefficients)
    return encoder, encoder.encode(text, photo_vectors, has_photo)


def _compute_principal_axes(matrix: Floats, axis_count: int, rng: np.random.Generator) -> Floats:
    """Return the leading right singular vectors, as columns, by a randomised SVD.

    scikit-learn has this too, but is many times the size of the demo's other dependencies.
    """
    if not matrix.size:
        return np.empty((matrix.shape[1], 0), np.float32)
    sketch: Floats = rng.standard_normal((matrix.shape[1], axis_count + 16), np.float32)
    for _ in range(3):
        sketch = np.linalg.qr(matrix.T @ (matrix @ sketch)).Q
    directions = np.linalg.svd(matrix @ sketch, full_matrices=False).Vh
    return np.asarray(sketch @ directions[:axis_count].T, np.float32)
