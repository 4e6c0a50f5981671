"""Merge continuation rows, which have no name, with the dish in the preceding row."""

from palate_batch.importers.allergens.checkboxes import parse_checkbox
from palate_batch.importers.columns import PRICE_FIELDS, HeaderLayout
from palate_batch.importers.records import RecordIterator, SourceRecord
from palate_batch.importers.results import ImportProblem
from palate_batch.importers.values.cells import is_blank, split_items, to_text


def merge_continuation_rows(layout: HeaderLayout, rows: RecordIterator) -> RecordIterator:
    """Attach each nameless row to the preceding dish: copy its name, or extend its lists."""
    return (
        _fill_missing_names(layout, rows)
        if layout.get_indices("ingredient")
        else _merge_list_rows(layout, rows)
    )


def _fill_missing_names(layout: HeaderLayout, rows: RecordIterator) -> RecordIterator:
    """Copy the previous row's name into each nameless row, for one-ingredient-per-row tables."""
    name_indices = layout.get_indices("title", "id")
    previous: SourceRecord | None = None
    all_rows = list(rows)
    for index, row in enumerate(all_rows):
        if isinstance(row, ImportProblem):
            continue
        if previous and _is_nameless(layout, row):
            row.cells = [
                (previous if column_index in name_indices else row).cells[column_index]
                for column_index in range(len(row.cells))
            ]
        if any(
            isinstance(neighbor, ImportProblem)
            for neighbor in all_rows[max(index - 1, 0) : index + 2]
        ):
            row.add_column("unread declarations", "a row that may be an ingredient was skipped")
        previous = row
    return iter(all_rows)


def _merge_list_rows(layout: HeaderLayout, rows: RecordIterator) -> RecordIterator:
    pending: SourceRecord | None = None
    for row in rows:
        if isinstance(row, ImportProblem):
            yield row
        elif pending and _is_continuation(layout, pending, row):
            _append_row(layout, pending, row)
        else:
            if pending:
                yield pending
            pending = row
    if pending:
        yield pending


def _is_continuation(layout: HeaderLayout, pending: SourceRecord, row: SourceRecord) -> bool:
    """Return whether `row` has no name and continues the lists of `pending`."""
    if not _is_nameless(layout, row):
        return False
    list_indices = layout.get_indices("ingredients", "allergens", "may_contain")
    other_indices = layout.get_indices("nutrient", "image", "description", *PRICE_FIELDS)
    filled_indices = [index for index in list_indices if not is_blank(row.cells[index])]
    if not filled_indices or any(not is_blank(row.cells[index]) for index in other_indices):
        return False
    # A full list under a full list is more likely a dish with a missing title.
    pending_cells = (pending.cells[index] for index in filled_indices)
    is_list_above = all(
        isinstance(cell, str) and len(split_items(cell)) > 1 for cell in pending_cells
    )
    return not (
        is_list_above and all(len(split_items(row.cells[index])) > 1 for index in filled_indices)
    )


def _is_nameless(layout: HeaderLayout, row: SourceRecord) -> bool:
    return not any(to_text(row.cells[index]) for index in layout.get_indices("title", "id"))


def _append_row(layout: HeaderLayout, pending: SourceRecord, row: SourceRecord) -> None:
    cells = list(pending.cells)
    for index in layout.get_indices("ingredients", "allergens", "may_contain", "directions"):
        cells[index] = split_items(cells[index], "") + split_items(row.cells[index], "")
    for index in layout.get_indices("tick"):
        if parse_checkbox(row.cells[index]) not in (None, "no"):
            cells[index] = row.cells[index]
    pending.cells = cells
