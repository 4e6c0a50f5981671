"""Infer the role of each column of a ratings table from its name."""

import re
from collections.abc import Sequence

from palate.common.errors import InvalidInputError
from palate.models.meal_context import normalize_context_name
from palate_batch.importers.values.cells import split_identifier, tokenize_words

_USER = "(user|customer|diner|member|client|patient|guest|person|reviewer)"
_DISH = "(dish|item|recipe|product|menu item|lineitem|food|meal)"
_ID = " ?(id|no|number|code|key)"
# Each role goes to the column whose name matches its earliest pattern. Several columns can have the
# status role.
_PATTERNS = {
    "user": (_USER + _ID, f"({_USER} )?e ?mail( address)?", _USER, _USER + " ?name"),
    "dish": (_DISH + _ID, "sku", _DISH, _DISH + " (name|title)", "title"),
    "rating": (
        "rating|stars|score",
        "(overall|dish|food|star) (rating|score)",
        ".*\\b(rating|stars)\\b.*",
        "grade|liked?|vote|thumbs",
    ),
    "date": ("timestamp|date ?time|date", "order date", ".*\\b(date|timestamp)\\b.*|.*ed at"),
    "time": ("time", "order time|time of day"),
    "status": (
        "(order |financial )?status|event( type| name)?|action( type)?"
        "|(feedback|interaction|activity|behaviou?r|reaction) ?type|interaction",
    ),
    "quantity": ("(lineitem )?(qty|quantity)",),
    "fold": ("fold",),
    "split": ("split",),
}
# These columns are always context. Other columns are classified by their values.
_CONTEXT_COLUMNS = ("meal_time", "weekday", "venue", "company", "weather")
_ROLES = (*_PATTERNS, "context", "ignore")


def normalize_column_name(name: str) -> str:
    """Return `name` as lower-case words, without any part in parentheses."""
    return " ".join(tokenize_words(split_identifier(name.partition("(")[0])))


def infer_column_roles(header: Sequence[str], role_overrides: dict[str, str]) -> list[str | None]:
    """Return the role of each column in `header`, or None where the name is not recognised."""
    names = list(map(normalize_column_name, header))
    roles = [
        role_overrides.get(name)
        or ("context" if normalize_context_name(name) in _CONTEXT_COLUMNS else None)
        for name in names
    ]
    for role, patterns in _PATTERNS.items():
        for pattern in patterns:
            for column, name in enumerate(names):
                is_free = role == "status" or role not in roles
                if is_free and not roles[column] and re.fullmatch(pattern, name):
                    roles[column] = role
    return roles


def parse_role_overrides(flags: Sequence[str]) -> dict[str, str]:
    """Parse the "Column=role" values of --map into roles by normalised column name."""
    role_overrides = {}
    for flag in flags:
        column, _, role = flag.rpartition("=")
        if not column or role.strip().lower() not in _ROLES:
            raise InvalidInputError(f'--map "{flag}" must be Column=role, of: {", ".join(_ROLES)}.')
        role_overrides[normalize_column_name(column)] = role.strip().lower()
    return role_overrides
