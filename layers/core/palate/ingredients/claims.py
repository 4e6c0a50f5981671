"""Parse labels such as "vegan" and "nut-free", and decide whether to trust a source's labels."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from heapq import heappush, heappushpop
from zlib import crc32

from palate.common.text import tokenize_words
from palate.ingredients.evidence import RESTRICTION_BITS, AllergenOrDiet
from palate.models.dish import Dish
from palate.models.verdicts import Allergen, Diet

# A dish that satisfies the key also satisfies each diet in the value.
IMPLIED_DIETS = {
    Diet.VEGAN: (Diet.VEGAN, Diet.VEGETARIAN, Diet.PESCATARIAN),
    Diet.VEGETARIAN: (Diet.VEGETARIAN, Diet.PESCATARIAN),
}
DIETS_BY_LABEL = {diet.value: diet for diet in Diet} | {
    "plant based": Diet.VEGAN,
    "lacto ovo vegetarian": Diet.VEGETARIAN,
    "ovo lacto vegetarian": Diet.VEGETARIAN,
    "pescetarian": Diet.PESCATARIAN,
}
_ALLERGENS_BY_FREE_LABEL = {allergen.replace("_", " "): (allergen,) for allergen in Allergen} | {
    "dairy": (Allergen.MILK,),
    "nut": (Allergen.TREE_NUT, Allergen.PEANUT),
    "shellfish": (Allergen.CRUSTACEAN, Allergen.MOLLUSC),
    "wheat gluten": (Allergen.WHEAT, Allergen.GLUTEN),
    "mollusk": (Allergen.MOLLUSC,),
    "lupine": (Allergen.LUPIN,),
}
_LABEL_AFFIX_PATTERN = re.compile(r"^(?:suitable for|certified) | ?(?:diet|friendly|certified)$")
# A label is distrusted if at least this many, and this share, of its dishes contradict it.
_MIN_CONTRADICTIONS = 2
_MIN_CONTRADICTION_RATE = 0.15
_MAX_SAMPLE_SIZE = 200


def extract_claims(dish: Dish) -> list[AllergenOrDiet]:
    """Return the diets, and the absent allergens, that the dish's claims and tags state."""
    labels = (*dish.declaration.claims, *dish.tags)
    return list(dict.fromkeys(claim for label in labels for claim in _parse_claim_label(label)))


def format_claim_label(claim: AllergenOrDiet) -> str:
    """Return the label for `claim`, such as "vegan" or "tree nut-free"."""
    return claim.value if isinstance(claim, Diet) else f"{claim.replace('_', ' ')}-free"


@lru_cache(maxsize=4096)
def _parse_claim_label(label: str) -> tuple[AllergenOrDiet, ...]:
    normalized = _LABEL_AFFIX_PATTERN.sub("", " ".join(tokenize_words(label)))
    if normalized in DIETS_BY_LABEL:
        return (DIETS_BY_LABEL[normalized],)
    return (
        _ALLERGENS_BY_FREE_LABEL.get(normalized.removesuffix(" free"), ())
        if normalized.endswith(" free")
        else ()
    )


def find_distrusted_diets(
    dishes: Sequence[Dish], get_violation_bits: Callable[[int], int]
) -> dict[Diet, str]:
    """Map each diet whose label the source often contradicts to a reason with the counts.

    `get_violation_bits` returns the certain violations of the dish at an index. The sample is
    selected by dish id, so the order of `dishes` has no effect.
    """
    samples: defaultdict[Diet, list[tuple[int, int]]] = defaultdict(list)
    for dish_index, dish in enumerate(dishes):
        for claim in extract_claims(dish):
            if isinstance(claim, Diet):
                push = heappush if len(samples[claim]) < _MAX_SAMPLE_SIZE else heappushpop
                push(samples[claim], (crc32(dish.id.encode(errors="replace")), dish_index))
    reasons = {}
    for diet, sample in samples.items():
        contradiction_count = sum(
            bool(get_violation_bits(dish_index) & RESTRICTION_BITS[diet])
            for _, dish_index in sample
        )
        if contradiction_count >= max(_MIN_CONTRADICTIONS, _MIN_CONTRADICTION_RATE * len(sample)):
            reasons[diet] = f"{contradiction_count} of {len(sample)} dishes checked contradict it"
    return reasons
