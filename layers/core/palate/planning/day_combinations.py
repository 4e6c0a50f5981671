"""Enumerates the combinations of dishes that satisfy one day's nutrient constraints."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from palate.common.arrays import Floats, Mask, Rows, find_smallest_indices

# Above these counts, combinations are pruned by cost plus random noise.
_MAX_PARTIAL_COMBINATIONS, _MAX_DAY_COMBINATIONS = 30_000, 200_000
# The tolerance for floating-point error in nutrient sums.
EPSILON = 1e-7


class MealSlot(NamedTuple):
    """The candidate dishes for one meal, and the cost of each. Lower costs are preferred."""

    rows: Rows
    costs: Floats

    def select(self, selection: Mask | Rows) -> "MealSlot":
        """Return the slot restricted to `selection`, a mask or an array of indices."""
        return MealSlot(self.rows[selection], self.costs[selection])

    def is_equal_to(self, other: "MealSlot") -> bool:
        """Return whether both slots have the same dishes and costs."""
        return all(map(np.array_equal, self, other))


class NutrientConstraints(NamedTuple):
    """One constraint per row of `amounts`, whose columns are dishes.

    A day's sum must not exceed the row's upper bound. A minimum has both amounts and bound negated.
    """

    amounts: Floats
    upper_bounds: Floats


class DayCombinations(NamedTuple):
    """Feasible days and their costs. `rows` has the shape (meals, combinations)."""

    rows: Rows
    costs: Floats


def prune_infeasible_dishes(
    day: Sequence[MealSlot], constraints: NutrientConstraints
) -> list[MealSlot]:
    """Remove dishes that violate a constraint even with the minimum in every other meal."""
    amounts = [constraints.amounts[:, slot.rows] for slot in day]
    min_amounts = [
        slot_amounts.min(axis=1, keepdims=True, initial=np.inf) for slot_amounts in amounts
    ]
    if not all(len(slot.rows) for slot in day):
        return list(day)
    slack = constraints.upper_bounds[:, None] - sum(min_amounts) + EPSILON
    feasible = (
        (slot_amounts - min_amount <= slack).all(axis=0)
        for slot_amounts, min_amount in zip(amounts, min_amounts, strict=True)
    )
    return [slot.select(selection) for slot, selection in zip(day, feasible, strict=True)]


def enumerate_day_combinations(
    day: Sequence[MealSlot], constraints: NutrientConstraints
) -> DayCombinations:
    """Return the feasible combinations of one distinct dish per slot, by beam search."""
    amounts = [constraints.amounts[:, slot.rows] for slot in day]
    min_amounts = [slot_amounts.min(axis=1, initial=np.inf) for slot_amounts in amounts]
    rng = np.random.default_rng(0)
    rows, costs = np.empty((0, 1), np.intp), np.zeros(1)
    for meal_index, slot in enumerate(day):
        slack = constraints.upper_bounds - sum(min_amounts[meal_index + 1 :]) + EPSILON
        remaining = slack[:, None] - constraints.amounts[:, rows].sum(axis=1)
        feasible = np.ones((len(costs), len(slot.rows)), bool)
        for capacity, amount in zip(remaining, amounts[meal_index], strict=True):
            feasible &= amount <= capacity[:, None]
        for earlier_slot, chosen_rows in zip(day, rows, strict=False):
            # Order the dishes of identical slots, so that permutations are enumerated once.
            compare = np.greater if earlier_slot.is_equal_to(slot) else np.not_equal
            feasible &= compare(slot.rows, chosen_rows[:, None])
        prefix_indices, dish_indices = np.nonzero(feasible)
        costs = costs[prefix_indices] + slot.costs[dish_indices]
        if len(costs) > (
            max_count := _MAX_DAY_COMBINATIONS
            if meal_index == len(day) - 1
            else _MAX_PARTIAL_COMBINATIONS
        ):
            selection = find_smallest_indices(
                costs + 4 * costs.std() * rng.random(len(costs)), max_count
            )
            prefix_indices, dish_indices, costs = (
                prefix_indices[selection],
                dish_indices[selection],
                costs[selection],
            )
        rows = np.vstack([rows[:, prefix_indices], slot.rows[dish_indices]])
    return DayCombinations(rows, costs)
