"""Check a diet's schedule, since a restriction applies to every meal until it is removed."""

import re
from datetime import UTC, datetime

from palate.fhir.interpretation import Interpretation, merge_interpretations
from palate.fhir.schema import JsonObject, get_string

_DAILY_REPEAT_FIELDS = {"boundsPeriod", "frequency", "period", "periodUnit", "id", "extension"}
_MEALS_PER_DAY = 3
_DATE_PATTERN = re.compile(r"(?:[0-9]{4}(?:-[0-9]{2}){0,2})?")


def apply_schedule(
    interpretation: Interpretation, schedule: list[JsonObject], now: float
) -> Interpretation:
    """Demote the rules to suggestions unless `schedule` covers every meal at the Unix time `now`.

    If the schedule applies and has an end date, add a remark that states it.
    """
    if not schedule:
        return interpretation
    today = datetime.fromtimestamp(now, UTC).date().isoformat()
    issues = [_find_timing_issue(timing, today) for timing in schedule]
    if all(issues):
        return interpretation.with_rules_as_suggestions(issues[0])
    end_dates = [_get_boundary_date(timing, "end") for timing in schedule]
    if not all(end_dates):
        return interpretation
    remark = f"The order ends on {max(end_dates)}. Palate keeps it until it is removed."
    return merge_interpretations([interpretation, Interpretation(remarks=(remark,))])


def _find_timing_issue(timing: JsonObject, today: str) -> str:
    """Return why `timing` may not apply to every meal on `today`, or "" if it applies."""
    start, end = _get_boundary_date(timing, "start"), _get_boundary_date(timing, "end")
    if not (_DATE_PATTERN.fullmatch(start) and _DATE_PATTERN.fullmatch(end)):
        return "A date in its schedule is not written as YYYY-MM-DD."
    # A date may be only a year, or a year and a month.
    if end and end < today[: len(end)]:
        return f"The order is active, but its schedule ended on {end}."
    if start > today:
        return f"Its schedule starts on {start}, and Palate would apply it at once."
    repeat = timing.get("repeat")
    if isinstance(repeat, dict) and timing.keys() <= {"repeat", "id", "extension"}:
        frequency = repeat.get("frequency", _MEALS_PER_DAY)
        is_daily = (repeat.get("period", 1), repeat.get("periodUnit", "d")) in ((1, "d"), (24, "h"))
        covers_every_meal = isinstance(frequency, int | float) and frequency >= _MEALS_PER_DAY
        if is_daily and covers_every_meal and repeat.keys() <= _DAILY_REPEAT_FIELDS:
            return ""
    return "Its schedule may cover only some meals or days, and Palate would apply it to all."


def _get_boundary_date(timing: JsonObject, boundary: str) -> str:
    return get_string(timing, "repeat", "boundsPeriod", boundary)[:10]
