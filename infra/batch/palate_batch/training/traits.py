"""Dish traits as model features, which also score dishes that were not in the training data."""

from typing import NamedTuple, Self

import numpy as np
from scipy import linalg, sparse

from palate.catalog.dish_table import TRAIT_KIND_MODULUS, DishTable
from palate.common.arrays import Floats, Keys, Rows, find_indices

_MIN_DISHES_PER_TRAIT = 4
_MAX_TRAITS = 3000
_RIDGE_PENALTY = 2


class TraitMatrix(NamedTuple):
    """A sparse matrix of dishes by traits, with the traits' keys."""

    # Sorted.
    keys: Keys
    # A row a dish, and a column a trait.
    matrix: sparse.csr_array

    @classmethod
    def from_catalog(cls, dish_keys: Keys, catalog: DishTable | None) -> Self:
        """Collect the traits that several dishes share. Dishes not in `catalog` have none."""
        if catalog is None:
            return cls(np.empty(0, np.uint64), sparse.csr_array((len(dish_keys), 0)))
        rows, in_catalog = catalog.find_rows(dish_keys)
        dish_indices, keys, shares = catalog.get_traits(rows)
        distinct, counts = np.unique(keys, return_counts=True)
        known_keys = distinct[select_frequent_traits(counts)]
        columns, is_found = find_indices(known_keys, keys)
        coordinates = np.flatnonzero(in_catalog)[dish_indices[is_found]], columns
        shape = len(dish_keys), len(known_keys)
        return cls(
            known_keys, sparse.csr_array((shares[is_found], coordinates), shape, dtype=np.float32)
        )

    def group_by_kind(self, dishes: Rows) -> dict[str, sparse.csr_array]:
        """Return the rows of `dishes`, as one feature group for each kind of trait."""
        matrix, kinds = self.matrix[dishes], self.keys % TRAIT_KIND_MODULUS
        return {str(kind): sparse.csr_array(matrix[:, kinds == kind]) for kind in np.unique(kinds)}

    def fit_ridge_coefficients(self, dishes: Rows, rows: Floats) -> Floats:
        """Regress `rows` on the traits of `dishes`. The last coefficient row is the intercept."""
        features = sparse.hstack([self.matrix[dishes], np.ones((len(dishes), 1))], format="csr")
        gram = (features.T @ features).toarray()
        gram[np.diag_indices(len(self.keys))] += _RIDGE_PENALTY
        return np.asarray(linalg.solve(gram, features.T @ rows, assume_a="pos"), np.float32)


def select_frequent_traits(dish_counts: Rows) -> Rows:
    """Return the indices of the traits to learn, given how many dishes have each."""
    top_indices = np.argsort(-dish_counts, kind="stable")[:_MAX_TRAITS]
    return np.sort(top_indices[dish_counts[top_indices] >= _MIN_DISHES_PER_TRAIT])
