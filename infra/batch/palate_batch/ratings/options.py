"""Options for reading a ratings table. Each field is a command-line flag."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class RatingsReadOptions:
    map: tuple[str, ...] = ()
    """What a column holds, as "Column=role": user, dish, rating, date, time, context or ignore."""

    event: tuple[str, ...] = ()
    """What a status or event word means: "Word=order", "Word=dismissal" or "Word=ignore"."""

    encoding: str = "utf-8"
    """The encoding of a text file, such as cp1252 or utf-16."""

    dates: Literal["day-first", "month-first"] | None = None
    """The order of a date such as 01/02/2027, where the file leaves it open."""

    time_zone: str | None = None
    """Where the meals were eaten, such as Europe/Berlin. Times in UTC need it for a meal time."""
