"""The two linear programs that HiGHS solves for a plan."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import highspy
import numpy as np

from palate.common.arrays import Floats, Rows, find_smallest_indices
from palate.planning.day_combinations import DayCombinations, MealSlot, NutrientConstraints

# The cost of an empty day, or of violating a bound by 100%. A dish costs about 1.
_INFEASIBILITY_COST = 1e3
_MAX_PRICING_ROUNDS, _MAX_PRICED_COLUMNS, _EXTRA_COLUMN_COUNT = 40, 2000, 400
# Costs are estimates, so proving exact optimality is not worth the time.
_SOLVER_OPTIONS = {"output_flag": False, "threads": 1, "time_limit": 1.0, "mip_abs_gap": 0.3}


class RelaxedSolution(NamedTuple):
    """The solution of the relaxation in which dishes are divisible and days are averaged."""

    # The dishes with a non-zero share.
    rows: Rows
    # The amount by which the average day exceeds each upper bound.
    excess: Floats


def solve_average_relaxation(
    day: Sequence[MealSlot],
    day_count: int,
    constraints: NutrientConstraints,
    violation_weights: Floats,
) -> RelaxedSolution | None:
    """Minimize cost and constraint violation for the average day, with fractional dishes.

    Args:
        day: One slot per meal.
        day_count: The number of days to fill. Each dish is used at most once in total.
        constraints: The nutrient constraints, applied to the average day.
        violation_weights: The relative cost of exceeding each constraint.

    Returns:
        The solution, or None if there are too few dishes.
    """
    rows = np.concatenate([slot.rows for slot in day])
    meal_indices = np.repeat(np.arange(len(day)), [len(slot.rows) for slot in day])
    distinct_rows, dish_indices = np.unique(rows, return_inverse=True)
    scale = np.maximum(abs(constraints.upper_bounds), 1e-3)
    highs = _create_program(
        [day_count] * len(day),
        [*np.ones(len(distinct_rows)), *day_count * constraints.upper_bounds / scale],
    )
    constraint_indices = len(day) + len(distinct_rows) + np.arange(len(scale))
    _add_columns(
        highs,
        np.concatenate([slot.costs for slot in day]),
        np.column_stack(
            [meal_indices, len(day) + dish_indices, np.tile(constraint_indices, (len(rows), 1))]
        ),
        np.column_stack([np.ones((len(rows), 2)), constraints.amounts[:, rows].T / scale]),
    )
    _add_columns(
        highs,
        _INFEASIBILITY_COST * violation_weights,
        constraint_indices[:, None],
        -np.ones((len(constraint_indices), 1)),
    )
    if (solution := _solve_program(highs)) is None:
        return None
    excess = (solution[len(rows) :] * scale / day_count).round(4)
    return RelaxedSolution(rows[solution[: len(rows)] > 1e-6], excess)


def select_day_combinations(
    combinations_by_group: Sequence[DayCombinations], counts: Sequence[int]
) -> list[Rows] | None:
    """Select low-cost day combinations in which no dish appears twice.

    There are too many combinations for one integer program, so column generation adds those with a
    negative reduced cost before the integer program is solved.

    Args:
        combinations_by_group: The feasible combinations of each group of interchangeable days.
        counts: The number of days in each group.

    Returns:
        For each group, a (days, meals) array of dish rows in order of cost; or None if no selection
            was found.
    """
    group_count = len(combinations_by_group)
    distinct_rows = np.unique(
        np.concatenate([np.unique(combinations.rows) for combinations in combinations_by_group])
    )
    # For each combination, the indices of its dishes' use-once constraints.
    dish_constraints = [
        group_count + np.searchsorted(distinct_rows, combinations.rows)
        for combinations in combinations_by_group
    ]
    highs = _create_program(counts, np.ones(len(distinct_rows)).tolist())
    _add_columns(highs, np.full(group_count, _INFEASIBILITY_COST), np.arange(group_count)[:, None])
    columns: list[tuple[int, int]] = []

    def add_combination_columns(group: int, combination_indices: Rows) -> None:
        columns.extend(
            (group, combination_index) for combination_index in combination_indices.tolist()
        )
        constraint_indices = np.column_stack(
            [
                np.full(len(combination_indices), group),
                dish_constraints[group][:, combination_indices].T,
            ]
        )
        _add_columns(
            highs, combinations_by_group[group].costs[combination_indices], constraint_indices
        )

    for _ in range(_MAX_PRICING_ROUNDS):
        solution, previous_count = _solve_program(highs), len(columns)
        duals = np.array(highs.getSolution().row_dual)
        reduced_costs = [
            combinations.costs - duals[group] - duals[dish_constraints[group]].sum(axis=0)
            for group, combinations in enumerate(combinations_by_group)
        ]
        for group in range(group_count):
            add_combination_columns(
                group,
                np.fromiter(
                    _iter_improving_columns(reduced_costs[group], dish_constraints[group]), np.intp
                ),
            )
        if len(columns) == previous_count:
            break
    if solution is None or solution[:group_count].sum() > 1e-6:
        return None
    for group in range(group_count):
        add_combination_columns(
            group, find_smallest_indices(reduced_costs[group], _EXTRA_COLUMN_COUNT // group_count)
        )
    column_count = group_count + len(columns)
    highs.changeColsIntegrality(
        column_count, np.arange(column_count), np.ones(column_count, np.uint8)
    )
    if (solution := _solve_program(highs)) is None or solution[:group_count].sum() > 0.5:
        return None
    selected = [columns[column] for column in np.flatnonzero(solution[group_count:] > 0.5)]
    selected.sort(key=lambda entry: combinations_by_group[entry[0]].costs[entry[1]])
    return [
        combinations.rows.T[[index for owner, index in selected if owner == group]]
        for group, combinations in enumerate(combinations_by_group)
    ]


def _iter_improving_columns(reduced_costs: Floats, dish_constraints: Rows) -> Iterator[int]:
    """Yield the combinations with a negative reduced cost, at most four for any one dish."""
    best, usage_counts = find_smallest_indices(reduced_costs, _MAX_PRICED_COLUMNS), Counter[int]()
    best = best[reduced_costs[best] < -0.01]
    for combination_index, dishes in zip(
        best.tolist(), dish_constraints[:, best].T.tolist(), strict=True
    ):
        if all(usage_counts[dish] < 4 for dish in dishes):
            usage_counts.update(dishes)
            yield combination_index


def _create_program(
    equality_values: Sequence[int], inequality_bounds: Sequence[float]
) -> highspy.Highs:
    highs = highspy.Highs()
    for name, value in _SOLVER_OPTIONS.items():
        highs.setOptionValue(name, value)
    upper_bounds = np.array([*equality_values, *inequality_bounds], float)
    lower_bounds = np.array([*equality_values, *[-np.inf] * len(inequality_bounds)], float)
    highs.addRows(
        len(upper_bounds),
        lower_bounds,
        upper_bounds,
        0,
        np.zeros(len(upper_bounds)),
        np.empty(0),
        np.empty(0),
    )
    return highs


def _add_columns(
    highs: highspy.Highs, costs: Floats, constraint_indices: Rows, values: Floats | None = None
) -> None:
    """Add one variable per cost, with `values` (default 1) at its `constraint_indices`."""
    column_count, entry_count = constraint_indices.shape
    values = np.ones(constraint_indices.shape) if values is None else values
    lower_bounds, upper_bounds, starts = (
        np.zeros(column_count),
        np.full(column_count, np.inf),
        np.arange(column_count) * entry_count,
    )
    highs.addCols(
        column_count,
        costs,
        lower_bounds,
        upper_bounds,
        constraint_indices.size,
        starts,
        constraint_indices.ravel(),
        values.ravel(),
    )


def _solve_program(highs: highspy.Highs) -> Floats | None:
    highs.run()
    is_found = highs.getInfo().primal_solution_status == highspy.kSolutionStatusFeasible
    return np.array(highs.getSolution().col_value) if is_found else None
