"""Excel serial dates: days since 1899-12-30, with the time of day as the fraction."""

import re
from datetime import datetime, timedelta

_EPOCH = datetime.fromisoformat("1899-12-30")
# 1971-01-01 to 2099-12-31. A number outside this range is more likely an id or an amount.
_DAY_RANGE = range(25_934, 73_051)
_SERIAL = re.compile(r"(\d{5})(?:[.,](\d+))?")
# In a list, a comma before five digits separates two dates.
_SERIAL_IN_TEXT = re.compile(r"(?<![\d.:])\d{5}(?:\.\d+|,(?!\d{5}(?!\d))\d+)?(?![\d:])")
_SECONDS_PER_DAY = 86_400
# With fewer decimals than this, a fraction of a day cannot identify a second.
_MIN_DECIMALS_FOR_SECONDS = 5


def parse_serial_date(text: str) -> datetime | None:
    """Return the naive datetime for `text`, or None if `text` is not a serial date."""
    match = _SERIAL.fullmatch(text)
    if not match or int(match[1]) not in _DAY_RANGE:
        return None
    return _EPOCH + timedelta(days=int(match[1])) + parse_day_fraction(match[2] or "0")


def parse_day_fraction(decimals: str) -> timedelta:
    """Return the time of day for the digits after the decimal mark, rounded to their precision."""
    step_seconds = 1 if len(decimals) >= _MIN_DECIMALS_FOR_SECONDS else 60
    step_count = round(float(f"0.{decimals}") * _SECONDS_PER_DAY / step_seconds)
    return timedelta(seconds=step_count * step_seconds)


def replace_serial_dates(text: str) -> str:
    """Return `text` with each serial date in it written as YYYY-MM-DD."""

    def format_match(match: re.Match[str]) -> str:
        parsed = parse_serial_date(match[0])
        return parsed.date().isoformat() if parsed else match[0]

    return _SERIAL_IN_TEXT.sub(format_match, text)
