"""Look up the multilingual terms of allergen declarations in data/declarations.toml."""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from palate.common.text import fold_to_ascii

_KINDS = ("filler", "remark", "harmless", "nothing", "contains", "may_contain", "without")


class _DeclarationTables(NamedTuple):
    allergen_terms: frozenset[str]
    # Maps a phrase to its kind and to the term that a declaration records for it.
    phrases: dict[str, tuple[str, str]]
    max_phrase_words: int
    stem_pattern: re.Pattern[str]
    term_by_stem: dict[str, str]


def split_words(text: str) -> list[str]:
    """Split `text` into lower-case ASCII words, keeping their inflection."""
    return re.findall("[a-z0-9]+", fold_to_ascii(text))


def _list_spellings(names: str) -> list[str]:
    """List each comma-separated name with its umlauts folded, and with them spelt out."""
    spelt_out = names.replace("ä", "ae").replace("ö", "oe").replace("ü", "ue")
    spellings = (" ".join(split_words(name)) for name in f"{names},{spelt_out}".split(","))
    return list(filter(None, spellings))


def _mark_boundaries(text: str, stem: str, marker: str) -> str:
    """Add `marker` to each end of `text` at which `stem` has a space."""
    prefix = marker if stem.startswith(" ") else ""
    suffix = marker if stem.endswith(" ") else ""
    return prefix + text + suffix


@cache
def _load_tables() -> _DeclarationTables:
    """Load the data on first use, which keeps it out of the cold start of most functions."""
    data = tomllib.loads(files(__package__).joinpath("data/declarations.toml").read_text("utf-8"))
    phrases = {name: (kind, "") for kind in _KINDS for name in _list_spellings(data[kind])} | {
        name: (kind, term)
        for kind, table in (("food", "allergens"), ("food", "foods"), ("claim", "claims"))
        for term, names in data[table].items()
        for name in _list_spellings(f"{term},{names}")
    }
    # A leading or trailing space in a stem stands for a word boundary.
    stems = {
        _mark_boundaries(spelling, stem, " "): term
        for term, names in data["stems"].items()
        for stem in re.sub(r"(?m)^  |\n", "", names).split(",")
        for spelling in _list_spellings(stem)
    }
    stem_patterns = (
        _mark_boundaries(stem.strip(), stem, r"\b") for stem in sorted(stems, key=len, reverse=True)
    )
    return _DeclarationTables(
        allergen_terms=frozenset(data["allergens"]),
        phrases=phrases,
        max_phrase_words=max(phrase.count(" ") for phrase in phrases) + 1,
        stem_pattern=re.compile("|".join(stem_patterns)),
        term_by_stem={stem.strip(): term for stem, term in stems.items()},
    )


def is_allergen_term(term: str) -> bool:
    """Return whether the food `term` is a regulated allergen or one of its kinds."""
    return term in _load_tables().allergen_terms


def find_phrases(
    words: list[str], fallback: Callable[[str], tuple[str, str] | None] | None = None
) -> Iterator[tuple[str, str]]:
    """Yield the kind and term of each longest phrase, or ("unknown", word).

    `fallback` is tried for a phrase that the data lacks.
    """
    tables, start = _load_tables(), 0
    while start < len(words):
        for length in range(min(tables.max_phrase_words, len(words) - start), 0, -1):
            name = " ".join(words[start : start + length])
            if entry := tables.phrases.get(name):
                break
            if fallback and (entry := fallback(name)):
                # A declaration of "soybean oil" means the soy, however refined the oil is.
                yield from (("food", term) for term in find_terms("food", name.split()))
                break
        yield entry or ("unknown", words[start])
        start += length


def find_terms(kind: str, words: Iterable[str]) -> list[str]:
    """Return the terms of `kind` ("food" or "claim") that `words` name."""
    return [term for phrase_kind, term in find_phrases(list(words)) if phrase_kind == kind]


def find_stems(folded_text: str) -> list[str]:
    """Return the stems of German compounds in lower-case ASCII text."""
    return _load_tables().stem_pattern.findall(folded_text)


def find_stem_foods(folded_text: str) -> set[str]:
    """Return the foods that the stems in lower-case ASCII text stand for."""
    return {_load_tables().term_by_stem[stem] for stem in find_stems(folded_text)} - {"nothing"}
