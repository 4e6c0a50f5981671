"""The plan solver: fills days from the lowest-cost dishes, adding others to meet bounds."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.common.arrays import Floats, Mask, Rows, find_smallest_indices
from palate.planning.bounds import DailyNutrientBound
from palate.planning.day_combinations import (
    MealSlot,
    NutrientConstraints,
    enumerate_day_combinations,
    prune_infeasible_dishes,
)
from palate.planning.infeasibility import (
    InfeasiblePlanError,
    build_daily_bounds_error,
    build_too_few_dishes_error,
    build_unreachable_bounds_error,
)
from palate.planning.linear_programs import (
    RelaxedSolution,
    select_day_combinations,
    solve_average_relaxation,
)

DaySlots = Sequence[MealSlot]

# A slot's shortlist has this base size, plus this many dishes per planned day.
_SHORTLIST_BASE_SIZE, _SHORTLIST_SIZE_PER_DAY = 24, 4
# The number of meals solved together in the first attempt.
_MEALS_PER_CHUNK = 21
# Supporting dishes come from relaxations for these multiples of the day count.
_RESERVE_MULTIPLIERS = (1, 2, 4, 8)
_SMALL_POOL_SIZE, _FALLBACK_CANDIDATE_COUNT = 200, 1200
# Scales the cost added to a dish for each similar dish selected before it.
_SIMILARITY_PENALTY = 0.15
# If either bound could be violated, report the requested bound rather than the medical one.
_VIOLATION_WEIGHTS = {"medical": 20.0, "asked": 1.0, "usual": 1.0}


@dataclass(frozen=True)
class PlanSolver:
    """Assigns a distinct dish to every slot, at low total cost and within daily bounds.

    Args:
        dishes: The table that all rows index.
        days: For each day to fill, one slot of candidate dishes and costs per meal.
        one_sided_bounds: The bounds on every day's totals, each with only a minimum or only a
            maximum.
        used_rows: The dishes on the plan's other days. Similar dishes cost more.
        deadline: The `time.monotonic` value after which the search raises `InfeasiblePlanError`.
    """

    dishes: DishTable
    days: Sequence[DaySlots]
    one_sided_bounds: Sequence[DailyNutrientBound]
    used_rows: Sequence[int]
    deadline: float

    def solve(self) -> list[list[int]] | None:
        """Return one dish row per meal for each day, or None if no solution was found.

        The search is heuristic. It tries chunks of days, then a shortlist of low-cost dishes for
        all days, then adds the dishes that the linear relaxation uses, and finally widens the last
        meal's shortlist.
        """
        if solution := self._solve_in_chunks() or self._solve_with_shortlist(np.empty(0, np.intp)):
            return solution
        if not self._is_relaxation_feasible:
            return None
        supporting_rows = self._find_supporting_rows()
        return self._solve_with_shortlist(supporting_rows) or self._solve_with_shortlist(
            supporting_rows, last_meal_extra_count=_FALLBACK_CANDIDATE_COUNT
        )

    def explain_infeasibility(self) -> InfeasiblePlanError:
        """Return the error that explains why `solve` found no solution."""
        if self._relaxed_solution is None:
            is_missing_values = replace(self, one_sided_bounds=())._relaxed_solution is not None
            return build_too_few_dishes_error(
                self.dishes, self.days, self.one_sided_bounds if is_missing_values else ()
            )
        if self._relaxed_solution.excess.any():
            return build_unreachable_bounds_error(
                self.one_sided_bounds, self._relaxed_solution.excess
            )
        if not replace(self, one_sided_bounds=()).solve():
            return build_too_few_dishes_error(self.dishes, self.days, ())
        bounds_by_weight = sorted(
            self.one_sided_bounds, key=lambda bound: _VIOLATION_WEIGHTS[bound.source]
        )
        leave_one_out = (
            (bound, [candidate for candidate in self.one_sided_bounds if candidate is not bound])
            for bound in bounds_by_weight
        )
        blocking_bound = next(
            (
                candidate
                for candidate, other_bounds in leave_one_out
                if replace(self, one_sided_bounds=other_bounds).solve()
            ),
            None,
        )
        return build_daily_bounds_error(
            [blocking_bound] if blocking_bound else self.one_sided_bounds
        )

    def _solve_in_chunks(self) -> list[list[int]] | None:
        """Solve a few days at a time, which is much faster but can fail if dishes are scarce."""
        days_per_chunk = _MEALS_PER_CHUNK // len(self.days[0])
        if len(self.days) <= days_per_chunk or not self._is_relaxation_feasible:
            return None
        solution: list[list[int]] = []
        for start in range(0, len(self.days), days_per_chunk):
            selected_rows = list(chain(*solution))
            days = [
                [slot.select(~np.isin(slot.rows, selected_rows)) for slot in day]
                for day in self.days[start : start + days_per_chunk]
            ]
            recent_rows = [*self.used_rows, *selected_rows][-_MEALS_PER_CHUNK:]
            if not (chunk_solution := replace(self, days=days, used_rows=recent_rows).solve()):
                return None
            solution += chunk_solution
        return solution

    def _solve_with_shortlist(
        self, supporting_rows: Rows, last_meal_extra_count: int = 0
    ) -> list[list[int]] | None:
        """Solve with each slot limited to its lowest-cost dishes and `supporting_rows`.

        The last meal, which must complete the day's totals, gets up to `last_meal_extra_count` more
        dishes.
        """
        combinations_by_group = []
        for day, day_indices in self._day_groups:
            if time.monotonic() > self.deadline:
                raise InfeasiblePlanError(
                    "No plan was found in time. Ask for fewer days, meals or bounds."
                )
            slots: list[MealSlot] = []
            day = prune_infeasible_dishes(day, self._constraints)
            for slot in day:
                slot = self._apply_diversity_penalty(
                    slot, len(day_indices) * sum(map(slot.is_equal_to, day))
                )
                shortlist_mask: Mask = np.isin(slot.rows, supporting_rows)
                shortlist_mask[
                    find_smallest_indices(
                        slot.costs, _SHORTLIST_BASE_SIZE + _SHORTLIST_SIZE_PER_DAY * len(self.days)
                    )
                ] = True
                shortlist_mask[: last_meal_extra_count if len(slots) == len(day) - 1 else 0] = True
                slots.append(slot.select(shortlist_mask))
            combinations_by_group.append(enumerate_day_combinations(slots, self._constraints))
        if not all(len(combinations.costs) for combinations in combinations_by_group):
            return None
        if (
            selected_by_group := select_day_combinations(
                combinations_by_group, [len(day_indices) for _, day_indices in self._day_groups]
            )
        ) is None:
            return None
        rows_by_day: dict[int, list[int]] = {}
        for (_, day_indices), day_rows in zip(self._day_groups, selected_by_group, strict=True):
            # Fill alternate days first, to spread the best combinations over the plan.
            rows_by_day |= zip(day_indices[::2] + day_indices[1::2], day_rows.tolist(), strict=True)
        return [rows_by_day[day_index] for day_index in range(len(self.days))]

    @cached_property
    def _day_groups(self) -> list[tuple[DaySlots, list[int]]]:
        """The days grouped by identical slots, without dishes that lack a bounded nutrient."""
        groups: list[tuple[DaySlots, list[int]]] = []
        for day_index, day in enumerate(self.days):
            matches = (
                day_indices
                for other, day_indices in groups
                if all(map(MealSlot.is_equal_to, day, other))
            )
            if (day_indices := next(matches, None)) is None:
                groups.append((day, day_indices := []))
            day_indices.append(day_index)
        known_mask = ~np.isnan(self._constraints.amounts.sum(axis=0))
        return [
            ([slot.select(known_mask[slot.rows]) for slot in day], day_indices)
            for day, day_indices in groups
        ]

    @cached_property
    def _constraints(self) -> NutrientConstraints:
        amounts: Floats = np.empty((len(self.one_sided_bounds), len(self.dishes)))
        upper_bounds = np.empty(len(self.one_sided_bounds))
        for index, bound in enumerate(self.one_sided_bounds):
            low, high = bound.limit.interval
            sign, upper_bounds[index] = (-1, -low) if bound.limit.max is None else (1, high)
            amounts[index] = sign * self.dishes.get_reliable_amounts(bound.nutrient)
        return NutrientConstraints(amounts, upper_bounds)

    def _apply_diversity_penalty(self, slot: MealSlot, count: int) -> MealSlot:
        """Add similarity penalties to the costs, as if `count` dishes were selected greedily."""
        vectors, costs = self.dishes.vectors[slot.rows], slot.costs.copy()

        def compute_similarity_penalty(other: Floats) -> Floats:
            cosines: Floats = (vectors @ other).clip(min=0)
            return _SIMILARITY_PENALTY * cosines * (1 + cosines)

        costs += compute_similarity_penalty(self.dishes.vectors[list(self.used_rows)].T).sum(axis=1)
        is_unselected = np.ones(len(costs), bool)
        for _ in range(min(count, len(costs)) - 1):
            is_unselected[best := np.where(is_unselected, costs, np.inf).argmin()] = False
            costs += is_unselected * compute_similarity_penalty(vectors[best])
        return MealSlot(slot.rows, costs)

    @property
    def _is_relaxation_feasible(self) -> bool:
        return self._relaxed_solution is not None and not self._relaxed_solution.excess.any()

    @cached_property
    def _relaxed_solution(self) -> RelaxedSolution | None:
        return self._solve_relaxation(len(self.days))

    def _solve_relaxation(self, days: int) -> RelaxedSolution | None:
        violation_weights = np.array(
            [_VIOLATION_WEIGHTS[bound.source] for bound in self.one_sided_bounds]
        )
        return solve_average_relaxation(
            self._merged_slots, days, self._constraints, violation_weights
        )

    @cached_property
    def _merged_slots(self) -> DaySlots:
        """One slot per meal, with the union of its candidates over all days."""
        slots = []
        for meal_slots in zip(*(day for day, _ in self._day_groups), strict=True):
            rows, first_indices = np.unique(
                np.concatenate([slot.rows for slot in meal_slots]), return_index=True
            )
            slots.append(
                MealSlot(rows, np.concatenate([slot.costs for slot in meal_slots])[first_indices])
            )
        return slots

    def _find_supporting_rows(self) -> Rows:
        """Return dishes that help to satisfy the bounds, even if their cost is high."""
        rows = np.unique(
            np.concatenate(
                [
                    slot.rows
                    for slot in prune_infeasible_dishes(self._merged_slots, self._constraints)
                ]
            )
        )
        if len(rows) <= _SMALL_POOL_SIZE:
            return rows
        relaxations = (
            self._solve_relaxation(multiplier * len(self.days))
            for multiplier in _RESERVE_MULTIPLIERS
        )
        return np.concatenate([relaxation.rows for relaxation in relaxations if relaxation])
