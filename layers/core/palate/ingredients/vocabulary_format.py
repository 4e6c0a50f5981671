"""Parse the vocabulary format: `names: made of; maybe ...` lines under `[family]` headings."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from palate.common.errors import InvalidInputError
from palate.common.text import tokenize_words

MADE_OF = "made of"
_CLAUSES = (MADE_OF, "maybe", "could be", "free of", "takes", "cut of", "covers")
_CLAUSE_ALIASES = {"contains": MADE_OF, "may contain": "maybe"}
_CLAUSE = re.compile(rf"({'|'.join([*_CLAUSES, *_CLAUSE_ALIASES])})\b:?(.*)", re.IGNORECASE)
_MAX_NAME_WORDS = 12


class VocabularyEntry(NamedTuple):
    """One logical line of a vocabulary file."""

    # As written. The first is the food's id.
    names: tuple[str, ...]
    family: str
    # The foods that each clause refers to.
    clauses: dict[str, tuple[str, ...]]
    location: str

    def build_error(self, cause: str) -> InvalidInputError:
        """Build an error that states `cause` and the entry's location."""
        return InvalidInputError(f"{self.location}: {cause}")


def normalize_name(name: str) -> str:
    """Return the lookup key for `name`: the base forms of its words, joined by spaces."""
    return " ".join(tokenize_words(name.replace("&", " and ")))


def parse_entries(text: str, source: str) -> Iterator[VocabularyEntry]:
    """Yield the entries of a vocabulary file. `source` names the file in error messages."""
    family = ""
    for line_number, line in _split_logical_lines(text):
        if line.startswith("[") and line.endswith("]"):
            family = line[1:-1].strip()
        elif line:
            yield _parse_entry(line, family, f"{source}, line {line_number}")


def _split_logical_lines(text: str) -> list[tuple[int, str]]:
    """Return each line's number and text, without comments.

    An indented line continues a line that ends in a comma or a semicolon.
    """
    lines: list[tuple[int, str]] = []
    for line_number, raw_line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        line = raw_line.partition("#")[0].strip()
        if lines and raw_line[:1].isspace() and lines[-1][1].endswith((",", ";")):
            lines[-1] = (lines[-1][0], f"{lines[-1][1]} {line}")
        else:
            lines.append((line_number, line))
    return lines


def _parse_entry(line: str, family: str, location: str) -> VocabularyEntry:
    first, *others = line.split(";")
    names, _, ingredients = first.partition(":")
    entry = VocabularyEntry(_split_names(names), family, {}, location)
    if not entry.names:
        raise entry.build_error("the line does not begin with a name.")
    for name in entry.names:
        if re.search(r"[()\[\]=]", name) or not re.search("[a-z]", normalize_name(name)):
            raise entry.build_error(f"“{name}” is not a name. Write “name: what it is made of”.")
        if normalize_name(name).count(" ") >= _MAX_NAME_WORDS:
            raise entry.build_error(f"a name has at most {_MAX_NAME_WORDS} words.")
    first_clause = (
        ingredients.strip() if _CLAUSE.match(ingredients.strip()) else f"{MADE_OF} {ingredients}"
    )
    for clause in filter(None, map(str.strip, [first_clause, *others])):
        match = _CLAUSE.match(clause)
        if not match:
            raise entry.build_error(f"“{clause}” should begin with one of: {', '.join(_CLAUSES)}.")
        if foods := _split_names(match[2]):
            keyword = _CLAUSE_ALIASES.get(match[1].lower(), match[1].lower())
            entry.clauses[keyword] = entry.clauses.get(keyword, ()) + foods
    return entry


def _split_names(text: str) -> tuple[str, ...]:
    return tuple(name for item in text.lower().split(",") if (name := " ".join(item.split())))
