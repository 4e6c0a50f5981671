"""Select the languages whose rules can match a text, at about one cache lookup per word."""

from functools import lru_cache

from palate.ingredients.markup import strip_markup
from palate.ingredients.warning_parser.grammar import WarningGrammar, load_grammars, normalize_text

# A grammar, and the source of the context pattern that its keyword needs.
_Trigger = tuple[WarningGrammar, str]
_MAX_CACHED_WORDS = 65_536
_normalize_word = lru_cache(maxsize=_MAX_CACHED_WORDS)(normalize_text)


def select_grammars(text: str) -> list[WarningGrammar]:
    """Return the grammars with a trigger whose keyword and context both occur in `text`."""
    words = strip_markup(text).split()
    triggers = set[_Trigger]().union(*filter(None, map(_find_triggers, words)))
    if not triggers:
        return []
    normalised = " ".join(filter(None, map(_normalize_word, words)))
    selected = {
        grammar
        for grammar, context in triggers
        if not context or grammar.compile_pattern(context).search(normalised)
    }
    return [grammar for grammar in load_grammars() if grammar in selected]


@lru_cache(maxsize=_MAX_CACHED_WORDS)
def _find_triggers(word: str) -> tuple[_Trigger, ...]:
    normalised = _normalize_word(word)
    return tuple(
        (grammar, context)
        for grammar in load_grammars()
        if grammar.any_keyword.search(normalised)
        for keyword, context in grammar.triggers
        if keyword.search(normalised)
    )
