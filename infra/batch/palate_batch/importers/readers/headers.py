"""Resolve the column names of a table whose header may span several rows."""

import re

from palate_batch.importers.columns import CHECKBOX_FIELDS, ColumnResolver
from palate_batch.importers.tables import SourceRow, SourceTable
from palate_batch.importers.values.amounts import is_unit, parse_basis
from palate_batch.importers.values.cells import is_blank
from palate_batch.importers.values.quantities import find_currency

_TRACES = re.compile(r"may contain|traces|spuren", re.IGNORECASE)


def resolve_column_names(
    table: SourceTable, resolver: ColumnResolver, rows: list[SourceRow]
) -> tuple[str, ...]:
    """Combine the header with a group row above and a subheader, which is removed from `rows`."""
    names = table.header.get_texts()
    groups = table.preamble_rows[-1].get_texts() if table.preamble_rows else []
    if rows and _is_subheader(resolver, names, subheader := rows[0].get_texts()):
        del rows[0]
        groups = names
        names = [
            f"{name} ({subheading})"
            if _is_unit(subheading)
            else name
            if is_blank(subheading)
            else subheading
            for name, subheading in zip(names, subheader, strict=True)
        ]
    group = ""
    for index, name in enumerate(names):
        group = groups[index] if index < len(groups) and groups[index] else group
        # A single cell above the first column is the sheet's title, not a group name.
        group_name = group if any(groups[1:]) else ""
        column = resolver.resolve(name)
        if column.measure and not column.measure.per:
            if basis := parse_basis(group_name):
                names[index] = resolver.register_qualified_name(name, basis)
        elif column.field == "tick" and _TRACES.search(group_name):
            names[index] = resolver.register_qualified_name(name, is_trace_column=True)
    return tuple(name or f"column {index + 1}" for index, name in enumerate(names))


def _is_subheader(resolver: ColumnResolver, names: list[str], subheader: list[str]) -> bool:
    layout = resolver.get_layout(tuple(names))
    title_indices = layout.get_indices("title", "id") or layout.get_indices(
        "ingredient", "ingredients"
    )
    if any(subheader[index] not in ("", names[index]) for index in title_indices):
        return False
    added = [
        subheading
        for name, subheading in zip(names, subheader, strict=True)
        if not is_blank(subheading) and subheading != name
    ]
    known = [
        subheading
        for subheading in added
        if _is_unit(subheading)
        or resolver.resolve(subheading).field in ("nutrient", *CHECKBOX_FIELDS)
    ]
    return bool(added) and 2 * len(known) > len(added)


def _is_unit(text: str) -> bool:
    return is_unit(text) or (len(text) <= 3 and bool(find_currency(text)))
