"""Medical limits: hard bounds on a serving."""

from math import inf
from typing import Annotated, Self

from pydantic import Field, model_validator

from palate.common.base_models import FrozenModel
from palate.models.nutrients import Nutrient

MAX_LIMIT_AMOUNT = 1e6
LimitAmount = Annotated[float, Field(ge=0, le=MAX_LIMIT_AMOUNT, strict=True)]


class NutrientLimit(FrozenModel):
    """A hard bound on a nutrient, with a `min`, a `max` or both."""

    min: LimitAmount | None = Field(
        default=None,
        exclude_if=lambda bound: bound is None,
        description="The lowest allowed amount, in the nutrient's unit.",
    )
    max: LimitAmount | None = Field(
        default=None,
        exclude_if=lambda bound: bound is None,
        description="The highest allowed amount, in the nutrient's unit.",
    )

    @model_validator(mode="after")
    def _validate_bounds(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("A limit needs a min, a max or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("The limit's min is above its max")
        return self

    @property
    def interval(self) -> tuple[float, float]:
        """Both bounds, with 0 and infinity for those that are not set."""
        return self.min or 0, inf if self.max is None else self.max

    def describe(self, nutrient: Nutrient) -> str:
        """Return the limit as a phrase, such as "sodium at most 500 mg"."""
        if self.min is None:
            span = f"at most {self.max:g}"
        elif self.max is None:
            span = f"at least {self.min:g}"
        else:
            span = f"{self.min:g} to {self.max:g}"
        return f"{nutrient.label} {span} {nutrient.unit}"
