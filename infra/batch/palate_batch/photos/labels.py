"""The dish names that photos are labelled with: Palate's own, or those in an operator's file."""

import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from importlib.resources import files as package_files
from itertools import chain
from pathlib import Path

from palate.common.errors import InvalidInputError, TooLargeError
from palate_batch.importers.columns import ColumnResolver
from palate_batch.importers.declarations.lexicon import DeclarationParser
from palate_batch.importers.files import SourceFile
from palate_batch.importers.tables import SourceTable, read_tables

MAX_LABEL_NAMES = 5000
_MAX_LABEL_LENGTH = 100
_MAX_TITLE_ROWS = 6
_BULLET_PATTERN = re.compile(r"^(?:[-*•]|\d+[.)]) ")
# A comment, a Markdown fence, or Excel's note of its separator.
_IGNORED_LINE_PATTERN = re.compile(r"#+(?: |$)|```|sep=")
_LABEL_HEADERS = ("label", "labels", "class", "classes", "names", "dish names")


def load_default_labels() -> list[str]:
    """Return the dish names that ship with Palate."""
    lines = (package_files(__package__) / "data" / "labels.txt").read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def read_labels(path: Path, encoding: str = "utf-8") -> list[str]:
    """Read dish names from a list, or from a sheet's column with a title or label header."""
    file, columns = SourceFile.from_path(path), ColumnResolver((), DeclarationParser({}))
    is_plain_list = file.suffix not in (".csv", ".tsv")

    def score_header_row(cells: list[str]) -> int:
        if _find_label_column(columns, cells) is not None:
            return 1 + sum(map(bool, cells))
        # In a plain list, a comma is part of a name.
        return is_plain_list and sum(map(bool, cells)) == 1

    tables = list(read_tables(file, encoding, score_header_row, ragged=True))
    find_column = partial(_find_label_column, columns)
    tables_with_header = [
        table for table in tables if find_column(table.header.get_texts()) is not None
    ]
    names: dict[str, str] = {}
    for table in tables_with_header or tables[:1]:
        for name in _iter_labels(table, find_column(table.header.get_texts())):
            names.setdefault(name.casefold(), name)
            if len(names) > MAX_LABEL_NAMES:
                raise TooLargeError(f"{file.label} has more than {MAX_LABEL_NAMES:,} dish names.")
    if len(names) < 2:
        raise InvalidInputError(f"{file.label} needs at least two dish names, one a line.")
    return list(names.values())


def normalize_label(name: str) -> str:
    """Normalise `name` to NFC, with underscores and runs of whitespace as single spaces."""
    # macOS stores the "é" in a directory name as two code points.
    return " ".join(unicodedata.normalize("NFC", name).replace("_", " ").split())


def _find_label_column(columns: ColumnResolver, cells: list[str]) -> int | None:
    """Return the index of the label column, or None if `cells` is not a header."""
    if cells and cells[0].startswith("#") and cells[0] != "#":
        return None
    label_columns = [
        index
        for index, cell in enumerate(cells)
        if normalize_label(cell).casefold() in _LABEL_HEADERS
    ]
    return next(iter(columns.get_layout(tuple(cells)).get_indices("title") or label_columns), None)


def _iter_labels(table: SourceTable, column: int | None) -> Iterator[str]:
    header = table.header.get_texts()
    if column is not None and len(table.preamble_rows) > _MAX_TITLE_ROWS:
        raise InvalidInputError(
            f'{table.label}, row {table.header.number}: "{header[column]}" may be a header or a '
            "dish. Delete that row, or those above it."
        )
    leading_rows = [*table.preamble_rows, table.header] if column is None else []
    for row in chain(leading_rows, table.rows):
        cells, location = row.get_texts(), f"{table.label}, row {row.number}"
        nonempty_cells = [cell for cell in cells if cell]
        if row.error_message:
            raise InvalidInputError(f"{location}: {row.error_message}")
        if _IGNORED_LINE_PATTERN.match(nonempty_cells[0]) or (
            column is not None and cells == header
        ):
            continue
        if len(nonempty_cells) > 1 if column is None else any(cells[len(header) :]):
            raise InvalidInputError(
                f"{location} has {len(nonempty_cells)} cells, and it is not clear which is the "
                'dish. Put the header "Name" above the names, or quotes around a name that holds '
                "the separator."
            )
        cell = nonempty_cells[0] if column is None else "".join(cells[column : column + 1])
        name = _BULLET_PATTERN.sub("", normalize_label(cell)).rstrip(",;")
        if len(name) > _MAX_LABEL_LENGTH:
            raise InvalidInputError(
                f"{location} has over {_MAX_LABEL_LENGTH} characters. Give one dish a line."
            )
        if name:
            yield name
