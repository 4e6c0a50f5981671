"""Many users' answers about many dishes, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from palate.common.arrays import Floats, Mask, Rows


@dataclass(frozen=True)
class RatingsDataset:
    """Ratings as parallel arrays."""

    # One element per rating. Users, dishes and contexts are indexed from 0.
    users: Rows
    dishes: Rows
    contexts: Rows
    answers: Floats
    scales: Rows

    user_count: int
    dish_count: int
    distinct_contexts: Sequence[Mapping[str, str]]

    def __len__(self) -> int:
        return len(self.users)

    def to_user_dish_matrix(self) -> sparse.csr_array:
        """Return a boolean matrix of whether each user has rated each dish."""
        coordinates, shape = (self.users, self.dishes), (self.user_count, self.dish_count)
        return sparse.csr_array((np.ones(len(self), bool), coordinates), shape)

    def select(self, selection: Mask | Rows) -> Self:
        """Return a subset of the ratings, with user and dish indices unchanged."""
        return replace(
            self,
            users=self.users[selection],
            dishes=self.dishes[selection],
            contexts=self.contexts[selection],
            answers=self.answers[selection],
            scales=self.scales[selection],
        )
