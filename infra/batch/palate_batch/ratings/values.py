"""Parse the rating, quantity and time cells of a ratings table."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from email.utils import parsedate_to_datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from palate.models.meal_context import VALID_YEARS, derive_time_context, to_epoch_seconds
from palate_batch.importers.values.cells import is_blank, to_text
from palate_batch.importers.values.numbers import (
    CellParseError,
    FileConventions,
    normalize_numeric_text,
)
from palate_batch.importers.values.quantities import parse_days
from palate_batch.importers.values.serial_dates import parse_day_fraction, parse_serial_date
from palate_batch.ratings.scales import RatingScale

_NUMBER = r"([+-]?\d{1,6}(?:[.,]\d+)?)"
_RATING = re.compile(rf"{_NUMBER}\s*(?:(?:/|out of|of)\s*{_NUMBER})?\s*(?:stars?|%)?")
_STARS = re.compile(r"([★⭐*]{1,5})(½)?☆{0,4}")
_BINARY_RATINGS = {
    **dict.fromkeys(("yes", "y", "true", "like", "liked", "up", "thumbs up", "👍"), 5),
    **dict.fromkeys(("no", "n", "false", "dislike", "disliked", "down", "thumbs down", "👎"), 1),
}
_DAY_FRACTION = re.compile(r"0?[.,](\d+)")
# The largest offset of any time zone from UTC.
_MAX_UTC_OFFSET_SECONDS = 14 * 3600
_EPOCH = re.compile(r"(\d{9,10})(?:\.\d+)?|(\d{10})\d{3}")
_CLOCK = re.compile(
    r"(?: at |[t, ]\s*)(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?\s*([ap]m)?(?: [a-z]{1,3}t)?$"
)


def parse_rating(text: str) -> tuple[float, bool]:
    """Return the rating in `text`, or NaN if it is blank, and whether `text` states its scale.

    A rating that states its scale is converted to the range 1 to 5.
    """
    if stars := _STARS.fullmatch(text.replace("\ufe0f", "")):
        return len(stars[1]) + (0.5 if stars[2] else 0.0), True
    if number := _RATING.fullmatch(text := normalize_numeric_text(text)):
        value, best = (float(group.replace(",", ".")) for group in number.groups("0"))
        if not number[2]:
            return value, False
        if best > 1 and 0 <= value <= best:
            return max(float(RatingScale(int(best <= 10), best).as_stars(value)), 1), True
    if (phrase := re.sub("[_-]", " ", text)) in _BINARY_RATINGS:
        return _BINARY_RATINGS[phrase], True
    if is_blank(text):
        return float("nan"), False
    raise CellParseError(f'"{text}" is not a rating.')


def is_positive_quantity(text: str) -> bool:
    """Return False if the quantity `text` is zero or negative."""
    return not re.match(r"-|0(?:[.,]0+)?$", text)


class Timestamp(NamedTuple):
    """The date and time of a row. The defaults describe a row without a date."""

    # Seconds since the epoch, where a time without a zone counts as UTC.
    seconds: int = 0
    # The earliest instant that the cells can denote, in any zone that they may be in.
    earliest_seconds: int = 0
    is_serial: bool = False
    # The weekday and the meal time, where they are known.
    context: frozenset[tuple[str, str]] = frozenset()


def parse_timestamp(
    day: object, clock: object, conventions: FileConventions, zone: str | None
) -> Timestamp:
    """Parse the date cell `day` and the time cell `clock`, or raise `CellParseError`."""
    if is_blank(day):
        return Timestamp()
    text = str(day) if isinstance(day, date) else to_text(day)
    if serial_date := parse_serial_date(text):
        text = str(serial_date)
    if fraction := _DAY_FRACTION.fullmatch(to_text(clock)):
        clock = str(parse_day_fraction(fraction[1])).zfill(8)
    elif to_text(clock) == "0":
        clock = ""
    text = text if is_blank(clock) else f"{text.removesuffix(' 00:00:00')} {clock}".strip()
    parsed_time = _parse_datetime(text, conventions)
    if parsed_time.year not in VALID_YEARS:
        raise CellParseError(f'"{text}" is not in the years {VALID_YEARS[0]} to {VALID_YEARS[-1]}.')
    context = frozenset(derive_time_context(parsed_time, zone).items())
    return Timestamp(
        to_epoch_seconds(parsed_time),
        _get_earliest_seconds(parsed_time, zone),
        bool(serial_date),
        context,
    )


def _get_earliest_seconds(parsed_time: datetime, zone: str | None) -> int:
    if parsed_time.tzinfo:
        return to_epoch_seconds(parsed_time)
    if zone:
        return to_epoch_seconds(parsed_time.replace(tzinfo=ZoneInfo(zone)))
    return to_epoch_seconds(parsed_time) - _MAX_UTC_OFFSET_SECONDS


def _parse_datetime(text: str, conventions: FileConventions) -> datetime:
    if epoch := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(int(epoch[1] or epoch[2]), UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text.upper().replace(" UTC", "Z"))
    if re.fullmatch(r"\w{3}, \d.* (?:[+-]\d{4}|GMT)", text):
        with suppress(ValueError):
            return parsedate_to_datetime(text)
    clock = _CLOCK.search(text.lower())
    dates, _ = parse_days(text[: clock.start()] if clock else text, conventions)
    if len(dates) != 1:
        raise CellParseError(f'"{text}" is not a date. Write it as 2027-01-31 12:30.')
    if not clock:
        return datetime.combine(dates.pop(), time())
    hour = int(clock[1]) % 12 + (12 if clock[4] == "pm" else 0) if clock[4] else int(clock[1])
    try:
        return datetime.combine(dates.pop(), time(hour, int(clock[2]), int(clock[3] or 0)))
    except ValueError:
        raise CellParseError(f'"{text}" is not a time.') from None
