"""Opening and serving hours, in the venue's local time."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from palate.common.base_models import FrozenModel
from palate.models.dish import WEEKDAYS, Weekday


def _normalize_time(text: Any) -> Any:
    if isinstance(text, int | float):
        raise ValueError('Write a time as in "11:30"')
    return (
        text.replace("24:00", "00:00").zfill(5)
        if isinstance(text, str) and text.count(":") == 1
        else text
    )


def _reject_time_zone(moment: time) -> time:
    if moment.tzinfo:
        raise ValueError("Leave the zone out: hours are in the venue's time_zone")
    return moment


def _expand_weekday(name: Any) -> Any:
    plain = str(name).strip().lower()
    return next((day for day in WEEKDAYS if len(plain) > 1 and day.startswith(plain)), name)


_LocalTime = Annotated[time, BeforeValidator(_normalize_time), AfterValidator(_reject_time_zone)]
Weekdays = Annotated[
    tuple[Annotated[Weekday, BeforeValidator(_expand_weekday)], ...], Field(max_length=7)
]


class OpeningPeriod(FrozenModel):
    """A period of opening. It runs past midnight if `closes` is not after `opens`."""

    weekdays: Weekdays = Field(
        WEEKDAYS, min_length=1, description="The days on which the period starts."
    )
    opens: _LocalTime = Field(description="The local start time.")
    closes: _LocalTime = Field(description="The local end time.")

    def is_on_day(self, day: date) -> bool:
        """Return whether the period starts on `day`."""
        return WEEKDAYS[day.weekday()] in self.weekdays


# No periods means always open.
Hours = Annotated[tuple[OpeningPeriod, ...], Field(max_length=28)]


def get_service_day(hours: Sequence[OpeningPeriod], moment: datetime) -> date | None:
    """Return the start date of the period that contains `moment`, or None if closed."""
    today, clock = moment.date(), moment.time()
    yesterday = today - timedelta(days=1)
    for period in hours:
        overnight = period.closes <= period.opens
        if (
            period.is_on_day(today)
            and period.opens <= clock
            and (overnight or clock < period.closes)
        ):
            return today
        if period.is_on_day(yesterday) and overnight and clock < period.closes:
            return yesterday
    return None if hours else today


def has_hours_on(hours: Sequence[OpeningPeriod], day: date) -> bool:
    """Return whether any period starts on `day`."""
    return not hours or any(period.is_on_day(day) for period in hours)
