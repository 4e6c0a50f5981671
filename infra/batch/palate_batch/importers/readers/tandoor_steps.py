"""Detect the steps of a Tandoor export that may stand for another recipe.

The export omits `step_recipe`, so such a step differs from an ordinary one only in its text.
"""

import re
from collections.abc import Set

from palate_batch.importers.values import wordlists
from palate_batch.importers.values.cells import tokenize_words

_ACTIONS, _EQUIPMENT, _HEADINGS = (
    frozenset(wordlists.list_spellings(wordlists.load_wordlist("steps")[name]))
    for name in ("actions", "equipment", "headings")
)
_RECIPE_REFERENCE = re.compile(
    r"(?<!this )\b(?:sub)?(?:recipes?|rezept\w*)\b|\b(?:a|one|1|half|double) batch of\b"
    r"|\b(?:prepare|make|with|cook|do) (?:this|these)\b(?! recipe)"
    r"|\b(?:this|these) (?:first|ahead|in advance|over|on top)\b"
)
_PREPARATION_OBJECT = re.compile(r"\b(?:prepare|make) (?:the|some|your) ((?:\w+ ?){1,3})")


def is_possible_sub_recipe(
    name: str, instruction: str, food_words: Set[str], is_leading: bool
) -> bool:
    """Return whether a step without ingredients may stand for another recipe.

    `food_words` are the words of the recipe's own foods. `is_leading` is true if no earlier step
    has ingredients.
    """
    name_words = [word for word in tokenize_words(name) if not word.isdigit()]
    is_own_heading = all(
        word in _HEADINGS or _is_food_word(word, food_words) for word in name_words
    )
    if not is_own_heading and name_words[0] not in _ACTIONS:
        return True
    instruction_words = tokenize_words(instruction)
    text = " ".join(instruction_words)
    if _RECIPE_REFERENCE.search(text):
        return True
    for match in _PREPARATION_OBJECT.finditer(text):
        if not any(
            word in _EQUIPMENT or _is_food_word(word, food_words) for word in match[1].split()
        ):
            return True
    all_words = [*name_words, *instruction_words]
    if any(_is_food_word(word, food_words) for word in all_words):
        return False
    if is_leading:
        return _EQUIPMENT.isdisjoint(all_words)
    return _ACTIONS.isdisjoint(all_words) and not (name_words and instruction_words)


def _is_food_word(word: str, food_words: Set[str]) -> bool:
    forms = (word, f"{word}s", f"{word}es", word.removesuffix("s"), word.removesuffix("es"))
    return len(word) > 2 and word not in _HEADINGS and not food_words.isdisjoint(forms)
