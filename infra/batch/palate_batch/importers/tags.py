"""Build tags from columns whose values need the column's name, such as "IDDSI level" = 4."""

import re
from collections.abc import Iterator

from palate_batch.importers.allergens.checkboxes import is_checked, parse_checkbox
from palate_batch.importers.fields import RecordFields
from palate_batch.importers.values.cells import split_items, to_text

_IDDSI = re.compile(r"(?:iddsi)?[\W_]*(?:level|stufe|l)?[\W_]*([0-7])(?![\W_]*\d|\w)(.*)", re.I)
_SCALE = re.compile(r"level|grade|stage|score|stufe|texture|iddsi", re.IGNORECASE)


def extract_column_tags(fields: RecordFields) -> Iterator[str]:
    """Yield the tags of the record's tag columns, with IDDSI levels normalised to "IDDSI 4"."""
    for column, cell in fields.get_cells("column_tag"):
        name, text = column.name.rstrip("? "), to_text(cell)
        is_iddsi, name_has_level = "iddsi" in name.lower(), re.search(r"\d", name)
        is_scale = _SCALE.search(name) and not name_has_level
        is_number = re.fullmatch(r"[\d.,]+", text) and (is_scale or text not in ("0", "1"))
        if is_number and not (is_iddsi and is_scale):
            tags = [f"{name} {text}"]
        elif parse_checkbox(cell) != "other" and not is_number:
            tags = [name] if is_checked(cell, fields.conventions.cross_means_no) else []
        else:
            # "On request" under "IDDSI 4" does not count as checked.
            tags = [f"{name}: {text}"] if is_iddsi and name_has_level else split_items(cell)
        for tag in tags:
            level = _IDDSI.fullmatch(tag) if is_iddsi or "iddsi" in tag.lower() else None
            if level and not (name_has_level and parse_checkbox(cell) == "other"):
                yield from filter(None, (f"IDDSI {level[1]}", level[2].strip(" -–:()")))
            else:
                yield tag
