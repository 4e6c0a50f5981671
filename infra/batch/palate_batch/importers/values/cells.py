"""Extract text and lists from a cell of any type."""

import ast
import json
import re
import unicodedata
import warnings
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from itertools import accumulate
from typing import Any

from anyascii import anyascii

from palate_batch.importers import limits

_INVISIBLE = re.compile("[\0-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")
_PLACEHOLDERS = frozenset(
    ("", "-", "--", "–", "—", "n/a", "n.a.", "null", "nan", "k.a.", "k. a.", "\\n")
)
_BULLET = re.compile(r"^(?:[-*–]\s+|[•·▪◦▢☐]\s*)")
_BREAK = re.compile(r"[\n\r\v\u2028]|<br\s*/?>|</li>", re.IGNORECASE)
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]|[A-Z]{2})")
_TOTAL = re.compile(r"\W*(?:(?:grand |sub)?(?:total|sum|average)s?|summe|gesamt)\W*", re.I)
_WORD = re.compile(r"[a-z0-9]+|%")

# Keys of an ingredient or a step that is given as an object: its parts in reading order, the keys
# that hold the whole line, and the keys that do not describe the food.
_MEASURE_KEYS = ("quantity", "qty", "amount", "value", "unit", "measure")
_NAME_KEYS = (
    "name",
    "food",
    "item",
    "ingredient",
    "ingredient name",
    "food name",
    "product",
    "label",
    "title",
)
_PART_KEYS = (*_MEASURE_KEYS, *_NAME_KEYS)
_WHOLE_LINE_KEYS = ("original", "text", "raw", "line", "display")
_IDENTIFIER_KEY = re.compile(
    r"(?:^| )(?:id|uuid|guid|slug|sku|gtin|ean|url|uri|href|image|img|photo|picture|thumbnail|icon"
    r"|path)s?$"
)
# Without a name beside it, such a key may be a food, as "sausage link" is.
_METADATA_KEY = re.compile(
    r"(?:^| )(?:type|order|position|index|number|aisle|category|at|created|updated)$|^link$"
)
_PATH = re.compile(r"(?:https?://|/)\S+|\S+\.(?:jpe?g|png|webp|gif|svg)", re.IGNORECASE)


def clean_text(text: str) -> str:
    """Return `text` as one NFC line, with single spaces and no invisible characters."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    elif "  " not in text:
        return text.strip()
    return " ".join(text.split())


def tokenize_words(text: str) -> list[str]:
    """Split `text` into lower-case ASCII words, so that variant spellings compare equal."""
    return _WORD.findall(anyascii(text.replace("μ", "u")).lower())


def get_spellings(name: str) -> set[str]:
    """Return the normalised forms of `name`, with umlauts as both "a" and "ae"."""
    spelt_out = name.replace("ä", "ae").replace("ö", "oe").replace("ü", "ue")
    return {" ".join(tokenize_words(name)), " ".join(tokenize_words(spelt_out))}


def split_identifier(name: str) -> str:
    """Insert spaces between the words of a camelCase or snake_case `name`."""
    return _CAMEL_CASE_BOUNDARY.sub(" ", name).replace("_", " ")


@lru_cache(maxsize=1024)
def normalize_key(key: object) -> str:
    """Return an object's `key` as lower-case words: "may contain" for mayContain."""
    return " ".join(tokenize_words(split_identifier(re.sub(r"(?<=[a-z])Id$", " id", str(key)))))


def is_blank(value: object) -> bool:
    """Return whether `value` is empty, NaN or a placeholder such as "n/a"."""
    if isinstance(value, str):
        return len(value := value.strip()) < 6 and value.lower() in _PLACEHOLDERS
    return value is None or value != value or value == [] or value == {}


def is_total(text: str) -> bool:
    """Return whether `text` is the label of a totals row."""
    return bool(_TOTAL.fullmatch(text))


def to_text(value: object) -> str:
    """Convert a cell of any type to one line of text."""
    if isinstance(value, str):
        return clean_text(value)
    if is_blank(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, date):
        return value.isoformat()[:10]
    if isinstance(value, list | dict):
        return ", ".join(split_items(value))
    return str(value)


def to_list(value: object) -> list[Any]:
    """Return `value` as a list, wrapping a single value and converting None to []."""
    return value if isinstance(value, list) else [] if value is None else [value]


def list_objects(value: object) -> list[dict[str, Any]]:
    """List the dicts in `value`, which may be a list or a single value."""
    return [item for item in to_list(value) if isinstance(item, dict)]


def get_item_name(value: object) -> str:
    """Return "rice" for both "rice" and {"name": "rice", "id": 7}."""
    return to_text(value.get("name") if isinstance(value, dict) else value)


def split_items(value: object, separators: str = "|;,") -> list[str]:
    """Split a list or a cell into items: by line, else by the first of `separators` it contains."""
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str):
        value = _BREAK.split(value[0])
    if isinstance(value, str):
        value = parse_list_literal(value) or _split_cell(value, separators)
    return [item for item in _flatten_items(value) if len(item) > 5 or not is_blank(item)]


def parse_list_literal(cell: str) -> list[Any] | None:
    """Parse a JSON, Python or R list literal, or return None if `cell` is not one."""
    cell = cell.strip()
    if cell.startswith('c("') and cell.endswith(")"):
        cell = f"[{cell[2:-1]}]"
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    depths = accumulate(1 if bracket in "[{(" else -1 for bracket in re.findall(r"[][{}()]", cell))
    if max(depths) > limits.MAX_NESTING_DEPTH:
        return None
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                parsed = parse(cell)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
        return (parsed or [""]) if isinstance(parsed, list) else None
    return None


def _split_cell(cell: str, separators: str) -> list[str]:
    parts = _BREAK.split(cell.strip())
    for separator in separators:
        if len(parts) == 1 and separator in cell:
            parts = _split_outside_brackets(cell, separator)
    return [_BULLET.sub("", part.strip()) for part in parts]


def _split_outside_brackets(cell: str, separator: str) -> list[str]:
    parts: list[list[str]] = []
    depth = 0
    previous = ""
    for piece in cell.split(separator):
        decimal_comma = separator == "," and previous[-1:].isdigit() and piece[:1].isdigit()
        if depth > 0 or decimal_comma:
            parts[-1].append(piece)
        else:
            parts.append([piece])
        depth = max(0, depth + sum(map(piece.count, "([")) - sum(map(piece.count, ")]")))
        previous = piece
    return [separator.join(pieces) for pieces in parts]


def _flatten_items(value: object) -> Iterator[str]:
    if isinstance(value, list | tuple):
        for item in value:
            if isinstance(item, str):
                yield clean_text(item)
            else:
                yield from _flatten_items(item)
    elif isinstance(value, dict):
        yield from _iter_object_lines(value)
    else:
        yield to_text(value)


def _iter_object_lines(item: dict[Any, Any]) -> Iterator[str]:
    """Yield the text lines of `item`. Unknown keys are kept, because they may name a food."""
    entries = [
        (name, key, value)
        for key, value in item.items()
        if not str(key).startswith("@") and not _IDENTIFIER_KEY.search(name := normalize_key(key))
    ]
    if all(name in _MEASURE_KEYS for name, _, _ in entries):
        # Only an identifier says which food this is, so it stays in the line.
        entries = [
            (normalize_key(key), key, value) for key, value in item.items() if key != "@type"
        ]
    if not any(name in (*_PART_KEYS, *_WHOLE_LINE_KEYS, "step") for name, _, _ in entries):
        # The keys are the foods or the groups: {"flour": "200 g"}, {"Sauce": [...]}.
        for _, key, value in entries:
            if isinstance(value, list):
                yield from (clean_text(f"{key}:"), *_flatten_items(value))
            else:
                yield clean_text(f"{to_text(value)} {key}")
        return
    fields = [
        (name, value)
        for name, _, value in entries
        if not (is_blank(value) or _METADATA_KEY.search(name))
    ]
    texts = ((name, to_text(value)) for name, value in fields if not isinstance(value, list | bool))
    parts = [(name, text) for name, text in texts if not _PATH.fullmatch(text)]
    whole_line = next((text for key in _WHOLE_LINE_KEYS for name, text in parts if name == key), "")
    parts.sort(
        key=lambda part: _PART_KEYS.index(part[0]) if part[0] in _PART_KEYS else len(_PART_KEYS)
    )
    line = whole_line
    for name, text in parts:
        if not (whole_line and name in _MEASURE_KEYS) and not _contains_phrase(line, text):
            line = f"{line} {text}".strip()
    yield line
    yield from _flatten_items([value for _, value in fields if isinstance(value, list)])


def _contains_phrase(line: str, phrase: str) -> bool:
    """Return whether `line` has `phrase` as whole words, so that "eggplant" lacks "egg"."""
    if phrase.lower() not in line.lower():
        return False
    return bool(re.search(rf"(?<![^\W\d]){re.escape(phrase)}(?:e?s)?(?![^\W\d])", line, re.I))
