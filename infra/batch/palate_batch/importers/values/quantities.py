"""Parse prices, durations, portion weights and serving days."""

import math
import re
from datetime import date, datetime, time, timedelta

from palate.models.dish import WEEKDAYS, Weekday
from palate_batch.importers.values.cells import to_text
from palate_batch.importers.values.numbers import (
    NUMBER_PATTERN,
    RANGE_SEPARATOR_PATTERN,
    CellParseError,
    FileConventions,
    normalize_numeric_text,
    parse_number,
    parse_number_candidates,
)
from palate_batch.importers.values.serial_dates import replace_serial_dates

_CURRENCY = re.compile(
    r"[€£$¥₹]|(?<![a-z])(?:euros?|usd|eur|gbp|chf|cad|aud|nzd|jpy|inr|sek|nok|dkk|pln|czk)(?![a-z])"
)
_CURRENCY_CODES = {"€": "EUR", "euro": "EUR", "euros": "EUR", "£": "GBP", "₹": "INR"}
_PRICE = re.compile(rf"({NUMBER_PATTERN})(?:[.,]-+)?")

_ISO_DURATION = re.compile(r"p[t\d][\d.dthms]*")
_CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::\d\d)?")
_DURATION_PART = re.compile(
    rf"(?:{NUMBER_PATTERN}{RANGE_SEPARATOR_PATTERN})?({NUMBER_PATTERN})\s*\+?\s*([a-z]*)"
)
_MINUTES_PER_UNIT = {
    word: minutes
    for minutes, spellings in {
        1 / 60: "s sec secs second seconds",
        1: "m min mins minute minutes minuten minuti minutos",
        60: "h hr hrs hour hours std stunde stunden heure heures",
        1440: "d dt day days tag tage",
        10080: "week weeks",
    }.items()
    for word in spellings.split()
}

_WEIGHT = re.compile(rf"({NUMBER_PATTERN})\s*(kg|g|gr|grams?|gramm|ml|l|oz|ounces?|lbs?)\b")
_GRAMS_PER_UNIT = {"kg": 1000, "l": 1000, "oz": 28.35, "ou": 28.35, "lb": 453.6}

_GERMAN_WEEKDAYS = "montag dienstag mittwoch donnerstag freitag samstag sonntag"
_WEEKDAY_NAMES = list(enumerate(WEEKDAYS)) + list(enumerate(_GERMAN_WEEKDAYS.split()))
_WEEKDAY_RANGE_ALIASES = {
    "daily": "mon-sun",
    "every day": "mon-sun",
    "täglich": "mon-sun",
    "weekdays": "mon-fri",
    "weekends": "sat-sun",
    "weekend": "sat-sun",
}
_MONTHS = "jan feb m[aä]r apr ma[yi] jun jul aug sep o[ck]t nov de[cz]".split()  # noqa: SIM905
_MONTH = rf"((?:{'|'.join(_MONTHS)})[a-z]*)\.?"
_COMPACT_DATE = re.compile(r"(?<![\d.,])(20\d\d)([01]\d)([0-3]\d)(?!\d)")
_DATE = re.compile(
    r"(?<!\d)(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[t ]\d\d?:[\d:.+z]+)?"
    r"|(?<!\d)(\d\d?)([-/.]) ?(\d\d?)\5 ?(\d{4}|\d\d)(?: \d\d?:[\d:]+)?"
    rf"|(?<!\d)(\d\d?)(?:st|nd|rd|th|\.)?[ -]{_MONTH},?[ -](\d{{4}}|\d\d)"
    rf"|{_MONTH} (\d\d?)(?:st|nd|rd|th)?,? (\d{{4}})"
)


class AmbiguousDateError(CellParseError):
    """The file does not determine whether the day or the month comes first."""


def _normalize_cell(value: object) -> str:
    return normalize_numeric_text(to_text(value)[:200])


def _parse_candidates_or_nan(number: str, conventions: FileConventions) -> tuple[float, ...]:
    """Return the candidate values, or NaN, which fails every range check, for text like "2,4,6"."""
    try:
        return parse_number_candidates(number, conventions)
    except CellParseError:
        return (math.nan,)


def find_currency(text: str) -> str:
    """Return the currency code or symbol in `text`, or "" if it has none."""
    match = _CURRENCY.search(text.lower())
    return _CURRENCY_CODES.get(match[0], match[0].upper()) if match else ""


def parse_price(value: object, conventions: FileConventions) -> float:
    """Parse one price, ignoring its currency, or raise `CellParseError`."""
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e12:
        return float(value)
    match = _PRICE.fullmatch(_CURRENCY.sub("", _normalize_cell(value)).strip())
    if not match or (amount := parse_number(match[1], conventions)) >= 1e12:
        raise CellParseError(f'"{to_text(value)}" is not one price.')
    return amount


def parse_minutes(value: object, conventions: FileConventions, unit: str = "min") -> float | None:
    """Parse a duration into minutes, or return None for text such as "overnight".

    A range gives its upper bound. `unit` applies to a number without a unit.
    """
    if isinstance(value, timedelta):
        return value.total_seconds() / 60
    if isinstance(value, time):
        return value.hour * 60 + value.minute
    text = _normalize_cell(value)
    if clock := _CLOCK.fullmatch(text):
        return int(clock[1]) * 60 + int(clock[2])
    if _ISO_DURATION.fullmatch(text):
        text = re.sub(r"(?<=[a-z])(?<!\d[a-z])[a-z]|t", "", text[1:])
    spans = _DURATION_PART.findall(text.partition("(")[0])
    if not spans or text.startswith(("-", "pt-")) or re.search("overnight|nacht", text):
        return None
    # In "1h30" the bare number is minutes, whatever the column's unit.
    default_unit = unit if len(spans) == 1 else "min"
    if any((word or default_unit) not in _MINUTES_PER_UNIT for _, word in spans):
        return None
    total = sum(
        _parse_candidates_or_nan(number, conventions)[-1] * _MINUTES_PER_UNIT[word or default_unit]
        for number, word in spans
    )
    return total if total < 1e6 else None


def parse_grams(value: object, conventions: FileConventions, unit: str = "") -> float | None:
    """Parse a portion weight, or return None. Millilitres count as grams, as on food labels."""
    text = _normalize_cell(value)
    if re.fullmatch(NUMBER_PATTERN, text):
        text += unit
    weights = _WEIGHT.findall(text)
    if not weights or re.search(r"^-|\d\s*[a-z]*\s*(?:-|x|×|to)\s*\d", text):
        return None
    number, weight_unit = next(
        (candidate for candidate in weights if candidate[1].startswith("g")), weights[0]
    )
    factor = _GRAMS_PER_UNIT.get(weight_unit[:2], 1)
    weight = _parse_candidates_or_nan(number, conventions)[-1 if factor == 1 else 0] * factor
    return weight if 0 < weight <= 5_000 else None


def parse_days(value: object, conventions: FileConventions) -> tuple[set[date], set[Weekday]]:
    """Return the dates and the weekdays in a cell. The weekdays are empty if it has dates."""
    if isinstance(value, date):
        return {value.date() if isinstance(value, datetime) else value}, set()
    text = replace_serial_dates(
        _COMPACT_DATE.sub(r"\1-\2-\3", normalize_numeric_text(to_text(value)))
    )
    matches = list(_DATE.finditer(text))
    dates = [_parse_date_match(match, conventions) for match in matches]
    if len(dates) == 2 and re.fullmatch(
        RANGE_SEPARATOR_PATTERN, text[matches[0].end() : matches[1].start()]
    ):
        if not (date_range := expand_date_range(*dates)):
            raise CellParseError(f'"{text}" is not a span of up to a year.')
        return date_range, set()
    remainder = _DATE.sub(" ", text).strip()
    if re.search(r"\d", remainder):
        raise CellParseError(f'"{text}" is not a date. Write it as 2027-01-31.')
    weekdays = parse_weekdays(remainder)
    # In "Monday, 4 January 2027" the weekday is part of the date, not a recurring day.
    return set(dates), weekdays if not dates else set()


def expand_date_range(first: date, last: date) -> set[date]:
    """Return the dates from `first` to `last` inclusive, or none if they span over a year."""
    day_count = (last - first).days
    return {
        first + timedelta(days=offset) for offset in range(day_count + 1 if day_count <= 366 else 0)
    }


def _parse_date_match(match: re.Match[str], conventions: FileConventions) -> date:
    parts = [part for part in match.groups() if part]
    if match[1]:
        year, month, day = parts
    elif match[4]:
        day, separator, month, year = parts
        day_first = True if separator == "." else conventions.day_first
        if day_first is None and int(day) != int(month) and max(int(day), int(month)) <= 12:
            raise AmbiguousDateError(
                f'"{match[0]}" can be two dates. Pass --dates day-first or --dates month-first.'
            )
        if day_first is False or (day_first is None and int(month) > 12):
            day, month = month, day
    else:
        day, name, year = parts if match[8] else (parts[1], parts[0], parts[2])
        month = next(
            str(month_number)
            for month_number, start in enumerate(_MONTHS, 1)
            if re.match(start, name)
        )
    try:
        return date(int(year) + (2000 if len(year) == 2 else 0), int(month), int(day))
    except ValueError:
        raise CellParseError(f'"{match[0]}" is not a date.') from None


def parse_weekdays(text: str) -> set[Weekday]:
    """Parse weekday names and ranges, such as "Mon-Wed, Fri" or "daily"."""
    text = normalize_numeric_text(text).strip()
    text = _WEEKDAY_RANGE_ALIASES.get(text, text)
    weekdays: set[Weekday] = set()
    for first, last in re.findall(
        rf"(\w+)\.?(?:{RANGE_SEPARATOR_PATTERN}(\w+))?", re.sub(r"\b[au]nd\b", "", text)
    ):
        start, end = _parse_weekday_index(first), _parse_weekday_index(last or first)
        weekdays.update(WEEKDAYS[(start + step) % 7] for step in range((end - start) % 7 + 1))
    return weekdays


def _parse_weekday_index(word: str) -> int:
    for index, name in _WEEKDAY_NAMES:
        if len(word) > 1 and f"{name}s".startswith(word):
            return index
    raise CellParseError(f'"{word}" is neither a date nor a weekday.')
