"""Array type aliases, and selection and search helpers."""

from collections.abc import Iterable
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

Column = NDArray[Any]
# A stream of named columns, so that only one need be in memory. A byte column may be a file.
Columns = Iterable[tuple[str, Column | IO[bytes]]]
Floats = NDArray[np.floating[Any]]
Keys = NDArray[np.uint64]
Mask = NDArray[np.bool_]
# Indices into a `DishTable`. They change with every catalog, so stored data uses keys.
Rows = NDArray[np.integer[Any]]


def find_smallest_indices(values: Floats, count: int) -> Rows:
    """Return the indices of the `count` smallest values, ascending. The lower index wins a tie."""
    if count <= 0:
        return np.empty(0, np.intp)
    indices = np.arange(len(values))
    if count < len(values):
        indices = np.flatnonzero(values <= np.partition(values, count - 1)[count - 1])
    return indices[np.argsort(values[indices], kind="stable")[:count]]


def find_first_rows(mask: Mask, count: int) -> Rows:
    """Return the indices of the first `count` true values, without scanning the whole mask."""
    end = 2 * count
    while len(indices := np.flatnonzero(mask[:end])) < count and end < len(mask):
        end *= 4
    return indices[:count]


def find_indices(sorted_keys: Keys | Rows, query_keys: Keys | Rows) -> tuple[Rows, Mask]:
    """Return the indices of `query_keys` in `sorted_keys`, and a mask of the keys present."""
    indices = np.searchsorted(sorted_keys, query_keys)
    is_present = indices < len(sorted_keys)
    is_present[is_present] = sorted_keys[indices[is_present]] == query_keys[is_present]
    return indices[is_present], is_present


def expand_spans(starts: Rows, ends: Rows) -> tuple[Rows, Rows]:
    """Return two arrays over all elements of the spans: the span's index and the element's."""
    lengths = ends - starts
    span_indices = np.repeat(np.arange(len(starts)), lengths)
    return span_indices, np.arange(len(span_indices)) + np.repeat(
        ends - np.cumsum(lengths), lengths
    )


def normalize_rows(vectors: NDArray[np.floating]) -> Floats:
    """Scale each row to unit length, as float32. A zero row stays zero."""
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(norms, 1e-6), np.float32)
