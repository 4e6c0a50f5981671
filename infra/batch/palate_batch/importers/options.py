"""Options for reading a catalog. Each field is a command-line flag."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    map: tuple[str, ...] = ()
    """What a column holds, as "Column=field": "Plat=title", "Na=sodium (g)", "Cost=ignore"."""

    encoding: str = "utf-8"
    """The encoding of text files, such as cp1252 or utf-16."""

    sheet: str | None = None
    """The one sheet of a workbook to read. By default, every sheet that lists dishes."""

    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where the file leaves a number such as 1,250 open to two readings."""

    nutrition_per: Literal["serving", "100g", "recipe"] | None = None
    """What nutrient values refer to, where the file does not say. By default, one serving."""

    dates: Literal["day-first", "month-first"] | None = None
    """The order of a date such as 01/02/2027, where the file leaves it open."""

    currency: str | None = None
    """The currency of prices that name none, such as EUR."""

    legend: Path | None = None
    """A table of the codes in titles and allergen cells, each beside its meaning."""

    allergens: Path | None = None
    """A separate allergen sheet, joined to the dishes by id or name."""

    may_contain: tuple[str, ...] = ()
    """An allergen that any dish of this kitchen may contain."""

    declarations_complete: bool = False
    """Vouch that each allergen entry names every allergen in its dish."""

    fetch_photos: bool = False
    """Download photos that the catalog gives as http(s) addresses."""

    allow_private_addresses: bool = False
    """Let --fetch-photos reach this machine and its private networks."""
