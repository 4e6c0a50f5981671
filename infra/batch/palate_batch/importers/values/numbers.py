"""Parse numbers in any locale, using a file's conventions to resolve ambiguous ones."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from palate_batch.importers.options import ReadOptions
from palate_batch.importers.values.cells import to_text

NUMBER_PATTERN = (
    r"(?:(?:\d{1,6} )?[1-7]/[2348](?![\d.,])"
    r"|\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?(?!\d)"
    r"|(?:\d+(?:[.,]\d+)*|[.,]\d+)(?:e[+-]?\d{1,3})?)"
)
RANGE_SEPARATOR_PATTERN = r"\s*(?:-|~|to|bis|à)\s*"

_VULGAR_FRACTION = re.compile("(?<=\\d)(?=[¼-¾⅐-⅞])")
_DASHES = str.maketrans("–—−‑⁄", "----/")
_AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED_NUMBER = re.compile(r"([1-9]\d{0,2}(?:([.,])\d{3})(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_UNAMBIGUOUS_DECIMAL = re.compile(r"\d([.,])(?:\d{1,2}|\d{4,})(?![\d.,])|(?<![\d.,])0([.,])\d")
_SLASHED_DATE = re.compile(r"(?<!\d)(\d{1,2})[/-](\d{1,2})[/-]\d{2}")


class CellParseError(ValueError):
    """A cell cannot be parsed. The message gives the reason and the correction."""


@dataclass
class FileConventions:
    """A file's number and date formats, from `options` or else inferred from its cells."""

    options: ReadOptions
    numbers: Iterable[object]
    dates: Iterable[object]
    # True if the sheet has both ticks and crosses, so that a cross means "no".
    cross_means_no: bool = False
    # The same for the review column, whose ticks do not affect the other columns.
    has_checked_reviews: bool = False

    @cached_property
    def decimal_mark(self) -> str | None:
        """Return "." or ",", or None if the file does not determine the decimal mark."""
        if self.options.decimal:
            return "," if self.options.decimal == "comma" else "."
        matches_by_cell = (
            _UNAMBIGUOUS_DECIMAL.findall(cell) for cell in self.numbers if isinstance(cell, str)
        )
        marks = {"".join(mark) for cell in matches_by_cell for mark in cell}
        return marks.pop() if len(marks) == 1 else None

    @cached_property
    def day_first(self) -> bool | None:
        """Return whether the day precedes the month, or None if the file does not determine it."""
        if self.options.dates:
            return self.options.dates == "day-first"
        pairs = [pair for cell in self.dates for pair in _SLASHED_DATE.findall(str(cell))]
        orders = {
            int(first) > 12 for first, second in pairs if (int(first) > 12) != (int(second) > 12)
        }
        return orders.pop() if len(orders) == 1 else None


def normalize_numeric_text(text: str) -> str:
    """Convert `text` to lower case, and normalise its dashes, spaces and fractions."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _VULGAR_FRACTION.sub(" ", text)).translate(_DASHES)
    return text.lower()


def parse_number_candidates(number: str, conventions: FileConventions) -> tuple[float, ...]:
    """Return the values of a `NUMBER_PATTERN` match: one, or two if ambiguous, as 1,250 is."""
    if "/" in number:
        whole, _, fraction = number.rpartition(" ")
        numerator, denominator = fraction.split("/")
        return (int(whole or 0) + int(numerator) / int(denominator),)
    if _AMBIGUOUS_NUMBER.fullmatch(number):
        small, large = float(number.replace(",", ".")), float(number[:-4] + number[-3:])
        if conventions.decimal_mark is None:
            return small, large
        return (small if conventions.decimal_mark == number[-4] else large,)
    if grouped := _GROUPED_NUMBER.fullmatch(number):
        return (float(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"),)
    try:
        return (float(re.sub("[ '’]", "", number).replace(",", ".")),)
    except ValueError:
        raise CellParseError(f'"{number}" is not a number.') from None


def parse_number(number: str, conventions: FileConventions) -> float:
    """Parse a `NUMBER_PATTERN` match. Raise `CellParseError` if it is invalid or ambiguous."""
    first, *others = parse_number_candidates(number, conventions)
    if others:
        raise create_ambiguity_error(number, first, *others)
    return first


def create_ambiguity_error(number: str, *values: float) -> CellParseError:
    """Create the error for a `number` that can mean any of `values`."""
    alternatives = " or ".join(f"{value:g}" for value in values)
    return CellParseError(
        f'"{number}" can mean {alternatives}. Pass --decimal point or --decimal comma.'
    )


def format_unambiguous_number(number: float | str) -> str:
    """Format `number` so that its decimal point cannot be a thousands separator: 1.2340."""
    text = to_text(number)
    return f"{text}0" if isinstance(number, float) and text[-4:-3] == "." else text
