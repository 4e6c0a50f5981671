"""Collect data quality statistics on a catalog's verdicts and nutrition."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from palate.catalog.analysis import DishAnalysis
from palate.models.data_quality import (
    MAX_LISTED_EXAMPLES,
    DataQualityReport,
    DishIssue,
    DishReference,
    IssueSummary,
    UnrecognisedPhrase,
    UnrecognisedPhraseSummary,
)
from palate.models.dish import Course, Dish
from palate.models.nutrients import Nutrient
from palate.models.verdicts import AllergenVerdict, DietVerdict
from palate_batch.importers.values.impossible_amounts import list_impossible_amounts

_PASSING_VERDICTS = {AllergenVerdict.NOT_FOUND, DietVerdict.NO_CONFLICT, DietVerdict.DECLARED}
_MAX_TEXT_CHARACTERS = 400


@dataclass
class DishIssueCollector:
    """A count of the dishes with one kind of issue, and the first few as examples."""

    dish_count: int = 0
    listed_dishes: list[DishIssue] = field(default_factory=list)

    def add(self, dish: Dish, reason: str = "") -> None:
        """Count `dish`, and list it unless `MAX_LISTED_EXAMPLES` are listed already."""
        self.dish_count += 1
        if len(self.listed_dishes) < MAX_LISTED_EXAMPLES:
            self.listed_dishes.append(
                DishIssue(id=dish.id, title=dish.title, reason=_truncate_text(reason))
            )

    @property
    def summary(self) -> IssueSummary:
        """Return the count and the examples as an `IssueSummary`."""
        return IssueSummary(dishes=self.dish_count, first=tuple(self.listed_dishes))


@dataclass
class DataQualityStatistics:
    """Dish counts by issue, nutrient, course and restriction."""

    without_ingredients: DishIssueCollector = field(default_factory=DishIssueCollector)
    without_nutrition: DishIssueCollector = field(default_factory=DishIssueCollector)
    implausible_nutrition: DishIssueCollector = field(default_factory=DishIssueCollector)
    contradicted_claims: DishIssueCollector = field(default_factory=DishIssueCollector)
    plausible_counts: Counter[Nutrient] = field(default_factory=Counter)
    courses: Counter[Course] = field(default_factory=Counter)
    # For each allergen or diet, the number of dishes that pass that restriction alone.
    allowed_counts: Counter[str] = field(default_factory=Counter)
    # For each unrecognised phrase, the number of dishes that it hides from diners with
    # restrictions, and the first such dish.
    unrecognised: Counter[str] = field(default_factory=Counter)
    examples: dict[str, Dish] = field(default_factory=dict)
    unrecognised_dish_count: int = 0

    def add(self, analysis: DishAnalysis) -> None:
        """Add one dish's `analysis` to the counts."""
        dish, assessment = analysis.dish, analysis.assessment
        if not dish.ingredients:
            self.without_ingredients.add(dish)
        if not dish.nutrition.amounts:
            self.without_nutrition.add(dish)
        reasons = [
            *list_impossible_amounts(dish.notes),
            _format_implausible_reasons(analysis.implausible),
        ]
        if any(reasons):
            self.implausible_nutrition.add(dish, "; ".join(filter(None, reasons)))
        if assessment.conflicts:
            self.contradicted_claims.add(dish, " ".join(assessment.conflicts))
        self.plausible_counts.update(dish.nutrition.amounts.keys() - analysis.implausible.keys())
        self.courses[analysis.course] += 1
        for name, finding in analysis.findings:
            self.allowed_counts[name] += finding.verdict in _PASSING_VERDICTS
        self.unrecognised_dish_count += bool(assessment.unrecognised)
        for phrase in dict.fromkeys(assessment.unrecognised):
            self.unrecognised[phrase] += 1
            self.examples.setdefault(phrase, dish)

    def build_report(self, rejected_photos: IssueSummary | None) -> DataQualityReport:
        """Build the report that is stored in a snapshot."""
        top_phrases = tuple(
            UnrecognisedPhrase(
                phrase=_truncate_text(phrase),
                dishes=dish_count,
                example=self._get_example_dish(phrase),
            )
            for phrase, dish_count in self.unrecognised.most_common(MAX_LISTED_EXAMPLES)
        )
        return DataQualityReport(
            unrecognised=UnrecognisedPhraseSummary(
                dishes=self.unrecognised_dish_count,
                phrases=len(self.unrecognised),
                commonest=top_phrases,
            ),
            without_ingredients=self.without_ingredients.summary,
            contradicted_claims=self.contradicted_claims.summary,
            without_nutrition=self.without_nutrition.summary,
            implausible_nutrition=self.implausible_nutrition.summary,
            believable={
                nutrient: self.plausible_counts[nutrient]
                for nutrient in Nutrient
                if self.plausible_counts[nutrient]
            },
            rejected_photos=rejected_photos,
        )

    def _get_example_dish(self, phrase: str) -> DishReference:
        dish = self.examples[phrase]
        return DishReference(id=dish.id, title=dish.title)


def _truncate_text(text: str) -> str:
    return text if len(text) <= _MAX_TEXT_CHARACTERS else f"{text[:_MAX_TEXT_CHARACTERS]}…"


def _format_implausible_reasons(implausible: Mapping[Nutrient, str]) -> str:
    """Join the reasons. One that applies to several nutrients appears once, without a name."""
    reason_counts = Counter(implausible.values())
    messages = (
        reason if reason_counts[reason] > 1 else f"{nutrient.label}: {reason}"
        for nutrient, reason in implausible.items()
    )
    return "; ".join(dict.fromkeys(messages))
