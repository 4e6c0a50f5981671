"""Parse a dish's serving days: dates, weekdays, or a date range."""

from datetime import date
from typing import Any

from palate.models.dish import WEEKDAYS, Weekday
from palate_batch.importers.fields import RecordFields
from palate_batch.importers.values import quantities
from palate_batch.importers.values.numbers import CellParseError


def parse_serving_days(fields: RecordFields) -> dict[str, Any]:
    """Return the non-empty `Dish` fields that state when the dish is served."""
    dates, weekdays = _parse_day_field(fields, "days")
    first = min(_parse_day_field(fields, "available_from")[0], default=None)
    last = max(_parse_day_field(fields, "available_until")[0], default=None)
    if first and last and last < first:
        column, _ = fields.get_cells("available_until")[0]
        fields.report_invalid_value(column.name, f"{last} is before the first day, {first}.")
        last = None
    if first and last and not dates and (date_range := quantities.expand_date_range(first, last)):
        # Explicit dates can be merged when several rows offer one dish in different weeks.
        dates = {day for day in date_range if not weekdays or WEEKDAYS[day.weekday()] in weekdays}
        first = None if dates else first
    values = {
        "days": sorted(dates),
        "weekdays": [] if dates else sorted(weekdays, key=WEEKDAYS.index),
        "available_from": first,
        "available_until": last,
    }
    return {name: value for name, value in values.items() if value}


def _parse_day_field(fields: RecordFields, field: str) -> tuple[set[date], set[Weekday]]:
    dates: set[date] = set()
    weekdays: set[Weekday] = set()
    for column, cell in fields.get_cells(field):
        try:
            more_dates, more_weekdays = quantities.parse_days(cell, fields.conventions)
        except CellParseError as error:
            fields.report_invalid_value(column.name, str(error))
        else:
            dates |= more_dates
            weekdays |= more_weekdays
    return dates, weekdays
