"""Parse the number of servings from a recipe's yield."""

import re

from palate_batch.importers.values.cells import split_items
from palate_batch.importers.values.numbers import (
    NUMBER_PATTERN,
    RANGE_SEPARATOR_PATTERN,
    CellParseError,
    FileConventions,
    normalize_numeric_text,
    parse_number_candidates,
)

_MAX_CHARACTERS = 200
_MAX_SERVINGS = 1e6
_COUNT = (
    rf"(?<![\d.,/])(?P<low>{NUMBER_PATTERN})(?:(?:{RANGE_SEPARATOR_PATTERN}| or | oder )"
    rf"(?P<high>{NUMBER_PATTERN}))?\+?"
)
_APPROXIMATELY = r"(?:(?:about|approx\w*\.?|around|roughly|up to|ca\.?|etwa|~)\s*)?"
_PORTION_SIZE = (
    r"(?:\([^()]*\)|[\d/.]+[- ](?:cup|ounce|oz)\.?|small|large|big|generous|hearty|light|individual"
    r"|main|side|first|course|dish|starter|appeti[sz]er|entree|dessert|snack|sized?|kleine|große)"
)
_SERVING_NOUN = r"(?:serv|port|porc|pors|porz|pers|people|guests|raci|人|bowls?\b|plates?\b)"
# "8 servings", "4 main-course servings". In "4 servings: 2 each", the count comes first.
_COUNT_THEN_NOUN = (
    rf"{_COUNT}\s*(?:{_PORTION_SIZE}[ -]*){{0,4}}{_SERVING_NOUN}"
    rf"(?!es:? {_APPROXIMATELY}\d|ing size)"
)
# "Serves 6", "Servings: 4". A following noun, as in "Servings: 24 cookies", counts something else.
_VERB_THEN_COUNT = (
    r"\b(?:serves?|feeds|servings|portions|portionen|personen|for|für|pour|para|voor)\s*:?\s*"
    rf"{_APPROXIMATELY}{_COUNT}"
    r"(?=\s*(?:$|[();]|[.,](?!\d)|[-/] \D|(?:as|with|for|if|when|depending|makes|\w+ly)\b))"
)
_EXPLICIT_COUNTS = tuple(map(re.compile, (_COUNT_THEN_NOUN, _VERB_THEN_COUNT)))
_BARE_COUNT = re.compile(
    rf"(?:(?:yields?|makes|ergibt)\s*:?\s*)?{_APPROXIMATELY}{_COUNT}\.?(?:\s*\([^()]*\))?"
)
_ANY_COUNT = re.compile(_COUNT)
# Measures, and foods that are divided before they are served. A cookie or a taco is one serving.
_BULK_UNIT = re.compile(
    r"(?<![a-z])(?:[mcd]?l|k?g|gr|oz|lb|qt|tb?sp|(?:kilo)?gramm?|(?:milli)?lit(?:er|re)|ounce|pound"
    r"|cup|pint|quart|gallon|(?:tea|table)spoon|inch|cm|dozen|dutzend|batch|recipe|jar|bottle|can"
    r"|tub|pitcher|pan|tin|tray|sheet|dish|pot|loaf|loave|bread|baguette|cake|cheesecake|pie|quiche"
    r"|pizza|crust|casserole|log|glas|gläser|flaschen?|blech|brote?|kuchen|torten?)(?:e?s)?\b"
)


def parse_servings(value: object, conventions: FileConventions) -> tuple[float, float] | None:
    """Return the minimum and maximum servings in `value`, or None if it states no servings.

    A count with another unit, such as "24 cookies" or "1 loaf", is not a number of servings.
    """
    texts = [normalize_numeric_text(item[:_MAX_CHARACTERS]) for item in split_items(value, "")]
    match = next(filter(None, map(_find_explicit_count, texts)), None) or _find_bare_count(texts)
    if not match:
        return None
    try:
        minimum = parse_number_candidates(match["low"], conventions)[0]
        maximum = parse_number_candidates(match["high"] or match["low"], conventions)[0]
    except CellParseError:
        return None
    return (minimum, maximum) if 0 < minimum <= maximum < _MAX_SERVINGS else None


def _find_explicit_count(text: str) -> re.Match[str] | None:
    matches = filter(None, (pattern.search(text) for pattern in _EXPLICIT_COUNTS))
    return min(matches, key=re.Match.start, default=None)


def _find_bare_count(texts: list[str]) -> re.Match[str] | None:
    """Find a bare count, unless another item gives it a bulk unit, as in ["500", "500 ml"]."""
    counts_with_unit = {
        number
        for text in texts
        if not _BARE_COUNT.fullmatch(text) and _BULK_UNIT.search(text)
        for match in _ANY_COUNT.finditer(text)
        for number in match.group("low", "high")
    }
    matches = filter(None, map(_BARE_COUNT.fullmatch, texts))
    return next((match for match in matches if match["low"] not in counts_with_unit), None)
