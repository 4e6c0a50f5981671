"""Finds the forms, foods, tints and markers that a text mentions."""

import re
from collections import defaultdict
from functools import cache, lru_cache

from palate.placeholders.assets import load_data_file, load_food_styles

# The name of a table in words.toml (or "foods"), and the name of an entry in it.
KeywordMatch = tuple[str, str]

_WORD = re.compile(r"[^\W\d_]+|,")
_JOINERS = frozenset({"and", "s", "n"})  # So that "mac and cheese" is a two-word phrase.
_MAX_TEXT_LENGTH = 200
_COMMA_MATCHES: tuple[KeywordMatch, ...] = (("markers", "beside"),)
_OTHER_MARKER = ("markers", "other")


class _KeywordIndex:
    """Maps each keyword and phrase to the table entries that it denotes."""

    def __init__(self) -> None:
        tables = load_data_file("words") | {
            "foods": {name: food.words for name, food in load_food_styles().items()}
        }
        matches_by_word: dict[str, list[KeywordMatch]] = defaultdict(list)
        stems = set()
        for kind, entries in tables.items():
            for name, words in entries.items():
                for word in words.split():
                    matches_by_word[word.strip("*")].append((kind, name))
                    if word.startswith("*"):
                        stems.add(word[1:])
                    elif word.endswith("*"):
                        stems.add(f"^{word[:-1]}")
        for phrase in [word for word in matches_by_word if "_" in word]:
            if _OTHER_MARKER not in matches_by_word[phrase]:
                kinds = {kind for kind, _ in matches_by_word[phrase]}
                word_matches = [
                    match for word in phrase.split("_") for match in matches_by_word.get(word, ())
                ]
                matches_by_word[phrase] += [
                    match for match in word_matches if match[0] not in kinds
                ]
        self.matches_by_keyword = {
            word: tuple(matches) for word, matches in matches_by_word.items()
        } | {",": _COMMA_MATCHES}
        self.phrase_first_words = {
            word.partition("_")[0] for word in matches_by_word if "_" in word
        }
        self.stems = re.compile("|".join(sorted(stems, key=lambda stem: (-len(stem), stem))))

    def find_matches(self, word: str) -> tuple[KeywordMatch, ...]:
        """Return the entries for `word`, or else for its singular."""
        return self.matches_by_keyword.get(word) or self.matches_by_keyword.get(
            word.removesuffix("s"), ()
        )


_get_keyword_index = cache(_KeywordIndex)


@lru_cache(maxsize=8192)
def _match_word(word: str) -> tuple[KeywordMatch, ...]:
    keyword_index = _get_keyword_index()
    if matches := keyword_index.find_matches(word):
        return matches
    return tuple(
        match
        for stem in keyword_index.stems.findall(word)
        for match in keyword_index.matches_by_keyword[stem]
    )


def find_keywords(text: str) -> list[KeywordMatch]:
    """Return the table entries that `text` mentions, in order of appearance."""
    keyword_index = _get_keyword_index()
    text = text[:_MAX_TEXT_LENGTH].lower()
    if " and " in text:  # "Chicken, leek and potato soup" is one dish; "Schnitzel, Salat" is two.
        text = text.replace(",", " ")
    words = [word for word in _WORD.findall(text) if word not in _JOINERS]
    matches: list[KeywordMatch] = []
    in_phrase = False
    for word, next_word in zip(words, [*words[1:], ""], strict=False):
        if in_phrase:
            in_phrase = False
        elif word in keyword_index.phrase_first_words and (
            phrase := keyword_index.find_matches(f"{word}_{next_word}")
        ):
            matches += phrase
            in_phrase = True
        else:
            matches += _match_word(word)
    return matches
