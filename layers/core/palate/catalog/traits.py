"""The dish attributes through which the collaborative model generalizes between dishes."""

from collections.abc import Iterable

from palate.catalog.analysis import DishAnalysis
from palate.catalog.dish_table import TraitKind, compute_trait_key
from palate.common.text import normalize_tag, tokenize_words
from palate.models.verdicts import DietVerdict


def compute_trait_keys(analysis: DishAnalysis) -> list[int]:
    """Return the sorted keys of a dish's foods, cuisine, diets, tags, title words and course."""
    dish, assessment = analysis.dish, analysis.assessment
    compatible_verdicts = (DietVerdict.NO_CONFLICT, DietVerdict.DECLARED)
    names: dict[TraitKind, Iterable[str]] = {
        TraitKind.INGREDIENT: assessment.listed_foods,
        TraitKind.CUISINE: filter(None, [normalize_tag(dish.cuisine)]),
        TraitKind.DIET: (
            diet
            for diet, finding in assessment.diets.items()
            if finding.verdict in compatible_verdicts
        ),
        TraitKind.TAG: map(normalize_tag, dish.tags),
        TraitKind.TITLE_WORD: tokenize_words(dish.title),
        TraitKind.COURSE: [analysis.course],
    }
    return sorted({compute_trait_key(kind, name) for kind in names for name in names[kind]})
