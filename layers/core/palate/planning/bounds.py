"""The bounds on a day's nutrient totals, and the source of each."""

from collections.abc import Iterator, Mapping, Sequence
from math import inf
from typing import Literal, NamedTuple

from palate.models.goals import Goal, GoalNutrient
from palate.models.nutrient_limits import MAX_LIMIT_AMOUNT, NutrientLimit
from palate.models.nutrients import Nutrient
from palate.models.plan import Meal, PlanParameters
from palate.models.profile import Profile
from palate.planning.day_combinations import EPSILON

BoundSource = Literal["medical", "asked", "usual"]

# Three meals total 1,500 to 2,100 kcal, which leaves a margin for drinks and snacks.
_DEFAULT_CALORIES_BY_MEAL = {Meal.BREAKFAST: (400, 600), Meal.SNACK: (100, 300)}
_DEFAULT_MAIN_MEAL_CALORIES = (550, 750)
_CALORIE_SCALE_BY_GOAL = {Goal.REDUCE: 0.8, Goal.INCREASE: 1.2}
# The maximum ratio of a default range's lower bound to its upper bound.
_MAX_LOW_TO_HIGH_RATIO = 0.8


class DailyNutrientBound(NamedTuple):
    """A limit on a nutrient's daily total: medical, requested ("asked") or default ("usual")."""

    nutrient: Nutrient
    limit: NutrientLimit
    source: BoundSource
    origin: str | None = None

    def __str__(self) -> str:
        labels = {"medical": self.origin or "your daily limit", "asked": "as asked"}
        return f"{self.limit.describe(self.nutrient)} a day ({labels.get(self.source, 'usual')})"

    def is_satisfied(self, total: float) -> bool:
        """Return whether `total` is within the limit. NaN, an unknown total, is not."""
        low, high = self.limit.interval
        return low - EPSILON <= total <= high + EPSILON

    def split_min_max(self) -> Iterator["DailyNutrientBound"]:
        """Yield the minimum and the maximum as separate one-sided bounds."""
        for side, amount in self.limit.model_dump().items():
            yield self._replace(limit=NutrientLimit(**{side: amount}))


def collect_hard_bounds(profile: Profile, parameters: PlanParameters) -> list[DailyNutrientBound]:
    """Return the daily limits of the profile's restrictions and of the plan request."""
    medical_bounds = [
        DailyNutrientBound(nutrient, limit, "medical", restrictions.origin)
        for restrictions in profile.restrictions
        for nutrient, limit in restrictions.daily_limits.items()
    ]
    return [
        *medical_bounds,
        *(
            DailyNutrientBound(nutrient, limit, "asked")
            for nutrient, limit in parameters.daily.items()
        ),
    ]


def compute_default_calorie_bound(
    meals: Sequence[Meal],
    goals: Mapping[GoalNutrient, Goal],
    hard_bounds: Sequence[DailyNutrientBound],
) -> DailyNutrientBound | None:
    """Return default daily calories for each side that `hard_bounds` does not set, or None.

    Without a default minimum, a maximum alone would permit days with far too few calories.
    """
    intervals = [
        bound.limit.interval for bound in hard_bounds if bound.nutrient is Nutrient.CALORIES
    ]
    hard_min, hard_max = (
        max((interval[0] for interval in intervals), default=0),
        min((interval[1] for interval in intervals), default=inf),
    )
    if hard_min and hard_max < inf:
        return None
    scale = _CALORIE_SCALE_BY_GOAL.get(goals.get(GoalNutrient.CALORIES, Goal.MAINTAIN), 1)
    ranges = [_DEFAULT_CALORIES_BY_MEAL.get(meal, _DEFAULT_MAIN_MEAL_CALORIES) for meal in meals]
    low, high = (scale * sum(side) for side in zip(*ranges, strict=True))
    low, high = (
        round(min(low, _MAX_LOW_TO_HIGH_RATIO * hard_max), -1),
        round(max(high, hard_min / _MAX_LOW_TO_HIGH_RATIO), -1),
    )
    limit = NutrientLimit(
        min=None if hard_min else low, max=None if hard_max <= high else min(high, MAX_LIMIT_AMOUNT)
    )
    return DailyNutrientBound(Nutrient.CALORIES, limit, "usual")


def expand_bound(bound: DailyNutrientBound) -> DailyNutrientBound:
    """Return `bound` widened on both sides, as a fallback when the default is infeasible."""
    low, high = bound.limit.min, bound.limit.max
    limit = NutrientLimit(
        min=low and _MAX_LOW_TO_HIGH_RATIO * low,
        max=high and min(high / _MAX_LOW_TO_HIGH_RATIO, MAX_LIMIT_AMOUNT),
    )
    return bound._replace(limit=limit)
