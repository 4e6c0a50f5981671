"""Helper that returns verdicts for dishes that were imported together."""

from palate.ingredients.assessor import assess_catalog
from palate.ingredients.vocabulary import Vocabulary


def get_verdict(dishes, allergen, index=0):
    """Return the verdict on `allergen` for `dishes[index]`."""
    return list(assess_catalog(dishes, Vocabulary.load("")))[index].allergens[allergen].verdict
