"""Sums the leading amounts of ingredient lines. Ambiguous amounts are not parsed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction

from palate.common.text import tokenize_words

# Maps each spelling of a unit to its base unit and conversion factor.
_UNITS = {
    spelling: (unit, factor)
    for unit, factor, spellings in (
        ("g", 1, "g gram gramme"),
        ("g", 1000, "kg kilogram"),
        ("ml", 1, "ml millilitre milliliter"),
        ("ml", 1000, "l litre"),
        ("oz", 1, "oz ounce"),
        ("lb", 1, "lb pound"),
        ("tsp", 1, "tsp teaspoon"),
        ("tbsp", 1, "tbsp tablespoon"),
        ("cup", 1, "cup"),
    )
    for spelling in spellings.split()
}
_COUNT_UNITS = frozenset(tokenize_words("bunch can clove head leaf slice sprig stalk stick tin"))
_ADJECTIVES = frozenset(
    tokenize_words("small medium large big ripe fresh whole red green yellow white of")
)
# A comma may be a thousands or a decimal separator, so "1,000" and "1,5" do not match.
_LEADING_AMOUNT_PATTERN = re.compile(
    r"\s*(?:(\d{1,5}) +(?=\d+/))?(\d{1,3}/[1-9]\d?|\d{1,5}(?:\.\d{1,3})?) ?([a-z][^,(]*)(.*)"
)


def sum_amounts(lines: Iterable[str], food: str) -> list[str]:
    """Return one formatted total per unit, or an empty list if any line cannot be parsed."""
    sums: defaultdict[str, Fraction] = defaultdict(Fraction)
    for line in lines:
        if not (amount := _parse_amount(line, food)):
            return []
        sums[amount[0]] += amount[1]
    return [
        f"{round(float(total), 2):,g} {_format_unit(unit, total)}".strip()
        for unit, total in sums.items()
    ]


def _parse_amount(line: str, food: str) -> tuple[str, Fraction] | None:
    spaced_line = re.sub("(?=[¼-¾⅐-⅞])", " ", line.lower())
    match = _LEADING_AMOUNT_PATTERN.fullmatch(
        unicodedata.normalize("NFKC", spaced_line).replace("⁄", "/")
    )
    if not match or re.search(r"\d", match[3]) or "plus " in match[3] + match[4]:
        return None
    quantity, words = Fraction(match[1] or 0) + Fraction(match[2]), tokenize_words(match[3])
    if words[0] in _UNITS:
        unit, factor = _UNITS[words[0]]
        return unit, quantity * factor
    # Any unrecognized word could be a unit.
    unknown_words = set(words) - set(tokenize_words(food)) - _ADJECTIVES
    units = [word for word in unknown_words if not word.endswith(("ed", "less"))]
    if len(units) > 1 or not _COUNT_UNITS.issuperset(units):
        return None
    return "".join(units), quantity


def _format_unit(unit: str, total: Fraction) -> str:
    if total <= 1 or unit not in (*_COUNT_UNITS, "cup"):
        return unit
    return {"bunch": "bunches", "leaf": "leaves"}.get(unit, f"{unit}s")
