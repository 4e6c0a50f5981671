"""The days on which dishes are served."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from typing import Any, NamedTuple, Protocol

import numpy as np

from palate.common.arrays import Mask, Rows
from palate.models.dish import WEEKDAYS, Weekday

_ALL_WEEKDAYS_MASK = 2 ** len(WEEKDAYS) - 1
_HAS_END_DATE_BIT = _ALL_WEEKDAYS_MASK + 1


class ServingCalendar(NamedTuple):
    """Parallel arrays with one element per date range. A dish without a range is always served."""

    rows: Rows
    # Inclusive, as returned by `date.toordinal`.
    start_ordinals: Rows
    end_ordinals: Rows
    # One bit per served weekday, starting at Monday, plus `_HAS_END_DATE_BIT`.
    weekdays: Rows

    def get_served_mask(self, day: date, dish_count: int) -> Mask:
        """Return a mask of length `dish_count` that marks the dishes served on `day`."""
        served = np.ones(dish_count, bool)
        served[self.rows] = False
        served[
            self.rows[_contains_day(self.start_ordinals, self.end_ordinals, self.weekdays, day)]
        ] = True
        return served

    def with_start_date(self, row: int, start_date: date) -> "ServingCalendar":
        """Return a calendar in which the dish at `row` is not served before `start_date`."""
        default_range = (
            [] if row in self.rows else [(row, 1, date.max.toordinal(), _ALL_WEEKDAYS_MASK)]
        )
        ranges = ServingCalendar(*np.column_stack([np.array(self), *default_range]))
        clipped_starts = ranges.start_ordinals.clip(min=start_date.toordinal())
        return ranges._replace(
            start_ordinals=np.where(ranges.rows == row, clipped_starts, ranges.start_ordinals)
        )

    def is_historical(self, day: date) -> bool:
        """Return whether every range ends before `day` and none has an explicit end date."""
        return bool(
            ((self.end_ordinals < day.toordinal()) & (self.weekdays < _HAS_END_DATE_BIT)).all()
        )


class HasAvailability(Protocol):
    """An object with the fields that define when a dish is served."""

    @property
    def days(self) -> Sequence[date]:
        """The individual dates on which it is served."""

    @property
    def weekdays(self) -> Sequence[Weekday]:
        """The weekdays on which it is served."""

    @property
    def available_from(self) -> date | None:
        """The first date on which it is served, if set."""

    @property
    def available_until(self) -> date | None:
        """The last date on which it is served, if set."""


def is_served(dish: HasAvailability, day: date) -> bool:
    """Return whether `dish` is served on `day`."""
    ranges = list(iter_date_ranges(dish))
    return not ranges or any(_contains_day(*date_range, day) for date_range in ranges)


def _contains_day(first: Any, last: Any, weekdays: Any, day: date) -> Any:
    """Return whether a date range contains `day`. Accepts scalars or arrays."""
    ordinal = day.toordinal()
    return (first <= ordinal) & (ordinal <= last) & (weekdays >> day.weekday() & 1 == 1)


def iter_date_ranges(dish: HasAvailability) -> Iterator[tuple[int, int, int]]:
    """Yield the first ordinal, last ordinal and weekday bits of each of the dish's ranges."""
    first = (dish.available_from or date.min).toordinal()
    last = (dish.available_until or date.max).toordinal()
    end_date_bit = _HAS_END_DATE_BIT if dish.available_until else 0
    days = sorted({day.toordinal() for day in dish.days})
    for _, date_range in groupby(enumerate(days), lambda entry: entry[1] - entry[0]):
        ordinals = [ordinal for _, ordinal in date_range]
        yield max(first, ordinals[0]), min(last, ordinals[-1]), end_date_bit | _ALL_WEEKDAYS_MASK
    if dish.weekdays:
        yield (
            first,
            last,
            end_date_bit | sum({1 << WEEKDAYS.index(weekday) for weekday in dish.weekdays}),
        )
    elif not days and (dish.available_from or dish.available_until):
        yield first, last, end_date_bit | _ALL_WEEKDAYS_MASK
