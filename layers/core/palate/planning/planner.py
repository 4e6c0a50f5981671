"""Creates a plan, swaps a dish in it, and repairs a stored plan that is no longer valid."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

import numpy as np

from palate.catalog.dish_table import DishTable, compute_dish_key
from palate.common.errors import ConflictError
from palate.models.nutrients import Nutrient
from palate.models.plan import Plan, PlanParameters
from palate.planning.bounds import (
    DailyNutrientBound,
    collect_hard_bounds,
    compute_default_calorie_bound,
    expand_bound,
)
from palate.planning.day_combinations import MealSlot
from palate.planning.infeasibility import InfeasiblePlanError, TooFewDishesError, find_contradiction
from palate.planning.meal_candidates import MealCandidateProvider
from palate.planning.solver import PlanSolver
from palate.recommender.explain import count_exclusions

_MAX_SWAPPED_DISHES = 64
# The total search time for one request.
_SEARCH_TIMEOUT_SECONDS = 12
# Cost adjustments for a dish that is already in the slot, and for one swapped out earlier.
_KEPT_DISH_COST, _SWAPPED_OUT_PENALTY = -10.0, 2.0

# Transforms a slot, given the index of its meal within the day.
SlotAdjustment = Callable[[MealSlot, int], MealSlot]


@dataclass(frozen=True)
class Planner:
    """The plan operations for one request. `deadline` is a `time.monotonic` value."""

    candidate_provider: MealCandidateProvider
    parameters: PlanParameters
    deadline: float = field(default_factory=lambda: time.monotonic() + _SEARCH_TIMEOUT_SECONDS)

    @property
    def dishes(self) -> DishTable:
        """The table that the plan's dishes come from."""
        return self.candidate_provider.dishes

    @cached_property
    def required_bounds(self) -> list[DailyNutrientBound]:
        """The medical and requested bounds, which are never relaxed."""
        return collect_hard_bounds(self.candidate_provider.profile, self.parameters)

    @cached_property
    def default_calorie_bound(self) -> DailyNutrientBound | None:
        """The default calorie bound, which is relaxed or dropped if it is infeasible."""
        if Nutrient.CALORIES not in self.dishes.nutrients:
            return None
        return compute_default_calorie_bound(
            self.parameters.meals, self.candidate_provider.profile.goals, self.required_bounds
        )

    def create_plan(self, penalized_keys: Sequence[int]) -> Plan:
        """Create a plan. A day with too few dishes stays empty if another day has enough.

        Args:
            penalized_keys: The keys of dishes to avoid if possible, such as those swapped out
                before.

        Raises:
            InfeasiblePlanError: No plan was found. The message gives the reason.
        """
        days = dict(enumerate(self.parameters.dates))
        day_indices = [
            index
            for index, day in days.items()
            if self.candidate_provider.get_served_mask(day).any()
        ]
        if not day_indices:
            raise InfeasiblePlanError("No plan exists: nothing is served on those days.")
        fillable_indices = [index for index in day_indices if self._has_enough_dishes(days[index])]
        empty_plan = Plan(brief=self.parameters, days=((),) * self.parameters.days)
        return self._fill_days(
            empty_plan,
            fillable_indices or day_indices,
            self._build_penalty_adjustment(penalized_keys),
        )

    def repair_plan(self, plan: Plan) -> tuple[Plan, list[str]]:
        """Refill the invalid days of `plan`, and return it with notes for the diner.

        A day that cannot be repaired keeps its stored dishes but is displayed as empty.
        """
        notes = []
        for day_index, day in enumerate(self.parameters.dates):
            if self._is_day_valid(keys := plan.days[day_index], day):
                continue
            if not self.candidate_provider.get_served_mask(day).any():
                notes.append(f"Nothing is served on {_format_day(day)}.")
                continue
            try:
                plan = self._fill_days(plan, [day_index], self._build_keep_adjustment(keys))
                notes.append(f"{_format_day(day)} was changed, since it no longer fitted.")
            except InfeasiblePlanError as error:
                notes.append(f"{_format_day(day)} is empty. {error}")
        return plan, notes

    def get_plan_rows(self, plan: Plan) -> list[list[int]]:
        """Return the dish rows of each day, or an empty list for a day that is invalid."""
        days = zip(plan.days, self.parameters.dates, strict=True)
        return [
            self._find_rows(keys) if self._is_day_valid(keys, day) else [] for keys, day in days
        ]

    def swap_dish(self, plan: Plan, day: date, dish_id: str) -> Plan:
        """Replace `dish_id` on `day`, keeping the day's other meals. Idempotent."""
        key, day_index = compute_dish_key(dish_id), (day - self.parameters.start).days
        keys = plan.days[day_index] if day in self.parameters.dates else ()
        if key not in keys or not self._is_day_valid(keys, day):
            if key in plan.swapped_out:
                return plan
            raise ConflictError(f"The plan has no such dish on {day}. Get the plan again.")
        rows = self._find_rows(keys)

        def lock_other_meals(slot: MealSlot, meal_index: int) -> MealSlot:
            if keys[meal_index] == key:
                return slot
            return MealSlot(np.array([rows[meal_index]]), np.zeros(1))

        swapped_out = (*plan.swapped_out, key)[-_MAX_SWAPPED_DISHES:]
        try:
            return self._fill_days(
                plan.model_copy(update={"swapped_out": swapped_out}), [day_index], lock_other_meals
            )
        except InfeasiblePlanError as error:
            raise InfeasiblePlanError(f"No other dish can take its place.{error.cause}") from None

    def sum_nutrient(self, rows: Sequence[int], nutrient: Nutrient) -> float:
        """Return the total of `nutrient`, or NaN if any dish lacks a reliable amount."""
        return float(self.dishes.get_reliable_amounts(nutrient)[list(rows)].sum())

    def _fill_days(self, plan: Plan, day_indices: Sequence[int], adjust: SlotAdjustment) -> Plan:
        """Return `plan` with the days at `day_indices` solved again."""
        meals, dates = self.parameters.meals, self.parameters.dates
        excluded_mask = self.dishes.get_key_mask(plan.swapped_out)
        other_keys = [
            key for index, keys in enumerate(plan.days) if index not in day_indices for key in keys
        ]
        used_rows = self._find_rows(other_keys)
        excluded_mask[used_rows] = True
        open_days = [
            [
                adjust(slot.select(~excluded_mask[slot.rows]), meal_index)
                for meal_index, slot in enumerate(
                    self.candidate_provider.build_meal_slots(day, meals)
                )
            ]
            for day in (dates[day_index] for day_index in day_indices)
        ]
        days = list(plan.days)
        for day_index, rows in zip(
            day_indices, self._solve_days(open_days, used_rows), strict=True
        ):
            days[day_index] = tuple(self.dishes.keys[rows].tolist())
        return plan.model_copy(update={"days": tuple(days)})

    def _solve_days(self, days: list[list[MealSlot]], used_rows: list[int]) -> list[list[int]]:
        one_sided_bounds = [
            side for bound in self.required_bounds for side in bound.split_min_max()
        ]
        if contradiction := find_contradiction(one_sided_bounds):
            raise contradiction
        solver = PlanSolver(self.dishes, days, one_sided_bounds, used_rows, self.deadline)
        # The default calorie bound gets half of the time, and is dropped if it prevents a plan.
        default_solver = replace(solver, deadline=self.deadline - _SEARCH_TIMEOUT_SECONDS / 2)
        for default_bound in (
            (self.default_calorie_bound, expand_bound(self.default_calorie_bound))
            if self.default_calorie_bound
            else ()
        ):
            with suppress(InfeasiblePlanError):
                if solution := replace(
                    default_solver,
                    one_sided_bounds=[*one_sided_bounds, *default_bound.split_min_max()],
                ).solve():
                    return solution
        if solution := solver.solve():
            return solution
        error = solver.explain_infeasibility()
        raise (
            InfeasiblePlanError(f"{error}{self._describe_exclusions()}")
            if type(error) is TooFewDishesError
            else error
        )

    def _has_enough_dishes(self, day: date) -> bool:
        rows = [
            slot.rows
            for slot in self.candidate_provider.build_meal_slots(day, self.parameters.meals)
        ]
        return all(map(len, rows)) and len(np.unique(np.concatenate(rows))) >= len(rows)

    def _build_penalty_adjustment(self, keys: Sequence[int]) -> SlotAdjustment:
        penalties = _SWAPPED_OUT_PENALTY * self.dishes.get_key_mask(keys)
        return lambda slot, _: slot._replace(costs=slot.costs + penalties[slot.rows])

    def _build_keep_adjustment(self, keys: Sequence[int]) -> SlotAdjustment:
        def adjust_slot(slot: MealSlot, meal_index: int) -> MealSlot:
            is_kept = np.isin(slot.rows, self._find_rows(keys[meal_index : meal_index + 1]))
            return slot._replace(costs=slot.costs + _KEPT_DISH_COST * is_kept)

        return adjust_slot

    def _is_day_valid(self, keys: Sequence[int], day: date) -> bool:
        rows = self._find_rows(keys)
        return (
            len(rows) == len(self.parameters.meals)
            and bool(
                (
                    self.candidate_provider.candidate_set.candidate_mask
                    & self.candidate_provider.get_served_mask(day)
                )[rows].all()
            )
            and all(
                bound.is_satisfied(self.sum_nutrient(rows, bound.nutrient))
                for bound in self.required_bounds
            )
        )

    def _find_rows(self, keys: Sequence[int]) -> list[int]:
        return [int(row) for row in self.dishes.find_rows(keys)[0]]

    def _describe_exclusions(self) -> str:
        restriction_result = self.candidate_provider.candidate_set.restriction_result
        top_exclusions = [
            exclusion for exclusion in count_exclusions(restriction_result)[:3] if exclusion.dishes
        ]
        counts = ", ".join(
            f"“{exclusion.label}” hides {exclusion.dishes:,}" for exclusion in top_exclusions
        )
        sentences = [f"Of {len(self.dishes):,} dishes, {counts}."] if top_exclusions else []
        return "".join(f" {sentence}" for sentence in (*sentences, *restriction_result.notes))


def _format_day(day: date) -> str:
    return f"{day:%A}, {day.day} {day:%B}"
