"""Errors that explain why no plan exists."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.common.arrays import Floats
from palate.common.errors import InvalidInputError
from palate.planning.bounds import DailyNutrientBound
from palate.planning.day_combinations import MealSlot


class InfeasiblePlanError(InvalidInputError):
    """No plan satisfies the request. `cause` is a sentence that lists the blocking bounds."""

    def __init__(self, message: str, bounds: Sequence[str] = ()) -> None:
        self.cause = f" In the way: {'; and '.join(bounds)}." if bounds else ""
        super().__init__(message + self.cause)


class TooFewDishesError(InfeasiblePlanError):
    """There are too few candidate dishes for a plan, even without nutrient bounds."""


def build_unreachable_bounds_error(
    one_sided_bounds: Sequence[DailyNutrientBound], excess: Floats
) -> InfeasiblePlanError:
    """Build the error for bounds that the average day violates. `excess` has one per bound."""
    causes = []
    for bound, violation in zip(one_sided_bounds, excess.tolist(), strict=True):
        if violation:
            low, high = bound.limit.interval
            nearest_total = low - violation if bound.limit.max is None else high + violation
            formatted_total = f"{nearest_total:,.0f}" if violation >= 1 else f"{nearest_total:,.2f}"
            causes.append(
                f"{bound}, where the nearest is {formatted_total} {bound.nutrient.unit} on average"
            )
    if len(causes) < len(one_sided_bounds):
        return InfeasiblePlanError("No plan exists that also keeps the other bounds.", causes)
    return InfeasiblePlanError("No plan exists.", causes)


def find_contradiction(
    one_sided_bounds: Sequence[DailyNutrientBound],
) -> InfeasiblePlanError | None:
    """Return an error if a nutrient's minimum exceeds its maximum, or else None."""
    for lower, upper in permutations(one_sided_bounds, 2):
        if lower.nutrient is upper.nutrient and lower.limit.interval[0] > upper.limit.interval[1]:
            return InfeasiblePlanError(
                "No plan exists: two bounds contradict each other.", [str(lower), str(upper)]
            )
    return None


def build_daily_bounds_error(one_sided_bounds: Sequence[DailyNutrientBound]) -> InfeasiblePlanError:
    """Build the error for bounds that are feasible on average but were not met on every day."""
    return InfeasiblePlanError(
        "No plan was found that keeps every bound on every day.", list(map(str, one_sided_bounds))
    )


def build_too_few_dishes_error(
    dishes: DishTable,
    days: Sequence[Sequence[MealSlot]],
    one_sided_bounds: Sequence[DailyNutrientBound],
) -> InfeasiblePlanError:
    """Build the error for a shortage of dishes.

    If `one_sided_bounds` is not empty, the shortage is of dishes with reliable values for their
    nutrients.
    """
    slots = [slot for day in days for slot in day]
    candidate_rows = np.unique(np.concatenate([slot.rows for slot in slots]))
    requirement = f"{len(slots)} different dishes" if len(slots) > 1 else "a dish"
    prefix = f"No plan exists: it needs {requirement}, and"
    if not one_sided_bounds:
        shortage = f"the {len(candidate_rows):,} that fit do not cover every meal and day"
        return TooFewDishesError(f"{prefix} {shortage if len(candidate_rows) else 'none fits'}.")
    counts = [
        np.count_nonzero(~np.isnan(dishes.get_reliable_amounts(bound.nutrient)[candidate_rows]))
        for bound in one_sided_bounds
    ]
    scarcest = one_sided_bounds[int(np.argmin(counts))]
    coverage = f"{min(counts):,} of the {len(candidate_rows):,} that fit have a reliable"
    return InfeasiblePlanError(
        f"{prefix} {coverage} {scarcest.nutrient.label} value.", [str(scarcest)]
    )
