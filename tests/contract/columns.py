"""Describe the columns of a snapshot or a menu."""

import json

from tests.contract.json_paths import list_tuple_paths, list_value_paths


def list_column_lines(columns):
    """Yield the dtype and rank of each array in `columns`, and the keys of its JSON records."""
    for name, column in columns.items():
        yield f"column {name}: {column.dtype.str}, {column.ndim}-D"
    for record in _read_records(columns, "dishes"):
        yield from list_value_paths(record, "record dishes")
    for record in _read_records(columns, "evidence"):
        yield from list_tuple_paths(record, "record evidence")


def _read_records(columns, name):
    spans = columns.get(f"{name}_spans", ())
    return [json.loads(columns[name][start:end].tobytes()) for start, end in spans]
