"""One trained factorization machine, reduced to the parameters that scoring needs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from palate.collaborative.interactions import Interaction
from palate.common.arrays import Floats, Keys, Rows, find_indices
from palate.models.meal_context import compute_context_keys


class ScoringHead(NamedTuple):
    """A linear scorer: a dish's score is its row of `dishes` times `[1, user factors, context]`.

    The factors are scaled so that the prior on a diner's factors is a standard normal vector.
    """

    dishes: Floats
    # One row like those of `dishes` per trait, and a final intercept row for all new dishes.
    traits: Floats
    context_keys: Keys
    contexts: Floats
    # Indexed by scale and step: the target score of an interaction, and its precision.
    targets: Floats
    precisions: Floats

    def score_dishes(
        self, rows: Rows, interactions: Sequence[Interaction], context: Mapping[str, str]
    ) -> Floats:
        """Score every dish, given the diner's `interactions` with the dishes at `rows`."""
        prior_scores, factors = self.compute_prior(
            rows, [interaction.context for interaction in interactions]
        )
        levels = (
            [interaction.scale for interaction in interactions],
            [interaction.step for interaction in interactions],
        )
        weighted = factors.T * self.precisions[levels]
        user_factors = np.linalg.solve(
            np.eye(len(weighted)) + weighted @ factors,
            weighted @ (self.targets[levels] - prior_scores),
        )
        return self.score_with_user_factors(user_factors, context)

    def compute_prior(
        self, rows: Rows, contexts: Sequence[Mapping[str, str]]
    ) -> tuple[Floats, Floats]:
        """Return a new diner's scores for `rows`, and those dishes' factors.

        `contexts` has either one context for all dishes or one per dish.
        """
        dish_parameters = self.dishes.take(rows, axis=0)
        prior_scores, factors = (
            dish_parameters[:, 0],
            dish_parameters[:, 1 : self._context_column_offset],
        )
        if len(self.contexts) and any(contexts):
            prior_scores = prior_scores + self.compute_context_scores(
                rows, contexts, np.arange(len(contexts))
            )
        return prior_scores, factors

    def score_with_user_factors(
        self, user_factors: Floats, context: Mapping[str, str], prior_weight: float = 1
    ) -> Floats:
        """Score every dish for `user_factors`. `prior_weight` scales a new diner's score."""
        context_factors = prior_weight * self._compute_context_factors([context])[0]
        weights = np.concatenate([[prior_weight], user_factors, context_factors], dtype=np.float32)
        return self.dishes @ weights

    def compute_context_scores(
        self, rows: Rows, contexts: Sequence[Mapping[str, str]], context_indices: Rows
    ) -> Floats:
        """Return the context term of each of `rows`, whose context `context_indices` selects."""
        slopes = self.dishes[rows, self._context_column_offset :]
        scores: Floats = (slopes * self._compute_context_factors(contexts)[context_indices]).sum(
            axis=1
        )
        return scores

    def predict_rows_from_traits(
        self, dish_count: int, owner_indices: Rows, trait_rows: Rows, weights: Floats
    ) -> Floats:
        """Predict rows of `dishes` for `dish_count` dishes that were not in the training data.

        `owner_indices`, `trait_rows` and `weights` have one element per trait of a dish.
        """
        rows = [
            np.bincount(owner_indices, column[trait_rows] * weights, dish_count)
            for column in self.traits.T
        ]
        return np.asarray(np.stack(rows, axis=1) + self.traits[-1], np.float32)

    @property
    def _context_column_offset(self) -> int:
        return int(self.dishes.shape[1] - self.contexts.shape[1])

    def _compute_context_factors(self, contexts: Sequence[Mapping[str, str]]) -> Floats:
        """Return each context's factors. A missing or unknown value counts as the average."""
        keys = [
            (index, key)
            for index, context in enumerate(contexts)
            for key in compute_context_keys(context).values()
        ]
        owner_indices, query_keys = np.array(keys, np.uint64).reshape(-1, 2).T
        rows, found = find_indices(self.context_keys, query_keys)
        sums = np.zeros((len(contexts), self.contexts.shape[1]), np.float32)
        np.add.at(sums, owner_indices[found], self.contexts[rows])
        return sums
