"""Read a legend of allergen codes from a table, a JSON object or lines like "Sel = celery"."""

import re
from collections.abc import Iterator
from pathlib import Path

from palate.common.errors import InvalidInputError
from palate_batch.importers import limits
from palate_batch.importers.files import SourceFile
from palate_batch.importers.readers.json_documents import parse_json
from palate_batch.importers.tables import read_tables
from palate_batch.importers.values.cells import to_text

_CODE_HEADER = re.compile(
    r"codes?|key|kürzel|k(?:ue|ü)rzel|abbreviation|abkürzung|symbol|nr\.?|no\.", re.I
)
_MEANING_HEADER = re.compile(
    r"meaning|bedeutung|bezeichnung|description|beschreibung|allergen|name", re.I
)
_LINE = re.compile(r"(.+?)\s*[=:]\s*(.+)|\(?(\w{1,5})[.)]?\s+(?:[-–]\s+)?(.+)")


def read_legend(path: Path, encoding: str) -> dict[str, str]:
    """Return the meaning of each code. Raise `InvalidInputError` if the file defines none."""
    file = SourceFile.from_path(path)
    legend: dict[str, str] = {}
    for code, meaning in _iter_legend_entries(file, encoding):
        if code:
            # A code that is defined twice has both meanings.
            legend[code] = f"{legend[code]}; {meaning}" if code in legend else meaning
    if not any(legend.values()):
        raise InvalidInputError(f'{file.label} is no legend. Give a code a line, as "Sel,celery".')
    return legend


def _iter_legend_entries(file: SourceFile, encoding: str) -> Iterator[tuple[str, str]]:
    if file.suffix == ".json":
        document = parse_json(file.read_text(encoding, limits.MAX_RECIPE_FILE_BYTES), file.label)
        for code, meaning in document.items() if isinstance(document, dict) else ():
            yield to_text(code), to_text(meaning)
        return
    for table in read_tables(file, encoding, _score_header, ragged=True):
        # If a header names the code and meaning columns, the other columns are ignored.
        column_indices: list[int] = []
        width = 0
        for row in (*table.preamble_rows, table.header, *table.rows):
            if row.error_message:
                raise InvalidInputError(f"{table.label}, row {row.number}: {row.error_message}")
            cells = row.get_texts()
            if code_indices := [
                index for index, cell in enumerate(cells) if _CODE_HEADER.fullmatch(cell)
            ]:
                other_indices = [index for index in range(len(cells)) if index != code_indices[0]]
                column_indices = code_indices[:1] + (
                    [index for index in other_indices if _MEANING_HEADER.match(cells[index])]
                    or other_indices
                )
                width = len(cells)
                continue
            # A meaning with unquoted commas extends past the header's last column.
            cells = [cell for index in column_indices for cell in cells[index : index + 1]] + cells[
                width:
            ]
            if filled := list(filter(None, cells)):
                yield _parse_legend_row(filled)


def _score_header(cells: list[str]) -> int:
    return int(sum(map(bool, cells)) > 1)


def _parse_legend_row(cells: list[str]) -> tuple[str, str]:
    first, *rest = cells
    if (not rest or re.search("[=:]", first)) and (line := _LINE.fullmatch(first)):
        first, rest = line[1] or line[3], [line[2] or line[4], *rest]
    return first, ", ".join(filter(None, rest))
