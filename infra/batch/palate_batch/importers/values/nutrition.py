"""Convert a dish's nutrient amounts to one serving, and discard impossible ones."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from palate.models.nutrients import Nutrient, Nutrition
from palate_batch.importers.values.amounts import (
    MAX_AMOUNTS_PER_SERVING,
    NutrientMeasure,
    NutritionBasis,
    NutritionQuality,
    ParsedAmount,
    read_amount,
)
from palate_batch.importers.values.impossible_amounts import format_reason
from palate_batch.importers.values.numbers import CellParseError, FileConventions

_QUALITIES: tuple[NutritionQuality, ...] = ("stated", "estimated", "incomplete")
_PARENT_NUTRIENTS = {
    Nutrient.SATURATED_FAT: Nutrient.FAT,
    Nutrient.TRANS_FAT: Nutrient.FAT,
    Nutrient.SUGAR: Nutrient.CARBOHYDRATE,
    Nutrient.ADDED_SUGAR: Nutrient.SUGAR,
}
_MACROS = (Nutrient.PROTEIN, Nutrient.FAT, Nutrient.CARBOHYDRATE)
# Pure fat, pure salt, and pure anything else that is weighed in grams.
_MAX_AMOUNTS_PER_100G = (
    MAX_AMOUNTS_PER_SERVING
    | {nutrient: 100.0 for nutrient in Nutrient if nutrient.unit == "g"}
    | {Nutrient.CALORIES: 930.0, Nutrient.SODIUM: 40_000.0}
)
# The maximum difference between two columns that rounding explains: salt is given to 0.1 g.
_ROUNDING_TOLERANCES = {Nutrient.CALORIES: 5.0, Nutrient.SODIUM: 60.0}
_EMPTY_NUTRITION = Nutrition()
_NUTRITION_KEYWORDS = re.compile(
    r"\b(?:nutrition\w*|nutrients?|values?|figures?|calories?|kcal|sodium|potassium|carb(?:ohydrate)?s?"
    r"|salt content|n(?:ä|ae)hrwert\w*|werte|kalorien)\b"
)
_INCOMPLETE_KEYWORDS = re.compile(
    r"\bexcl|\bwithout\b|(?:not|n't) (?:includ|count)|\bincomplete|\bohne\b|nicht enthalten"
    r"|\bper (?:slice|piece|half)\b"
)
_ESTIMATE_KEYWORDS = re.compile(
    r"estimat|approx|\brough|guide only|may vary|geschätzt|ungefähr|richtwert"
)


def get_lowest_quality(qualities: Iterable[NutritionQuality]) -> NutritionQuality:
    """Return the least reliable of `qualities`."""
    return max(qualities, key=_QUALITIES.index)


def infer_quality(note: str) -> NutritionQuality:
    """Infer the nutrition quality from a note such as "Sodium figure excludes gravy"."""
    nutrition_text = " ".join(
        filter(_NUTRITION_KEYWORDS.search, map(str.lower, re.split(r"[.!]\s+(?=[A-Z])", note)))
    )
    if _INCOMPLETE_KEYWORDS.search(nutrition_text):
        return "incomplete"
    return "estimated" if _ESTIMATE_KEYWORDS.search(nutrition_text) else "stated"


@dataclass(slots=True)
class NutritionBuilder:
    """A builder that accumulates one dish's nutrient cells into a `Nutrition`."""

    # The default basis, for values whose column and cell state none.
    per: NutritionBasis = "serving"
    quality: NutritionQuality = "stated"
    servings: tuple[float, float] | None = None
    grams: float | None = None
    # Notes that are shown to the diner.
    notes: list[str] = field(default_factory=list)
    # Errors for the operator: a column, and the reason why its value was discarded.
    errors: list[tuple[str, str]] = field(default_factory=list)
    _amounts_by_basis: dict[NutritionBasis, dict[Nutrient, float]] = field(default_factory=dict)
    _columns: dict[Nutrient, str] = field(default_factory=dict)
    _discard_reasons: dict[Nutrient, str] = field(default_factory=dict)
    _contradicted: set[Nutrient] = field(default_factory=set)

    def add(
        self, column: str, measure: NutrientMeasure, cell: object, conventions: FileConventions
    ) -> None:
        """Add one cell. The first value is used, so add sodium before salt, kcal before kJ."""
        nutrient = measure.nutrient
        self._columns.setdefault(nutrient, column)
        try:
            amount = read_amount(cell, measure, conventions)
        except CellParseError as error:
            self.errors.append((column, str(error)))
            self._discard_reasons[nutrient] = "could not be read"
            return
        if amount is None:
            return
        amounts = self._amounts_by_basis.setdefault(amount.per or self.per, {})
        if nutrient in amounts:
            self._check_consistency(nutrient, amounts[nutrient], amount.value, column)
        else:
            amounts[nutrient] = amount.value
            if amount.given_as:
                self._record_qualifier(nutrient, amount)

    def build(self) -> Nutrition:
        """Return the nutrition per serving, else per 100 g, and note each discarded amount."""
        per_100g = self._filter_possible_amounts(
            self._amounts_by_basis.get("100g", {}), per_100g=True
        )
        serving = self._convert_recipe_totals() | self._amounts_by_basis.get("serving", {})
        if self.grams:
            serving = _scale_amounts(per_100g, self.grams / 100) | serving
        elif serving:
            missing_weight_reason = "is per 100 g, and the portion's weight is not given"
            self._discard_reasons.update(
                dict.fromkeys(per_100g.keys() - serving.keys(), missing_weight_reason)
            )
        amounts = self._filter_possible_amounts(serving, per_100g=False) if serving else per_100g
        for nutrient in self._contradicted:
            amounts.pop(nutrient, None)
        for nutrient in sorted(self._discard_reasons.keys() - amounts.keys()):
            reason = self._discard_reasons[nutrient]
            self.notes.append(
                f"{_format_nutrient_label(nutrient)}: unknown, as the source's figure {reason}."
            )
        if not amounts:
            return _EMPTY_NUTRITION
        per: NutritionBasis = "serving" if serving else "100g"
        return Nutrition.model_validate({"amounts": amounts, "per": per, "quality": self.quality})

    def _record_qualifier(self, nutrient: Nutrient, amount: ParsedAmount) -> None:
        self.quality = get_lowest_quality((self.quality, amount.quality))
        self.notes.append(
            f"{_format_nutrient_label(nutrient)}: the source gives {amount.given_as}."
        )

    def _check_consistency(
        self, nutrient: Nutrient, first: float, second: float, column: str
    ) -> None:
        if abs(first - second) > 0.15 * max(first, second) + _ROUNDING_TOLERANCES.get(
            nutrient, 0.5
        ):
            unit = nutrient.unit
            cause = f'It comes to {second:g} {unit}, but "{self._columns[nutrient]}" to {first:g}.'
            self.errors.append((column, cause))
            self._discard_reasons[nutrient] = "contradicts another"
            self._contradicted.add(nutrient)

    def _convert_recipe_totals(self) -> dict[Nutrient, float]:
        totals = self._amounts_by_basis.get("recipe")
        if not totals:
            return {}
        if self.servings is None:
            if missing := totals.keys() - self._amounts_by_basis.get("serving", {}).keys():
                cause = "It is for the whole recipe, and the number of servings is not given."
                self.errors.append((self._columns[min(missing)], cause))
                self._discard_reasons.update(
                    dict.fromkeys(missing, "is for an unknown number of servings")
                )
            return {}
        min_servings, max_servings = self.servings
        if min_servings != max_servings:
            self.quality = get_lowest_quality((self.quality, "estimated"))
            self.notes.append(
                f"Nutrition is estimated: the recipe serves {min_servings:g} to {max_servings:g}."
            )
        return _scale_amounts(totals, 2 / (min_servings + max_servings))

    def _filter_possible_amounts(
        self, amounts: dict[Nutrient, float], per_100g: bool
    ) -> dict[Nutrient, float]:
        if not amounts:
            return amounts
        max_amounts, basis = (
            (_MAX_AMOUNTS_PER_100G, "in 100 g")
            if per_100g
            else (MAX_AMOUNTS_PER_SERVING, "a serving")
        )
        causes = {
            nutrient: f"{value:,g} {nutrient.unit} {basis}"
            for nutrient, value in amounts.items()
            if not 0 <= value <= max_amounts[nutrient]
        }
        kept = {nutrient: value for nutrient, value in amounts.items() if nutrient not in causes}
        # Either figure of such a pair may be the wrong one, so neither is kept.
        for part, whole in _PARENT_NUTRIENTS.items():
            if part in kept and whole in kept and kept[part] > kept[whole] * 1.2 + 1:
                causes[part] = causes[whole] = (
                    f"{kept[part]:g} g of {part.label} in {kept[whole]:g} g of {whole.label}"
                )
        mass = sum(amounts.get(macro, 0) for macro in _MACROS)
        if per_100g and mass > 105 and causes.keys().isdisjoint(_MACROS):
            cause = f"{mass:g} g of protein, fat and carbohydrate in 100 g"
            causes.update((macro, cause) for macro in _MACROS if macro in kept)
        calories = amounts.get(Nutrient.CALORIES, 0)
        # Unless it is a typo in one cell, excessive energy means that no amount is per serving.
        if calories > max_amounts[Nutrient.CALORIES] and 30 * mass > calories:
            self._discard_reasons.update(dict.fromkeys(kept, "is impossible"))
            kept.clear()
        for nutrient, cause in causes.items():
            self.errors.append((self._columns[nutrient], f"{cause} is impossible."))
            self._discard_reasons[nutrient] = format_reason(cause)
            kept.pop(nutrient, None)
        return kept


def _scale_amounts(amounts: dict[Nutrient, float], factor: float) -> dict[Nutrient, float]:
    return {nutrient: round(value * factor, 4) for nutrient, value in amounts.items()}


def _format_nutrient_label(nutrient: Nutrient) -> str:
    return nutrient.label[0].upper() + nutrient.label[1:]
