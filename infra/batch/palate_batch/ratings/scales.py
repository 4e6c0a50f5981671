"""The scale of a file's ratings, which are stored from 1 to 5."""

import re
from typing import NamedTuple, Self

import numpy as np

from palate.common.arrays import Floats, Mask
from palate.common.errors import InvalidInputError

# Not 0 to 5 or 0 to 10: on many sites a 0 means that no rating was given.
_COMMON_SCALES = ((0, 1), (-1, 1), (1, 5), (1, 10), (0, 100))
_NUMBER = r"(-?\d+(?:\.\d+)?)"


class RatingScale(NamedTuple):
    """The worst and the best possible rating of a file."""

    worst: float
    best: float

    def __str__(self) -> str:
        return f"{self.worst:g} to {self.best:g}"

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse a --scale value such as "1-10"."""
        bounds = re.fullmatch(rf"{_NUMBER}\s*(?:-|to|\.\.)\s*{_NUMBER}", text.strip())
        if not bounds or float(bounds[1]) == float(bounds[2]):
            raise InvalidInputError(
                f'--scale "{text}" must be the worst and the best rating: 1-10.'
            )
        return cls(float(bounds[1]), float(bounds[2]))

    @classmethod
    def from_ratings(cls, ratings: Floats) -> Self:
        """Infer the narrowest common scale that contains 99% of `ratings`, to allow for typos."""
        candidates = (
            cls(*bounds)
            for bounds in _COMMON_SCALES
            if cls(*bounds).is_in_range(ratings).mean() >= 0.99
        )
        # If every rating is 1, it can mean either one star or thumbs up.
        scale = next(
            (
                candidate
                for candidate in candidates
                if candidate.best > 1 or candidate.worst in ratings
            ),
            None,
        )
        # The scale is ambiguous if under 10% of the ratings are in its upper half.
        if scale is None or (scale.as_stars(ratings) > 3).mean() < 0.1:
            raise InvalidInputError(
                f"The ratings run from {ratings.min():g} to {ratings.max():g}, which leaves their "
                "scale open. Give the worst and the best rating, as in --scale 1-10; rows "
                "outside it are skipped."
            )
        return scale

    def is_in_range(self, ratings: Floats) -> Mask:
        """Return a mask of the `ratings` that are within the scale."""
        return (ratings >= min(self)) & (ratings <= max(self))

    def as_stars(self, ratings: Floats | float) -> Floats:
        """Map `ratings` linearly to the range 1 to 5."""
        fractions = (np.asarray(ratings, float) - self.worst) / (self.best - self.worst)
        stars: Floats = np.round(1 + 4 * fractions, 2)
        return stars
