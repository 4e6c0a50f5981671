"""Move the declarations inside ingredient objects to columns of their dish."""

import re
from collections.abc import Iterator
from typing import Any

from palate_batch.importers.columns import HeaderLayout
from palate_batch.importers.records import SourceRecord
from palate_batch.importers.values.cells import (
    is_blank,
    normalize_key,
    parse_list_literal,
    to_list,
    to_text,
)

# No field has this name, so the column is read only for the foods that it names.
FOOD_REMARKS_COLUMN = "food remarks"
# This column is read only for warnings, so the label "Nuts & Seeds" declares nothing.
SHELF_LABEL_COLUMN = "shelf label"

_DECLARATION_KEY = re.compile(
    r"(?:\w+ )?al+erg|(?:may |might |can |kann )?(?:contains?|traces?|spuren|enthae?lt\w*)\b"
    r"|cross cont"
)
# Such a key names no allergen itself, unlike "contains nuts".
_GENERIC_KEY = re.compile(r"(?:\w+ )?(?:al+erg\w*|contains?|traces?)(?: (?:ids?|codes?|list))?")
_TRACES_KEY = re.compile(r"\b(?:may|might|traces?|spuren|cross|kann)\b")
_FREE_FROM_KEY = re.compile(r"(?:allergens? )?free(?: from| of)?|does not contain|frei von")
_LABEL_KEYS = ("name", "label", "title", "slug", "allergen", "code")


def move_declarations(record: SourceRecord, layout: HeaderLayout) -> None:
    """Move the declarations out of the ingredient cells of `record`, whose header is `layout`."""
    for index in layout.get_indices("ingredients", "ingredient", "more_ingredients"):
        value = record.cells[index]
        if isinstance(value, str) and "{" in value and (value := parse_list_literal(value)):
            record.cells = [*record.cells[:index], value, *record.cells[index + 1 :]]
        add_declarations(record, value)


def add_declarations(record: SourceRecord, ingredients: object) -> None:
    """Move the declarations in `ingredients` to new columns of `record`."""
    for column_name, text in pop_declarations(ingredients):
        record.add_column(column_name, text)


def pop_declarations(ingredients: object) -> list[tuple[str, str]]:
    """Remove the declarations from the objects in `ingredients`, at any depth.

    Return each as a column name and a cell. These columns count against a dish, but are not its
    complete allergen entry. A free-from claim for one ingredient does not apply to the dish.
    """
    return list(dict.fromkeys(_pop_recursively(ingredients)))


def _pop_recursively(value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, list):
        for item in value:
            if not isinstance(item, str):
                yield from _pop_recursively(item)
    elif isinstance(value, dict):
        for key in list(value):
            name = normalize_key(key)
            if _FREE_FROM_KEY.fullmatch(name):
                del value[key]
            elif _DECLARATION_KEY.match(name):
                column_name = "may contain" if _TRACES_KEY.search(name) else "warnings"
                yield column_name, ", ".join(_list_labels(name, value.pop(key)))
            elif name == "type" and isinstance(value[key], str):
                # As in {"name": "oil", "type": "peanut"}.
                yield FOOD_REMARKS_COLUMN, value[key]
            else:
                yield from _pop_recursively(value[key])


def _list_labels(key: str, value: Any) -> Iterator[str]:
    """List what `value` declares. If `value` is true, `key` itself is the declaration."""
    for item in to_list(value):
        if isinstance(item, dict):
            label = next((item[name] for name in _LABEL_KEYS if item.get(name)), None)
            for inner_key, inner in item.items() if label is None else [(key, label)]:
                yield from _list_labels(normalize_key(inner_key), inner)
        elif to_text(item).lower() in ("yes", "true", "x", "1") and not _GENERIC_KEY.fullmatch(key):
            yield key
        elif item and not is_blank(item) and to_text(item).lower() not in ("no", "false"):
            yield to_text(item)
