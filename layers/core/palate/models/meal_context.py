"""The circumstances of a meal: its time, venue, company, weather, or whatever else is supplied."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from typing import Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from palate.common.base_models import FrozenModel
from palate.common.text import compute_hash64
from palate.models.dish import WEEKDAYS

# So that a diner's recent events always fit in one document.
MAX_CONTEXT_BYTES = 400
VALID_YEARS = range(1971, 2100)
_NAME_ALIASES = {"mealtime": "meal_time", "day_of_week": "weekday", "venue_id": "venue"}
_MEAL_START_HOURS = (5, 11, 15, 17, 22)
_MEAL_TIMES = ("late", "breakfast", "lunch", "afternoon", "dinner", "late")


def normalize_context_name(name: str) -> str:
    """Return the canonical form of a context variable's name."""
    name = re.sub(r"[\s-]+", "_", name.strip().casefold())
    return _NAME_ALIASES.get(name, name)


def normalize_context(given: Any) -> Any:
    """Normalise the case and spacing of names and values, and drop empty values."""
    if not isinstance(given, Mapping):
        return given
    if any(isinstance(value, list | dict) for value in given.values()):
        raise ValueError("Each value must be one word, number, true or false")
    context = {
        normalize_context_name(name): text
        for name, value in given.items()
        if value is not None and (text := " ".join(str(value).casefold().split()))
    }
    if sum(len(f"{name}={value} ".encode()) for name, value in context.items()) > MAX_CONTEXT_BYTES:
        raise ValueError(f"A context may hold {MAX_CONTEXT_BYTES} bytes")
    return context


def validate_time_zone(name: str) -> str:
    """Return `name`, or raise `ValueError` if it is no IANA time zone."""
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("Name a time zone as in Europe/Berlin or America/New_York") from None
    return name


ContextValues = Annotated[dict[str, str], BeforeValidator(normalize_context)]
TimeZone = Annotated[str, AfterValidator(validate_time_zone)]


class MealContext(FrozenModel):
    """The time and circumstances of a meal."""

    context: ContextValues = Field(
        default={}, description="Circumstances such as weather or company, as names and values."
    )
    at: datetime | None = Field(
        default=None, description="The time of the meal. The default is now."
    )
    time_zone: TimeZone | None = Field(
        default=None, description="The venue's time zone, if it is not the diner's."
    )

    @field_validator("at")
    @classmethod
    def _validate_year(cls, at: datetime | None) -> datetime | None:
        if at and at.year not in VALID_YEARS:
            raise ValueError(f"The year must be from {VALID_YEARS[0]} to {VALID_YEARS[-1]}")
        return at

    def resolve(self, diners_zone: str | None, now: float) -> tuple[int, dict[str, str]]:
        """Return the time in epoch seconds, and the context with its meal time and weekday."""
        moment = self.at or datetime.fromtimestamp(now, UTC)
        zone = self.time_zone or diners_zone
        return to_epoch_seconds(moment), derive_time_context(moment, zone) | self.context

    def get_local_date(self, diners_zone: str | None, now: float) -> date:
        """Return the date in the local time zone, or in UTC if none is known."""
        moment, zone = self.at or datetime.fromtimestamp(now, UTC), self.time_zone or diners_zone
        if moment.tzinfo and zone and not (self.at and _is_date_only(moment)):
            moment = moment.astimezone(ZoneInfo(zone))
        return moment.date()


def to_epoch_seconds(moment: datetime) -> int:
    """Convert `moment`, taking a naive time as UTC so that it does not depend on any zone."""
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def derive_time_context(moment: datetime, zone: str | None) -> dict[str, str]:
    """Return the local weekday and meal time. A UTC time needs `zone` to give either."""
    if _is_date_only(moment):
        return {"weekday": WEEKDAYS[moment.weekday()]}
    if moment.tzinfo and zone:
        moment = moment.astimezone(ZoneInfo(zone))
    elif moment.tzinfo and not moment.utcoffset():
        return {}
    meal = _MEAL_TIMES[bisect_right(_MEAL_START_HOURS, moment.hour)]
    return {"weekday": WEEKDAYS[moment.weekday()], "meal_time": meal}


def _is_date_only(moment: datetime) -> bool:
    """Return whether `moment` is midnight, which is how files and JSON write a plain date."""
    return moment.time() == time() and not moment.utcoffset()


def compute_context_keys(context: Mapping[str, str]) -> dict[str, int]:
    """Return the model's key for each value by name, and for their combination under ""."""
    pairs = {name: f"{name}\0{value}" for name, value in context.items()}
    if len(pairs) > 1:
        pairs[""] = "\0".join(sorted(pairs.values()))
    return {name: compute_hash64(pair) for name, pair in pairs.items()}
