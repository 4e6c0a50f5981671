"""A design matrix in blocks, so that a dish's features are stored once and not once a rating."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from palate.common.arrays import Floats, Rows


class FeatureBlock(NamedTuple):
    """The features of one kind of entity in a rating: its user, its dish or its context."""

    # A row for each entity, and a column for each feature.
    features: sparse.csr_array
    # Each feature's group. The features of a group share their prior.
    groups: Rows

    @classmethod
    def from_groups(cls, groups: Sequence[sparse.csr_array]) -> Self:
        """Concatenate feature groups, each with a row per entity, into one block."""
        features = sparse.csr_array(sparse.hstack(groups, format="csr", dtype=np.float32))
        sizes = [group.shape[1] for group in groups if group.shape[1]]
        return cls(features, np.repeat(np.arange(len(sizes)), sizes))

    @property
    def is_identity(self) -> bool:
        """Whether the feature matrix is the identity matrix."""
        rows, columns = self.features.shape
        return rows == columns and not (self.features != encode_one_hot(np.arange(rows), rows)).nnz

    def compute_summaries(self, parameters: Floats) -> Floats:
        """Compute each row's `[a, q]` (see `kernels`) from each feature's `[weight, factors]`."""
        sums: Floats = self.features @ parameters
        self_interactions = self.features.power(2) @ (parameters[:, 1:] ** 2).sum(axis=1)
        sums[:, 0] += ((sums[:, 1:] ** 2).sum(axis=1) - self_interactions) / 2
        return sums


def encode_one_hot(codes: Rows, count: int) -> sparse.csr_array:
    """Encode `codes` as one-hot rows of `count` columns. A negative code gives a zero row."""
    rows = np.flatnonzero(codes >= 0)
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_array((ones, (rows, codes[rows])), shape=(len(codes), count))
