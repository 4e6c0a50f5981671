"""Classify the cells of a ratings table's status and event columns."""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum

from palate.common.errors import InvalidInputError
from palate_batch.importers.values import wordlists
from palate_batch.importers.values.cells import split_identifier, tokenize_words


class EventClass(IntEnum):
    """The event type that a cell states. Of several in one row, the highest value applies."""

    UNSTATED = 0
    RATING = 1
    ORDER = 2
    DISMISSAL = 3
    UNKNOWN = 4
    IGNORE = 5


_PATTERNS = {
    name: "|".join(sorted(wordlists.list_spellings(phrases), key=len, reverse=True))
    for name, phrases in wordlists.load_wordlist("events").items()
}
_VIEW = re.compile(r"\b(?:{view})\b".format_map(_PATTERNS))
_DISMISSAL = re.compile(r"\b(?:{dismissal})\b".format_map(_PATTERNS))
_RULES = [
    (re.compile(template.format_map(_PATTERNS)), event_class)
    for template, event_class in (
        (r"\b(?:{undo})\b", EventClass.IGNORE),
        (r"\b(?:{dismissal}|{ambiguous_dismissal})\b|^down $", EventClass.DISMISSAL),
        (r"\b(?:{view}|{negation})\b|\b(?:{not_eaten_prefixes})", EventClass.IGNORE),
        (
            r"^(?:(?:{filler}) )*+(?:{rating}) (?:(?>(?:{rating}|{order}|{filler}) ))*$",
            EventClass.RATING,
        ),
        (
            r"^(?:(?:{filler}) )*+(?:{order}) (?:(?>(?:{order}|{filler}) ))*$|^up $",
            EventClass.ORDER,
        ),
    )
]
_OVERRIDE_CLASSES = {
    "order": EventClass.ORDER,
    "dismissal": EventClass.DISMISSAL,
    "ignore": EventClass.IGNORE,
}
_MAX_CHARACTERS = 200
_MAX_EVENT_WORDS = 4


def classify_event(text: str, overrides: Mapping[str, EventClass]) -> EventClass:
    """Return the class of the cell `text`. `overrides` comes from `parse_event_overrides`."""
    if not text:
        return EventClass.UNSTATED
    phrase = _normalize_phrase(text)
    if phrase in overrides:
        return overrides[phrase]
    matches = (event_class for pattern, event_class in _RULES if pattern.search(f"{phrase} "))
    return next(matches, EventClass.UNKNOWN)


def parse_event_overrides(flags: Sequence[str]) -> dict[str, EventClass]:
    """Parse the values of --event, each of which has the form "Word=class"."""
    overrides = {}
    for flag in flags:
        text, _, class_name = flag.rpartition("=")
        if not text.strip() or class_name.strip().lower() not in _OVERRIDE_CLASSES:
            raise InvalidInputError(
                f'--event "{flag}" must be Word=order, Word=dismissal or Word=ignore.'
            )
        overrides[_normalize_phrase(text)] = _OVERRIDE_CLASSES[class_name.strip().lower()]
    return overrides


def is_event_column(distinct_texts: Sequence[str]) -> bool:
    """Return whether a column with an unrecognised name holds event words, such as dismissals."""
    phrases = [_normalize_phrase(text) for text in distinct_texts if text]
    if any(len(phrase.split()) > _MAX_EVENT_WORDS for phrase in phrases):
        return False
    classes = [classify_event(phrase, {}) for phrase in phrases]
    has_view_and_order = EventClass.ORDER in classes and any(map(_VIEW.search, phrases))
    is_mostly_known = 2 * classes.count(EventClass.UNKNOWN) <= len(classes)
    return is_mostly_known and (any(map(_DISMISSAL.search, phrases)) or has_view_and_order)


def _normalize_phrase(text: str) -> str:
    return " ".join(tokenize_words(split_identifier(text[:_MAX_CHARACTERS]))) or text.strip()
