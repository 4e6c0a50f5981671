"""Find foods in German prose, which joins their names into compound words."""

import re
from functools import lru_cache

from palate.ingredients.declaration_terms import find_stem_foods, find_stems, split_words
from palate.ingredients.vocabulary import Vocabulary
from palate.ingredients.warning_parser import parse_warnings

_PLANT_FOODS = frozenset(
    "peanut nut almond hazelnut walnut pistachio wheat spelt rye barley oats soy sesame celery "  # noqa: SIM905
    "mustard cashew pecan macadamia wine beer".split()
) | {"pine nut"}
_VEGETARIAN_FOODS = _PLANT_FOODS | {"milk", "egg", "honey"}
_COMPONENT_END = re.compile(r"[,;./+&|()]|\s(?:mit|und|oder|dazu|auf|an|in|with|and|or)\s")
_GERMAN_WORDS = frozenset({"mit", "vom", "und", "dazu", "enthält"})
# The vocabulary knows this as a pear.
_ALSO_GERMAN = frozenset({"forelle"})


def find_prose_foods(text: str, has_ingredients: bool) -> frozenset[str]:
    """Return the foods that German words name in `text`, outside warnings and assurances.

    Unless the dish `has_ingredients`, words that are also English count too.
    """
    remainder = parse_warnings(text, Vocabulary.load("")).remainder
    return _find_german_foods(remainder) if has_ingredients else _find_compound_foods(remainder)


def _find_compound_foods(text: str) -> frozenset[str]:
    """Return the foods in "Putenstreifen mit Sahnesoße", but no meat for "vegane Bratwurst"."""
    foods: set[str] = set()
    for component in _COMPONENT_END.split(text.lower()):
        words = split_words(component)
        component_foods = find_stem_foods(" ".join(words))
        # The adjective covers its own component, and a label after the whole title covers nothing.
        if any(word.startswith("vegan") for word in words[:-1]):
            component_foods &= _PLANT_FOODS
        elif any(word.startswith(("vegetari", "veggie")) for word in words[:-1]):
            component_foods &= _VEGETARIAN_FOODS
        foods |= component_foods
    return frozenset(foods)


def _find_german_foods(text: str) -> frozenset[str]:
    """Find compound foods, skipping English words, whose qualifiers the line parser handles."""
    if not any(map(_is_possibly_german, text.split())):
        return frozenset()
    return _find_compound_foods(
        re.sub(r"[^\W\d]+", lambda word: "x" if _is_english(word[0]) else word[0], text)
    )


@lru_cache(maxsize=65_536)
def _is_possibly_german(word: str) -> bool:
    subwords = (subword for subword in split_words(word) if find_stems(subword))
    return word.lower() in _GERMAN_WORDS or not all(map(_is_english, subwords))


@lru_cache(maxsize=4096)
def _is_english(word: str) -> bool:
    """Return whether its food is English, as in "steak" and "steakhouse" but not "Putensteak"."""
    stems = find_stems(word := "".join(split_words(word)))
    if not stems or word in _ALSO_GERMAN:
        return False
    rest = word.replace(stems[0], " ").split()
    # The "n" of "Mandeln" is a German ending, though it is a word in "mac n cheese".
    return _is_known(word) or all(
        (len(subword) > 2 and _is_known(subword)) or subword in ("s", "y", "ed", "ing")
        for subword in (stems[0], *rest)
    )


def _is_known(word: str) -> bool:
    return all(term.food or term.roles for term in Vocabulary.load("").scanner.scan(word))
