"""Parse nutrient amounts. An amount is a bound only if its unit, side and period are all clear."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from palate.fhir import schema
from palate.fhir.interpretation import (
    BoundSide,
    Interpretation,
    NutrientBound,
    create_unresolved,
    merge_interpretations,
)
from palate.fhir.lexicon import (
    list_concept_names,
    load_data_file,
    parse_phrases,
    report_unknown_words,
    report_unnamed_codes,
    split_known_phrases,
)
from palate.fhir.roles import AmountRole
from palate.ingredients.vocabulary_format import normalize_name
from palate.ingredients.word_lists import split_list
from palate.models.nutrients import Nutrient
from palate.nutrition.presets import PRESETS

# The bound sides that the rest of an order implies for each nutrient, as "low sodium" does.
SidesByNutrient = Mapping[Nutrient, set[BoundSide]]

_UNIT_SPELLINGS = {
    "g": "g, gm, gram",
    "mg": "mg, milligram",
    "ug": "ug, mcg, microgram",
    "kcal": "kcal, kilocalorie, calorie",
    "kJ": "kj, kilojoule",
    "mmol": "mmol, millimole",
    "mEq": "meq, milliequivalent",
}
_MILLIGRAMS_PER_UNIT = {"g": 1000, "mg": 1, "ug": 0.001}
_KJ_PER_KCAL = 4.184
# Milligrams in a millimole, and the ion's charge. That of phosphate varies.
_ION_MASS_AND_CHARGE = {
    Nutrient.SODIUM: (22.99, 1),
    Nutrient.POTASSIUM: (39.10, 1),
    Nutrient.CALCIUM: (40.08, 2),
    Nutrient.MAGNESIUM: (24.31, 2),
    Nutrient.PHOSPHORUS: (30.97, None),
}
_SALT_SODIUM_FRACTION = 22.99 / 58.44
_MAX_AMOUNT = 1e6
_WORD_BY_SYMBOL = {
    "<=": "max",
    ">=": "min",
    "<": "max",
    ">": "min",
    "≤": "max",
    "≥": "min",
    "/": "per",
    "%": "percent",
}
_SYMBOL_PATTERN = re.compile("|".join(_WORD_BY_SYMBOL))
# Not the 12 of "B12", the 24 of "per 24 h" or a part of "1,5".
_NUMBER = re.compile(
    r"(?<![\w.,-])(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]*\.?[0-9]+)(?![0-9]|[.,][0-9]| ?h)"
)
_MAX_TEXT_LENGTH = 200
# These more often have a minimum than a maximum. The default affects only suggestions.
_DEFAULT_MINIMUM_NUTRIENTS = (Nutrient.PROTEIN, Nutrient.FIBRE, Nutrient.CALCIUM, Nutrient.IRON)


@dataclass
class ParsedNutrientAmount:
    """The parts of one amount. More than one distinct value in a field is a contradiction."""

    values: list[float] = field(default_factory=list)
    nutrients: set[str] = field(default_factory=set)
    units: set[str] = field(default_factory=set)
    sides: set[BoundSide] = field(default_factory=set)
    periods: set[str] = field(default_factory=set)
    unknown: list[str] = field(default_factory=list)

    @property
    def nutrient(self) -> Nutrient | None:
        """The single nutrient that is named, or implied by an energy unit, or else None."""
        nutrients = {_load_nutrient_names()[name] for name in self.nutrients}
        if not nutrients and self.units & {"kcal", "kJ"}:
            return Nutrient.CALORIES
        return nutrients.pop() if len(nutrients) == 1 else None

    def add_text(self, text: str) -> None:
        """Add the numbers, known phrases and unknown words of `text`."""
        if len(text) > _MAX_TEXT_LENGTH:
            self.unknown.append(text)
            return
        text = _SYMBOL_PATTERN.sub(lambda symbol: f" {_WORD_BY_SYMBOL[symbol[0]]} ", text).replace(
            "[Cal]", "kcal"
        )
        self.values += [float(number.replace(",", "")) for number in _NUMBER.findall(text)]
        for name, entry in split_known_phrases(
            re.sub("[µμ]", "u", _NUMBER.sub(" ", text)), _load_phrase_roles().get
        ):
            match entry:
                case None:
                    self.unknown.append(name)
                case AmountRole.NUTRIENT, nutrient_name:
                    self.nutrients.add(nutrient_name)
                case AmountRole.UNIT, unit:
                    self.units.add(unit)
                case AmountRole.MIN, _:
                    self.sides.add("min")
                case AmountRole.MAX, _:
                    self.sides.add("max")
                case AmountRole.DAY | AmountRole.MEAL, period:
                    self.periods.add(period)
            if name == "calorie" and not self.values:
                self.nutrients.add(name)


def parse_text_amount(text: str) -> ParsedNutrientAmount | None:
    """Parse text such as "sodium under 2 g a day" or "low fat". Return None if it is no amount."""
    amount = ParsedNutrientAmount()
    amount.add_text(text)
    return amount if amount.nutrient and (amount.values or amount.sides) else None


def parse_coded_amount(entry: schema.OralDietNutrient) -> ParsedNutrientAmount:
    """Parse the modifier and the quantity of a structured nutrient entry."""
    amount, quantity = ParsedNutrientAmount(), entry.amount
    for text in (
        *list_concept_names(entry.modifier),
        quantity.comparator,
        quantity.unit,
        quantity.code,
    ):
        amount.add_text(text)
    if quantity.value is not None:
        amount.values.append(quantity.value)
    return amount


def parse_nutrient_entry(
    entry: schema.OralDietNutrient, implied_sides: SidesByNutrient
) -> Interpretation:
    """Interpret a structured nutrient entry as a bound, or report why it is unresolved."""
    amount = parse_coded_amount(entry)
    if not amount.nutrient:
        interpretations = (
            phrase.meaning
            for name in list_concept_names(entry.modifier)
            for phrase in parse_phrases(name)
        )
        return Interpretation(
            doubts=merge_interpretations(interpretations).doubts
            or ("Palate cannot tell the nutrient.",)
        )
    interpretation = convert_amount_to_bound(amount, implied_sides)
    for issue in report_unnamed_codes(entry.modifier).doubts:
        interpretation = interpretation.with_rules_as_suggestions(issue)
    return interpretation


def convert_amount_to_bound(
    amount: ParsedNutrientAmount, implied_sides: SidesByNutrient
) -> Interpretation:
    """Convert `amount`, which must have a nutrient, to a bound or an unresolved interpretation.

    `implied_sides` supplies the side if `amount` has none. A bound whose side or period is unclear
    is only suggested.
    """
    nutrient = amount.nutrient
    assert nutrient, "amount.nutrient must not be None"
    if amount.unknown:
        return report_unknown_words(amount.unknown)
    if not amount.values:
        return _report_missing_amount(nutrient, amount.sides)
    value = _convert_to_nutrient_unit(amount, nutrient)
    if value is None or len(amount.sides) > 1 or len(amount.periods) > 1:
        return create_unresolved(f"Palate cannot read this as one amount of {nutrient.label}.")
    sides = amount.sides or implied_sides.get(nutrient, set())
    side: BoundSide = (
        min(sides) if sides else "min" if nutrient in _DEFAULT_MINIMUM_NUTRIENTS else "max"
    )
    low, high = load_data_file("words")["plausible"].get(nutrient, (0, _MAX_AMOUNT))
    is_daily = "meal" not in amount.periods
    if not (low if is_daily else low / 10) <= value <= high:
        return create_unresolved(
            f"It is unlikely to mean {value:g} {nutrient.unit}. Check the unit."
        )
    remarks = []
    if amount.units != {nutrient.unit} or "salt" in amount.nutrients:
        remarks.append(f"That comes to {nutrient.label} {value:g} {nutrient.unit}.")
    interpretation = Interpretation(
        (NutrientBound(nutrient, is_daily, side, value),), remarks=tuple(remarks)
    )
    if len(sides) != 1:
        interpretation = interpretation.with_rules_as_suggestions(
            "It does not say if this is a maximum, a minimum or a target."
        )
    if not amount.periods:
        interpretation = interpretation.with_rules_as_suggestions(
            "It does not say if this is for a day or for a meal."
        )
    return interpretation


def _report_missing_amount(nutrient: Nutrient, sides: set[BoundSide]) -> Interpretation:
    preset_bounds = [
        NutrientBound(nutrient, False, "max", limit.max)
        for preset in PRESETS
        if (limit := preset.limits.get(nutrient)) and limit.max and sides == {"max"}
    ]
    return create_unresolved(f"It gives no amount of {nutrient.label}.", *preset_bounds)


def _convert_to_nutrient_unit(amount: ParsedNutrientAmount, nutrient: Nutrient) -> float | None:
    """Return the value in the unit of `nutrient`, or None if it is ambiguous or inconvertible."""
    # Salt and sodium differ by two and a half times, so it has to be clear which is meant.
    is_salt = "salt" in amount.nutrients
    if (
        len(amount.units) != 1
        or len(set(amount.values)) != 1
        or (is_salt and amount.nutrients - {"salt"})
    ):
        return None
    (unit,) = amount.units
    factors: dict[str, float] = {"kcal": 1, "kJ": 1 / _KJ_PER_KCAL}
    if nutrient is not Nutrient.CALORIES:
        mass_fraction = _SALT_SODIUM_FRACTION if is_salt else 1
        factors = {
            name: mg * mass_fraction / _MILLIGRAMS_PER_UNIT[nutrient.unit]
            for name, mg in _MILLIGRAMS_PER_UNIT.items()
        }
    if nutrient in _ION_MASS_AND_CHARGE:
        mass, charge = _ION_MASS_AND_CHARGE[nutrient]
        factors |= {"mmol": mass} | ({"mEq": mass / charge} if charge else {})
    return round(amount.values[0] * factors[unit], 2) if unit in factors else None


@cache
def _load_nutrient_names() -> dict[str, Nutrient]:
    others = {name: Nutrient(value) for name, value in load_data_file("words")["nutrients"].items()}
    return {normalize_name(nutrient.label): nutrient for nutrient in Nutrient} | others


@cache
def _load_phrase_roles() -> dict[str, tuple[AmountRole, str]]:
    """Map each phrase to its role and its canonical name, such as "mg" for "milligram"."""
    roles = {name: (AmountRole.NUTRIENT, name) for name in _load_nutrient_names()}
    for key, phrases in (load_data_file("words")["amounts"] | _UNIT_SPELLINGS).items():
        role = AmountRole.UNIT if key in _UNIT_SPELLINGS else AmountRole(key)
        roles |= {normalize_name(text): (role, key) for text in split_list(phrases)}
    return roles
