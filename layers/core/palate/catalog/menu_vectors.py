"""Taste vectors for menu dishes, which are added after the catalog's encoder was fitted."""

import numpy as np

from palate.catalog.taste_encoder import TasteEncoder, TermBags
from palate.common.arrays import Floats, find_indices, normalize_rows

_DEFAULT_DIMENSIONS = 96
_HASH_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)


def encode_menu_dishes(bags: TermBags, encoder: TasteEncoder | None) -> Floats:
    """Return unit taste vectors, using a random projection for terms that `encoder` lacks.

    Dishes that share unknown terms, as in another language, are therefore still similar, and no
    catalog is required.
    """
    if encoder is None:
        return _compute_hashed_vectors(bags, bags.weights, _DEFAULT_DIMENSIONS)
    known_mask = find_indices(encoder.terms, bags.terms)[1]
    no_photos = np.empty((0, len(encoder.photo_axes))), np.zeros(len(bags), bool)
    encoded = encoder.encode(encoder.encode_text(bags), *no_photos)
    hashed = _compute_hashed_vectors(bags, bags.weights * ~known_mask, encoded.shape[1])
    return normalize_rows(
        bags.compute_norms(known_mask)[:, None] * encoded
        + bags.compute_norms(~known_mask)[:, None] * hashed
    )


def _compute_hashed_vectors(bags: TermBags, weights: Floats, dimensions: int) -> Floats:
    """Project `bags` with random signs: the bits of each term's hash and of an odd multiple."""
    bits = np.unpackbits(
        np.column_stack([bags.terms, bags.terms * _HASH_MULTIPLIER]).view(np.uint8)
    )
    signs = bits.reshape(-1, 128)[:, :dimensions] * np.float32(2) - 1
    sums = np.vstack([np.zeros(dimensions), np.cumsum(signs * weights[:, None], axis=0)])
    return normalize_rows(np.diff(sums[bags.ends], axis=0))
