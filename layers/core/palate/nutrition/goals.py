"""Selects the pool of dishes that best suits a diner's nutrition goals.

Yum-me's Equation 1 sums a dish's ranks in the nutrients to reduce or increase. It ignores the
nutrients to maintain, which then drift, and lets two goals outweigh a third. Here every goal has a
term, and the terms are iteratively reweighted towards the goals that the pool meets least.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from palate.common.arrays import Floats, Rows, find_smallest_indices
from palate.models.goals import Goal, GoalNutrient, Goals
from palate.models.nutrients import Nutrient

POOL_FRACTION = 0.1
MIN_POOL_SIZE = 30
_BALANCING_ROUNDS = 6
_BALANCING_SAMPLE_SIZE = 2048
# A shortfall runs from 0 (the goal is met as well as it can be) to 1; a random dish has 0.5.
_CONFLICT_SHORTFALL_THRESHOLD = 0.38
# The smallest and largest servings are mostly tasting portions and whole recipes, so a calorie goal
# targets a percentile this far from the extreme.
_CALORIE_OUTLIER_FRACTION = 0.08


class GoalPool(NamedTuple):
    """The candidates, partitioned into the pool that suits the goals and the remainder."""

    # In ascending order of cost.
    rows: Rows
    # The other candidates and their costs. A cost is infinite if a nutrient value is missing.
    remaining_rows: Rows
    costs: Floats
    notes: list[str]

    def select_next_best(self, count: int) -> Rows:
        """Return the `count` lowest-cost rows outside the pool, in order."""
        return self.remaining_rows[find_smallest_indices(self.costs, count)]


def compute_percentiles(values: Floats) -> Floats:
    """Return each value's percentile from 0 to 1. Ties share a mid-rank, and NaN stays NaN."""
    known_values = np.sort(values[~np.isnan(values)])
    rank_sums = np.searchsorted(known_values, values, "left") + np.searchsorted(
        known_values, values, "right"
    )
    return np.where(np.isnan(values), np.nan, rank_sums / (2 * max(len(known_values), 1)))


def choose_pool(percentiles: Mapping[Nutrient, Floats], candidates: Rows, goals: Goals) -> GoalPool:
    """Select the candidates that best suit `goals`: a tenth of them, or more if there are few.

    Args:
        percentiles: For each nutrient, the percentile of every dish in the table.
        candidates: The rows to select from.
        goals: The diner's goals. Without a goal that has data, the pool is all of `candidates`.
    """
    goal_percentiles = {
        name: percentiles[name.nutrient][candidates] for name in _add_default_calorie_goal(goals)
    }
    goals_without_data = {
        name for name in goal_percentiles if np.isnan(goal_percentiles[name]).all()
    }
    notes = [
        f"These dishes have no usable {name.nutrient.label} data, so that goal has no effect."
        for name in goals
        if name in goals_without_data
    ]
    active_goals = _add_default_calorie_goal(
        {name: goal for name, goal in goals.items() if name not in goals_without_data}
    )
    active_goals = {
        name: goal for name, goal in active_goals.items() if name not in goals_without_data
    }
    if not active_goals:
        return GoalPool(candidates, candidates[:0], np.empty(0), notes)

    shortfalls = np.stack(
        [
            _compute_shortfall(goal_percentiles[name], name, goal)
            for name, goal in active_goals.items()
        ]
    )
    complete_mask = ~np.isnan(shortfalls).any(axis=0)
    known_shortfalls = shortfalls[:, complete_mask]
    pool_size = _compute_pool_size(known_shortfalls.shape[1])
    costs = np.full(len(candidates), np.inf)
    costs[complete_mask] = (
        _compute_balanced_weights(known_shortfalls[:, :_BALANCING_SAMPLE_SIZE])
        @ known_shortfalls**2
    )
    pool_indices = find_smallest_indices(costs, pool_size)
    if pool_size and len(active_goals) > 1:
        notes += _describe_goal_conflicts(
            active_goals, goals, shortfalls[:, pool_indices].mean(axis=1)
        )
    remaining_mask = np.ones(len(candidates), bool)
    remaining_mask[pool_indices] = False
    return GoalPool(
        candidates[pool_indices], candidates[remaining_mask], costs[remaining_mask], notes
    )


def _add_default_calorie_goal(goals: Goals) -> Goals:
    """Maintain calories by default, so that "more protein" does not just select larger portions."""
    return {GoalNutrient.CALORIES: Goal.MAINTAIN, **goals} if goals else {}


def _compute_shortfall(percentiles: Floats, name: GoalNutrient, goal: Goal) -> Floats:
    if goal is Goal.MAINTAIN:
        return abs(2 * percentiles - 1)
    shortfall: Floats = percentiles if goal is Goal.REDUCE else 1 - percentiles
    if name is GoalNutrient.CALORIES:
        shortfall = np.maximum(shortfall, 2 * _CALORIE_OUTLIER_FRACTION - shortfall)
    return shortfall


def _compute_pool_size(candidate_count: int) -> int:
    # The minimum leaves room to rank by taste. It is capped at a third so that goals still apply.
    return max(round(candidate_count * POOL_FRACTION), min(MIN_POOL_SIZE, -(-candidate_count // 3)))


def _compute_balanced_weights(shortfalls: Floats) -> Floats:
    goal_count, dish_count = shortfalls.shape
    weights = np.ones(goal_count)
    if goal_count > 1 and dish_count:
        squares, pool_size = shortfalls**2, _compute_pool_size(dish_count)
        for _ in range(_BALANCING_ROUNDS):
            pool = np.argpartition(weights @ squares, pool_size - 1)[:pool_size]
            mean_shortfalls = shortfalls[:, pool].mean(axis=1)
            weights *= np.exp(2 * (mean_shortfalls - mean_shortfalls.mean()))
    return weights


def _describe_goal_conflicts(
    active_goals: Goals, stated_goals: Goals, mean_shortfalls: Floats
) -> list[str]:
    if mean_shortfalls.max() < _CONFLICT_SHORTFALL_THRESHOLD:
        return []
    adjectives = {Goal.REDUCE: "lower", Goal.MAINTAIN: "steady", Goal.INCREASE: "higher"}
    *first, last = (
        f"{adjectives[goal]} {name.nutrient.label}" for name, goal in active_goals.items()
    )
    prefix = "Your goals pull against each other"
    if len(stated_goals) == 1:
        prefix = "Your goal pulls against keeping portions as they are"
    return [
        f"{prefix}: few of these dishes combine {', '.join(first)} and {last}. "
        "These are the closest compromise."
    ]
