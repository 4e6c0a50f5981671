"""Write rows to a CSV or JSON Lines file that is safe to open in a spreadsheet."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from palate.common.errors import InvalidInputError
from palate_batch.importers.tables import FORMULA_PREFIX
from palate_batch.importers.values.cells import split_items
from palate_batch.importers.values.numbers import format_unambiguous_number


def write_rows(path: Path, names: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
    """Write `rows` atomically to a .csv or .jsonl file. `names` are the CSV's columns."""
    if path.suffix.lower() not in (".csv", ".jsonl"):
        raise InvalidInputError(f"{path.name} must end in .csv or .jsonl.")
    with _open_for_atomic_write(path) as file:
        if path.suffix.lower() == ".csv":
            _write_csv(file, names, rows)
        else:
            for row in rows:
                non_empty = {name: value for name, value in row.items() if value or value == 0}
                print(json.dumps(non_empty, ensure_ascii=False), file=file)


def _write_csv(file: IO[str], names: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
    # Without a byte-order mark, Excel decodes UTF-8 with the system encoding. Every cell is quoted
    # so that a program that splits at semicolons cannot find a formula inside a cell.
    file.write("\ufeff")
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(names)
    writer.writerows([_format_cell(row[name]) for name in names] for row in rows)


def _format_cell(value: Any) -> str:
    if isinstance(value, tuple):
        lines = "\n".join(value)
        # Use JSON if the lines would parse differently, as a single item with a comma does.
        value = (
            lines if split_items(lines) == list(value) else json.dumps(value, ensure_ascii=False)
        )
    text = (
        ""
        if value is None
        else value
        if isinstance(value, str)
        else format_unambiguous_number(value)
    )
    return f"'{text}" if FORMULA_PREFIX.match(text) else text


@contextmanager
def _open_for_atomic_write(path: Path) -> Iterator[IO[str]]:
    """Open a temporary file that replaces `path` only if it is written completely."""
    temporary_path = path.with_name(f".{path.name}.partial")
    try:
        with temporary_path.open("w", encoding="utf-8", newline="") as file:
            try:
                yield file
                file.close()
                temporary_path.replace(path)
            finally:
                temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be written: {error.strerror}.") from None
