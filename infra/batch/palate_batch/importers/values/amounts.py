"""Parse a nutrient amount from its column name and its cell."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from palate.models.nutrients import Nutrient
from palate_batch.importers.values import wordlists
from palate_batch.importers.values.cells import split_identifier, to_text, tokenize_words
from palate_batch.importers.values.numbers import (
    NUMBER_PATTERN,
    RANGE_SEPARATOR_PATTERN,
    CellParseError,
    FileConventions,
    create_ambiguity_error,
    normalize_numeric_text,
    parse_number_candidates,
)

NutritionBasis = Literal["serving", "100g", "recipe"]
NutritionQuality = Literal["stated", "estimated", "incomplete"]

KJ_PER_KCAL = 4.184
SALT_TO_SODIUM_RATIO = 2.5

_NUTRIENT_WORDLIST = wordlists.load_wordlist("nutrients")
MAX_AMOUNTS_PER_SERVING = {
    nutrient: float(_NUTRIENT_WORDLIST["ceilings"][nutrient.stem]) for nutrient in Nutrient
}
_NAMES = wordlists.build_spelling_index(
    {nutrient.stem: "" for nutrient in Nutrient} | _NUTRIENT_WORDLIST["names"]
)
_UNITS = wordlists.build_spelling_index(_NUTRIENT_WORDLIST["units"]) | {"μg": "ug", "%": "%"}
_STOP_WORDS = frozenset(_NUTRIENT_WORDLIST["filler"].split())
_NEUTRAL_WORDS = _STOP_WORDS.union(
    tokenize_words(" ".join(_NAMES)),
    tokenize_words("a serving portion person daily dv ri rda gda from unsaturated"),
)
_GRAMS_PER_UNIT = {"g": 1.0, "mg": 1e-3, "ug": 1e-6}

_BASIS_PATTERNS: dict[NutritionBasis, re.Pattern[str]] = {
    "100g": re.compile(r"(?<![\d.,])100 ?(?:g|gr|grams?|gramm|ml)\b(?: (?:or )?(?:100 ?)?ml\b)?"),
    "recipe": re.compile(r"\b(?:(?:whole|entire|full|ganzes) )?(?:recipe|batch|rezept)\b"),
    "serving": re.compile(r"\b(?:servings?|serve|portion|person|plate)\b"),
}
_PER_BASIS = re.compile(r"(?:\bper|\bpro|\bje|/)\s*(100\s?[a-z]+|(?:whole )?[a-z]{5,})")
_QUANTITY = re.compile(
    rf"({NUMBER_PATTERN})(?:\s*([a-zμ]+)?{RANGE_SEPARATOR_PATTERN}({NUMBER_PATTERN}))?\s*([a-zμ]+|%)?"
)
_UPPER_BOUND = re.compile(r"[<≤]|less than|under|below|up to|max\w*|weniger als|unter")
_LOWER_BOUND = re.compile(r"[>≥]|more than|over|at least|min\b|mehr als|incomplete|partial")
_APPROXIMATION = re.compile(r"[~≈?]|\b(?:about|approx\w*|around|ca|circa|etwa|est|estimated?)\b")
_QUALIFIER = re.compile(
    "|".join(regex.pattern for regex in (_UPPER_BOUND, _LOWER_BOUND, _APPROXIMATION))
)
_PER_AMOUNT = re.compile(r"\b(?:per|pro|je) ?(?:\d|oz|ounce|lb|kg|g\b)")
_TRACE_WORDS = ("trace", "traces", "tr", "spuren", "negligible")
_MISSING_VALUE_WORDS = ("na", "none", "unknown", "tbc", "tbd", "not available", "n a")
_SIMPLE_AMOUNT = re.compile(r"(\d{1,9}(?:\.\d{1,2})?) ?(g|mg|kcal)?")


@dataclass(frozen=True, slots=True)
class NutrientMeasure:
    """The nutrient, unit and basis of a column."""

    nutrient: Nutrient
    # None if the column name does not determine the unit, as with "Energy".
    unit: str | None
    per: NutritionBasis | None = None
    as_salt: bool = False

    def __str__(self) -> str:
        name = "salt" if self.as_salt else self.nutrient.label
        per = {"100g": " per 100 g", "recipe": " per recipe", "serving": " per serving", None: ""}
        return f"{name} ({self.unit or 'unit in each cell'}){per[self.per]}"


@dataclass(frozen=True, slots=True)
class ParsedAmount:
    """The nutrient amount in one cell."""

    # In the nutrient's own unit.
    value: float
    per: NutritionBasis | None = None
    quality: NutritionQuality = "stated"
    # A description of the source's value if it was not one exact number, such as "a trace".
    given_as: str = ""


def parse_basis(text: str) -> NutritionBasis | None:
    """Return the basis that `text` names, or None unless it names exactly one."""
    normalized = " ".join(tokenize_words(text))
    bases = [basis for basis, pattern in _BASIS_PATTERNS.items() if pattern.search(normalized)]
    return bases[0] if len(bases) == 1 else None


def is_unit(text: str) -> bool:
    """Return whether `text` consists only of unit words."""
    return bool(words := tokenize_words(text)) and all(word in _UNITS for word in words)


def parse_measure(name: str) -> NutrientMeasure | None:
    """Parse a column name such as "Energy (kJ)", "saturatedFatContent" or "Salz pro 100 g"."""
    normalized = " ".join(
        tokenize_words(re.sub(r"(?<=[a-z]{3})(?=100)", " ", split_identifier(name)))
    )
    per = parse_basis(normalized)
    words = (_BASIS_PATTERNS[per].sub(" ", normalized) if per else normalized).split()
    units = {_UNITS[word] for word in words if word in _UNITS}
    remainder = " ".join(word for word in words if word not in _UNITS and word not in _STOP_WORDS)
    if units == {"mg"}:
        remainder = _NUTRIENT_WORDLIST["symbols"].get(remainder, remainder)
    stem = _NAMES.get(remainder) if remainder else "energy" if units & {"kcal", "kj"} else None
    if stem in ("energy", "calories"):
        if "kj" in units and re.search(r"\bcalories?\b", normalized) and "kcal" not in words:
            units = {"kj"}
        if not units <= {"kcal", "kj"}:
            return None
        default = "kcal" if stem == "calories" and not units else None
        return NutrientMeasure(Nutrient.CALORIES, units.pop() if len(units) == 1 else default, per)
    if stem is None or len(units) > 1 or not units <= {*_GRAMS_PER_UNIT, "iu"}:
        return None
    if stem == "salt":
        return NutrientMeasure(Nutrient.SODIUM, units.pop() if units else "g", per, as_salt=True)
    nutrient = Nutrient[stem.upper()]
    return NutrientMeasure(nutrient, units.pop() if units else nutrient.unit, per)


def find_labelled_amounts(label: str) -> list[tuple[NutrientMeasure, str]]:
    """Find the amounts in a label such as "Per 100 g: 554 kcal, Fat: 23 g, 43 g protein"."""
    amounts = []
    label = normalize_numeric_text(label[:5_000])
    bases = {parse_basis(basis_match) for basis_match in _PER_BASIS.findall(label)} - {None}
    # A single basis applies to the whole label. Of several, each applies to the text after it.
    basis = bases.pop() if len(bases) == 1 else None
    for part in re.split(r"[\n;|•·]|,(?!\d)|\.\s+(?=\d)", label):
        if basis_match := _PER_BASIS.search(part):
            basis = parse_basis(basis_match[1]) or basis
            part = part.replace(basis_match[0], " ")
        name, colon, amount = part.rpartition(":")
        if not (colon and parse_measure(name)):
            name = _APPROXIMATION.sub(" ", re.sub(rf"(?<![a-z]){NUMBER_PATTERN}", " ", amount))
        if (measure := parse_measure(name)) and re.search(r"\d", amount):
            amounts.append((replace(measure, per=basis or measure.per), amount))
    return amounts


def read_amount(
    value: object, measure: NutrientMeasure, conventions: FileConventions
) -> ParsedAmount | None:
    """Parse the cell `value`, or return None if it has no amount.

    Raise `CellParseError` if the amount is invalid or ambiguous.
    """
    if isinstance(value, str) and (simple_match := _SIMPLE_AMOUNT.fullmatch(value)):
        return ParsedAmount(
            _convert_unit(float(simple_match[1]), simple_match[2] or measure.unit, measure),
            measure.per,
        )
    if isinstance(value, int | float) and not isinstance(value, bool):
        return ParsedAmount(
            _convert_unit(max(-1e12, min(value, 1e12)), measure.unit, measure), measure.per
        )
    text = normalize_numeric_text(to_text(value))[:500]
    per = measure.per
    if (basis_match := _PER_BASIS.search(text)) and (basis := parse_basis(basis_match[1])):
        text, per = text.replace(basis_match[0], " "), basis
    if text.strip(" .") in _TRACE_WORDS:
        return ParsedAmount(0.0, per, given_as="a trace")
    # The digits in "B12" are not an amount.
    quantities = list(_QUANTITY.finditer(text := re.sub(r"\bb-?(?:6|12)\b", "", text)))
    if not quantities:
        remainder = " ".join(word for word in tokenize_words(text) if word not in _UNITS)
        if not remainder or remainder in _MISSING_VALUE_WORDS or remainder in _NAMES:
            return None
        raise CellParseError(f'"{to_text(value)}" is not an amount.')
    return replace(_parse_qualified_amount(text, quantities, measure, conventions), per=per)


def _parse_qualified_amount(
    text: str,
    quantities: list[re.Match[str]],
    measure: NutrientMeasure,
    conventions: FileConventions,
) -> ParsedAmount:
    match, unit = _select_quantity(text, quantities, measure, conventions)
    before = text[: quantities[0].start()]
    after = re.split(r"[\d(]", text[match.end(3 if match[3] else 1) :])[0]
    # A number after other words is not the amount: "#DIV/0!", "see note 2".
    prefix = " ".join(
        word
        for word in tokenize_words(_QUALIFIER.sub(" ", before))
        if not _is_annotation_word(word)
    )
    if (prefix and not is_unit(prefix) and not parse_measure(before)) or _PER_AMOUNT.search(text):
        raise CellParseError(f'"{text}" is not an amount.')
    measure = _apply_cell_label(f"{before} {after}", measure)
    if before.rstrip().endswith("-") or before.strip() == "(":
        raise CellParseError(f'"{text}" is negative.')
    low = _parse_amount_number(match[1], unit, measure, conventions)
    if any(
        map(
            _is_restricting_word,
            tokenize_words(_QUALIFIER.sub(" ", text[match.end(3 if match[3] else 1) :])),
        )
    ):
        return ParsedAmount(low, None, "incomplete", "a figure that may not be a whole serving's")
    if match[3]:
        high = _parse_amount_number(match[3], unit, measure, conventions)
        if high < low or _UNITS.get(match[2] or "", unit) != unit:
            raise CellParseError(f'"{text}" is not a range.')
        return ParsedAmount(
            (low + high) / 2, None, "estimated", "a range, of which this is the middle"
        )
    if _UPPER_BOUND.search(before):
        # "<0.5 g" is a label's normal precision, whereas "under 500 kcal" is an estimate.
        is_small = low <= (1 if measure.nutrient.unit == "g" else 200 if measure.as_salt else 5)
        return ParsedAmount(low, None, "stated" if is_small else "estimated", "an upper bound")
    if _LOWER_BOUND.search(before) or re.search(
        r"\+|incomplete|partial", after + text[match.end() :]
    ):
        return ParsedAmount(low, None, "incomplete", "a lower bound")
    if _APPROXIMATION.search(text) or text.endswith(("*", "†")):
        return ParsedAmount(low, None, "estimated", "an estimate")
    return ParsedAmount(low)


def _select_quantity(
    text: str,
    quantities: list[re.Match[str]],
    measure: NutrientMeasure,
    conventions: FileConventions,
) -> tuple[re.Match[str], str | None]:
    """Return the main quantity and its unit, ignoring annotations such as the 7% in "5 g (7%)"."""
    units = [_UNITS.get(match[4] or match[2] or "") for match in quantities]
    first = quantities[0]
    if measure.nutrient is Nutrient.CALORIES and len(quantities) > 1:
        if units.count("kcal") == 1:
            return quantities[units.index("kcal")], "kcal"
        if units == [None, None]:
            kcal, kj = sorted(
                quantities, key=lambda match: parse_number_candidates(match[1], conventions)[-1]
            )
            small, large = (
                parse_number_candidates(kcal[1], conventions)[-1],
                parse_number_candidates(kj[1], conventions)[-1],
            )
            if abs(large - small * KJ_PER_KCAL) <= 0.05 * large:
                return kcal, "kcal"
    if len(quantities) > 1:
        between = text[first.end() : quantities[1].start()]
        is_annotation = units[1] == "%" or re.search(r"[a-z]{3}", text[first.end() :])
        if (
            not is_annotation
            or re.search(r"^\s*(?:/|or\b|x\b)", between)
            or first[4] in ("x", "or")
        ):
            raise CellParseError(f'"{text}" holds more than one amount.')
    if units[0] is None and first[4] and not _is_annotation_word(first[4]):
        raise CellParseError(f'"{text}" has a unit that is not known.')
    before = [_UNITS[word] for word in tokenize_words(text[: first.start()]) if word in _UNITS]
    return first, units[0] or (before[-1] if before else measure.unit)


def _is_restricting_word(word: str) -> bool:
    """Return whether `word` may restrict an amount, as in "without sauce" and "per slice"."""
    return not (word in _NEUTRAL_WORDS or word in _UNITS or word[0].isdigit())


def _is_annotation_word(word: str) -> bool:
    is_nutrient_name = any(name.split()[0] == word for name in _NAMES)
    return (
        is_nutrient_name
        or word in _STOP_WORDS
        or bool(_APPROXIMATION.match(word) or _LOWER_BOUND.match(word))
    )


def _apply_cell_label(label: str, measure: NutrientMeasure) -> NutrientMeasure:
    """Adjust `measure` to the nutrient in `label`: some pages give "1.2 g salt" as sodium."""
    label_words = " ".join(
        word for word in tokenize_words(label) if word not in _UNITS and word not in _STOP_WORDS
    )
    label_measure = parse_measure(label_words) if label_words else None
    if label_measure is None:
        return measure
    if label_measure.nutrient is not measure.nutrient:
        raise CellParseError(
            f"The cell gives {label_measure.nutrient.label}, not {measure.nutrient.label}."
        )
    return replace(measure, as_salt=label_measure.as_salt)


def _parse_amount_number(
    number: str, unit: str | None, measure: NutrientMeasure, conventions: FileConventions
) -> float:
    candidates = parse_number_candidates(number, conventions)
    small, *large = (_convert_unit(value, unit, measure) for value in candidates)
    if not large:
        return small
    if (
        "." in number
        and large[0] > MAX_AMOUNTS_PER_SERVING[measure.nutrient]
        and measure.per != "recipe"
    ):
        return small
    # Energy never has three decimals, and milligrams never have three after a comma.
    if measure.nutrient is Nutrient.CALORIES or ("," in number and unit != "g"):
        return large[0]
    raise create_ambiguity_error(number, *candidates)


def _convert_unit(value: float, unit: str | None, measure: NutrientMeasure) -> float:
    nutrient = measure.nutrient
    if unit == nutrient.unit and not measure.as_salt:
        return float(value)
    if nutrient is Nutrient.CALORIES and unit == "kj":
        return round(value / KJ_PER_KCAL, 1)
    if nutrient is Nutrient.VITAMIN_D and unit == "iu":
        return value / 40
    if nutrient is not Nutrient.CALORIES and unit in _GRAMS_PER_UNIT:
        value *= _GRAMS_PER_UNIT[unit] / _GRAMS_PER_UNIT[nutrient.unit]
        return round(value / SALT_TO_SODIUM_RATIO if measure.as_salt else value, 4)
    if unit is None:
        raise CellParseError('It may be kcal or kJ. Say which with --map, as "Energy=kcal".')
    kind = {"%": "a percentage", "iu": "in IU, whose weight depends on the vitamin's form"}
    raise CellParseError(f"It is {kind.get(unit, f'in {unit}')}, not in {nutrient.unit}.")
