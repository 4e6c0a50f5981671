"""Recognise unlisted forms and misspellings of harmless words, but never of foods."""

import re
from collections.abc import Collection, Iterator

_PREFIX = re.compile(
    "(?:un|non|semi|pre|re|de|over|under|super|ultra|extra|double|half|well)(.{3,})"
)
_SUFFIX = re.compile("(.{4,}?)(?:ness|est|ish|less|like|able|wise|ly)")
# Shorter words are too often one letter away from a food.
_MIN_TYPO_WORD_LENGTH = 8
# Typos are matched only for units and words with these suffixes, because "snapper" is one edit from
# "snapped".
_MANNER_SUFFIXES = ("ed", "ly", "wise")


def list_inflections(verb: str) -> list[str]:
    """List the possible -ed and -ing forms of `verb`, some of which are not real words."""
    stems = {verb.removesuffix("e"), re.sub("ie$", "y", verb)}
    if re.search("[^aeiou][aeiou][bdglmnprt]$", verb):
        stems.add(verb + verb[-1])
    past = [stem + "ed" for stem in stems] + [re.sub("y$", "i", verb) + "ed"]
    return [*past, *(stem + "ing" for stem in stems)]


class SpellingMatcher:
    """Matches affixed, joined and misspelt forms of harmless words and units."""

    def __init__(
        self, harmless: Collection[str], units: Collection[str], foods: Collection[str]
    ) -> None:
        self._harmless = harmless
        self._unit_variants = _build_deletion_variants(units, _MIN_TYPO_WORD_LENGTH)
        self._manner_variants = _build_deletion_variants(
            [word for word in harmless if word.endswith(_MANNER_SUFFIXES)], _MIN_TYPO_WORD_LENGTH
        )
        self._food_variants = _build_deletion_variants(foods, _MIN_TYPO_WORD_LENGTH - 2)

    def is_harmless(self, word: str) -> bool:
        """Return whether `word` is a variant of a harmless word or a unit.

        Examples are "semifrozen", "thinnish", "redskinned" and "teapsoon".
        """
        if (match := _PREFIX.fullmatch(word)) and match[1] in self._harmless:
            return True
        if match := _SUFFIX.fullmatch(word):
            stem = match[1]
            if any(s in self._harmless for s in (stem, stem + "e", re.sub("i$", "y", stem))):
                return True
        if word.endswith(("ed", "thick", "wide", "long")) and self._is_two_words(word):
            return True
        variants = (
            set(_iter_deletion_variants(word))
            if _MIN_TYPO_WORD_LENGTH - 1 <= len(word) <= 20
            else set()
        )
        candidates = (
            self._manner_variants if word.endswith(_MANNER_SUFFIXES) else self._unit_variants
        )
        return not variants.isdisjoint(candidates) and variants.isdisjoint(self._food_variants)

    def _is_two_words(self, word: str) -> bool:
        split_indices = range(3, min(len(word), 30) - 3)
        return any(
            word[:index] in self._harmless and word[index:] in self._harmless
            for index in split_indices
        )


def _build_deletion_variants(words: Collection[str], min_length: int) -> frozenset[str]:
    """Return the one-letter deletions of `words`. Words one edit apart share a variant."""
    long_words = (word for word in words if len(word) + word.endswith("ed") >= min_length)
    return frozenset(variant for word in long_words for variant in _iter_deletion_variants(word))


def _iter_deletion_variants(word: str) -> Iterator[str]:
    yield word
    # The first letter is seldom the wrong one.
    yield from (word[:index] + word[index + 1 :] for index in range(1, len(word)))
