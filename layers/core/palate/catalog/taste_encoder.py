"""Encodes a dish's title, ingredients, tags and photo as a low-dimensional taste vector."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from math import hypot, sqrt
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from palate.common.arrays import (
    Column,
    Floats,
    Keys,
    Mask,
    Rows,
    expand_spans,
    find_indices,
    normalize_rows,
)
from palate.common.text import compute_hash64, normalize_tag, tokenize_words
from palate.models.dish import Dish

# The total weight of each field, regardless of its number of terms.
_TITLE_WEIGHT, _FOODS_WEIGHT, _TAGS_WEIGHT = 0.6, 0.8, 0.5
_STOP_WORDS = frozenset(
    tokenize_words("a an and the with in on of for to or de la al recipe style easy best")
)
_CHUNK_SIZE = 512


class TermBags:
    """The weighted terms of many dishes, in compressed sparse row layout."""

    def __init__(self) -> None:
        self._terms, self._weights, self._ends = array("Q"), array("f"), array("q", [0])

    @classmethod
    def from_columns(cls, get_column: Callable[[str], Column]) -> Self:
        """Load the bags from the columns that `to_columns` returns."""
        bags = cls()
        bags._terms.frombytes(get_column("bag_terms").tobytes())
        bags._weights.frombytes(get_column("bag_weights").tobytes())
        bags._ends.frombytes(get_column("bag_ends")[1:].tobytes())
        return bags

    def to_columns(self) -> dict[str, Column]:
        """Return the arrays by column name, for storage."""
        return {"bag_terms": self.terms, "bag_weights": self.weights, "bag_ends": self.ends}

    def __len__(self) -> int:
        return len(self._ends) - 1

    def add(self, dish: Dish, foods: Iterable[str]) -> None:
        """Append the bag of `dish`. `foods` are the foods that its ingredient lines name."""
        tags = {f"tag {normalize_tag(tag)}" for tag in (*dish.tags, dish.cuisine) if tag}
        title = set(tokenize_words(dish.title)) - _STOP_WORDS
        bag: dict[str, float] = {}
        for terms, weight in (
            (tags, _TAGS_WEIGHT),
            (set(foods), _FOODS_WEIGHT),
            (title, _TITLE_WEIGHT),
        ):
            for term in sorted(terms):
                bag[term] = hypot(bag.get(term, 0), weight / sqrt(len(terms)))
        self._terms.extend(map(compute_hash64, bag))
        self._weights.extend(bag.values())
        self._ends.append(len(self._terms))

    @property
    def terms(self) -> Keys:
        """The term hashes of all dishes, concatenated."""
        return np.frombuffer(self._terms, np.uint64)

    @property
    def weights(self) -> Floats:
        """The weight of each element of `terms`."""
        return np.frombuffer(self._weights, np.float32)

    @property
    def ends(self) -> Rows:
        """The offsets into `terms`: dish `i` spans `ends[i]` to `ends[i + 1]`."""
        return np.frombuffer(self._ends, np.int64)

    def compute_norms(self, term_mask: Mask | bool = True) -> Floats:
        """Return the L2 norm of each dish's weights, over the terms in `term_mask`."""
        sums = np.append(0, np.cumsum(self.weights**2 * term_mask, dtype=np.float64))
        return np.asarray(np.sqrt(np.diff(sums[self.ends])), np.float32)

    def iter_dense_matrices(self, known_terms: Keys, rows: Rows) -> Iterator[Floats]:
        """Yield dense dish-by-term weights for the sorted `known_terms`, in chunks of `rows`."""
        ends, weights = self.ends, self.weights
        for chunk in np.split(rows, range(_CHUNK_SIZE, len(rows), _CHUNK_SIZE)):
            dish_indices, term_indices = expand_spans(ends[chunk], ends[chunk + 1])
            columns, found = find_indices(known_terms, self.terms[term_indices])
            matrix = np.zeros((len(chunk), len(known_terms)), np.float32)
            matrix[dish_indices[found], columns] = weights[term_indices[found]]
            yield matrix


class TasteEncoder(NamedTuple):
    """Projection matrices, stored in the snapshot so that later dishes get comparable vectors."""

    terms: Keys
    text_axes: Floats
    text_mean: Floats
    # Without photos these have no columns.
    photo_axes: Floats
    photo_mean: Floats
    # Predicts the photo half from the text half, so that dishes do not cluster by having a photo.
    photo_from_text: Floats

    def encode_text(self, bags: TermBags) -> Floats:
        """Return the text half of each dish's taste vector."""
        matrices = bags.iter_dense_matrices(self.terms, np.arange(len(bags)))
        projected = np.concatenate([matrix @ self.text_axes for matrix in matrices])
        # Relative to the photo, a title alone gets less weight than a full recipe.
        text_weights: Floats = bags.compute_norms().clip(max=1)
        return normalize_rows(normalize_rows(projected) - self.text_mean) * text_weights[:, None]

    def encode_photos(self, photos: NDArray[np.floating]) -> Floats:
        """Project image embeddings to the photo half of the taste vector."""
        return normalize_rows(photos @ self.photo_axes - self.photo_mean)

    def encode(self, text_half: Floats, photos: NDArray[np.floating], has_photo: Mask) -> Floats:
        """Return unit taste vectors. `photos` has one row per dish that `has_photo` marks."""
        photo_half = normalize_rows(text_half @ self.photo_from_text)
        photo_half[has_photo] = self.encode_photos(photos)
        return normalize_rows(np.hstack([text_half, photo_half]))
