"""Read generic tables from delimited text or a workbook."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from palate.common.errors import TooLargeError
from palate_batch.importers import limits, workbooks
from palate_batch.importers.files import SourceFile
from palate_batch.importers.values.cells import to_text

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
# A spreadsheet evaluates a cell with this prefix. Writers escape it with an apostrophe.
FORMULA_PREFIX = re.compile(r"'*[=+\-@\t\r＝＋－＠]")

_SEPARATORS = "\t,;|"
_MAX_HEADER_SEARCH_ROWS = 40

# Scores how likely a row is to be the header; 0 if it cannot be.
HeaderScorer = Callable[[list[str]], int]


class SourceRow(NamedTuple):
    """One row of a source table."""

    # The spreadsheet row number: empty rows count, and a multi-line cell counts once.
    number: int
    cells: list[object]
    # The parse error, or "" if the row is well-formed.
    error_message: str = ""
    # The cells to the right of the header's last.
    extra_cells: tuple[object, ...] = ()

    def get_texts(self) -> list[str]:
        """Return each cell as text."""
        return [to_text(cell) for cell in self.cells]


@dataclass(frozen=True)
class SourceTable:
    """A table's header, and an iterator over its rows."""

    label: str
    sheet: str
    # Titles and remarks before the header.
    preamble_rows: list[SourceRow]
    # The row with the highest header score, or the first row if all score 0.
    header: SourceRow
    # Without empty rows. Unless ragged, each is as wide as the header, and none repeats it.
    rows: Iterator[SourceRow]
    # The numbers of the rows that a workbook hides. They are among `rows`.
    hidden_row_numbers: Sequence[int] = ()
    # Whether the workbook hides the whole sheet.
    is_hidden: bool = False


def read_tables(
    file: SourceFile,
    encoding: str,
    score_header: HeaderScorer,
    ragged: bool = False,
    include_hidden: bool = False,
) -> Iterator[SourceTable]:
    """Yield the table of a text file, or one for each sheet of a workbook.

    Hidden sheets are left out unless `include_hidden` is true.
    """
    grids: Iterable[tuple[str, Iterator[SourceRow], list[int], bool]]
    if file.suffix in WORKBOOK_SUFFIXES:
        grids = (
            (
                name,
                (SourceRow(number, cells) for number, cells in enumerate(rows, 1)),
                hidden,
                is_hidden,
            )
            for name, rows, hidden, is_hidden in workbooks.read_grids(file, include_hidden)
        )
    else:
        grids = [("", _read_delimited_rows(file, encoding, score_header), [], False)]
    for sheet, grid, hidden, is_hidden in grids:
        rows = filter(_is_filled, grid)
        if leading_rows := list(islice(rows, _MAX_HEADER_SEARCH_ROWS)):
            label = f'{file.label}, sheet "{sheet}"' if sheet else file.label
            header_index = max(
                range(len(leading_rows)),
                key=lambda index: score_header(leading_rows[index].get_texts()),
            )
            header = leading_rows[header_index]
            if len(header.cells) > limits.MAX_COLUMNS:
                raise TooLargeError(f"{label} has more than {limits.MAX_COLUMNS:,} columns.")
            body: Iterator[SourceRow] = chain(leading_rows[header_index + 1 :], rows)
            body = body if ragged else _align_rows_to_header(header, body)
            yield SourceTable(
                label, sheet, leading_rows[:header_index], header, body, hidden, is_hidden
            )


def _is_filled(row: SourceRow) -> bool:
    return bool(row.error_message) or any(map(to_text, row.cells))


def _align_rows_to_header(header: SourceRow, rows: Iterable[SourceRow]) -> Iterator[SourceRow]:
    width = len(header.cells)
    for row in rows:
        if len(row.cells) > width and any(map(to_text, row.cells[width:])):
            error_message = (
                f"It has {len(row.cells)} cells under a header of {width}. "
                "Put quotes around a cell that holds the separator."
            )
            yield SourceRow(row.number, row.cells[:width], error_message, tuple(row.cells[width:]))
        elif len(row.cells) != width:
            yield SourceRow(row.number, (row.cells + [""] * width)[:width], row.error_message)
        elif row.cells != header.cells:
            yield row


def _read_delimited_rows(
    file: SourceFile, encoding: str, score_header: HeaderScorer
) -> Iterator[SourceRow]:
    lines = file.iter_lines(encoding)
    head = list(islice(lines, 5 * _MAX_HEADER_SEARCH_ROWS))

    def score_separator(separator: str) -> tuple[int, int]:
        rows = islice(filter(_is_filled, _parse_rows(head, separator)), _MAX_HEADER_SEARCH_ROWS)
        return max(
            ((score_header(row.get_texts()), len(row.cells)) for row in rows), default=(0, 0)
        )

    # On a tie, as in a one-column table, the tab wins, so that titles are not split at commas.
    rows = _parse_rows(chain(head, lines), max(_SEPARATORS, key=score_separator))
    # A table that was copied from a Markdown page ends with its code fence.
    return (row for row in rows if row.cells != ["```"])


def _parse_rows(lines: Iterable[str], separator: str) -> Iterator[SourceRow]:
    """Parse delimited `lines`. An unclosed quote invalidates only its own row."""
    source, retry_lines = iter(lines), deque[str]()
    consumed_lines: list[str] = []

    def iter_lines() -> Iterator[str]:
        while line := (retry_lines.popleft() if retry_lines else next(source, "")):
            consumed_lines.append(line)
            yield line

    def create_reader(text: Iterable[str], strict: bool) -> Iterator[list[str]]:
        return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)

    rows, number = create_reader(iter_lines(), strict=True), 0
    while True:
        number += 1
        consumed_lines.clear()
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            rows = create_reader(iter_lines(), strict=True)
            row_text = "".join(consumed_lines)
            if "limit" in str(error) and len(consumed_lines) == 1:
                yield SourceRow(
                    number, [], f"A cell has over {csv.field_size_limit():,} characters."
                )
            elif _has_text_after_closing_quote(row_text, consumed_lines, separator):
                yield SourceRow(
                    number, _unescape_formulas(next(create_reader([row_text], strict=False)))
                )
            else:
                retry_lines.extendleft(reversed(consumed_lines[1:]))
                yield SourceRow(
                    number, [], 'A quote (") is not closed. Inside a cell, write it twice.'
                )
        else:
            yield SourceRow(number, _unescape_formulas(cells))


def _has_text_after_closing_quote(row_text: str, lines: list[str], separator: str) -> bool:
    """Return whether the quotes are balanced, and the error is text after a closing quote."""
    if row_text.count('"') % 2 or len(row_text) > csv.field_size_limit():
        return False
    return len(lines) == 1 or bool(re.search(f'" +(?:{re.escape(separator)}|$)', lines[-1]))


def _unescape_formulas(cells: list[str]) -> list[object]:
    if "'" not in "".join(cells):
        return [*cells]
    return [cell[1:] if cell[:1] == "'" and FORMULA_PREFIX.match(cell) else cell for cell in cells]
