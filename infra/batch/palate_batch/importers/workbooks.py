"""Read the cells of an Excel workbook."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from defusedxml import DefusedXmlException, ElementTree

from palate.common.errors import InvalidInputError, TooLargeError
from palate_batch.importers import limits
from palate_batch.importers.files import SourceArchive, SourceFile

# The placeholder for a cell whose formula has no cached value.
UNCALCULATED = "#UNCALCULATED"
RECALCULATE_MESSAGE = "Its formula has no value. Open the workbook, recalculate it and save it."

_HIDDEN_ROW = re.compile(rb'<row r="(\d{1,9})"[^<>]* hidden="(?:1|true)"')
_CELL_REFERENCE = re.compile(rb"""\br\s*=\s*["']([A-Za-z]+)(\d+)["']""")
# A cell that has only formatting. Calamine leaves it out of the grid.
_EMPTY_CELL = re.compile(rb'<((?:\w+:)?c)(?: [\w:]+="[\w.]*")* ?(?:/>|></\1>)')
_ERROR_CELL = re.compile(rb'(<c [^<>]*t=")e"')
_UNCALCULATED_CELL = re.compile(
    rb'<c (r="\w+")(?: s="\d+")?(?: t="n")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)


class WorksheetGrid(NamedTuple):
    """The rows of one worksheet, and their visibility."""

    sheet_name: str
    rows: Iterator[list[object]]
    hidden_row_numbers: list[int]
    is_hidden: bool


def read_grids(file: SourceFile, include_hidden: bool) -> Iterator[WorksheetGrid]:
    """Yield the visible worksheets and, with `include_hidden`, the hidden and very hidden ones."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        copy, hidden = _preprocess_workbook(file)
        workbook = CalamineWorkbook.from_filelike(copy)
        for metadata in workbook.sheets_metadata:
            is_hidden = metadata.visible != SheetVisibleEnum.Visible
            if (include_hidden or not is_hidden) and metadata.typ == SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=True)
                grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
                # A merged cell's value applies to every row that it spans.
                for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
                    for cells in grid[top + 1 : bottom + 1]:
                        cells[left : left + 1] = grid[top][left : left + 1]
                numbers = [
                    number
                    for number in hidden.get(metadata.name, ())
                    if any(chain(*grid[number - 1 : number]))
                ]
                yield WorksheetGrid(metadata.name, _consume_rows(grid), numbers, is_hidden)
    except CalamineError as error:
        raise InvalidInputError(f"{file.label} is damaged: {error}.") from None


def _consume_rows(grid: list[list[object]]) -> Iterator[list[object]]:
    """Yield and remove each row of `grid`, so that memory is freed as dishes are built."""
    grid.reverse()
    while grid:
        yield grid.pop()


def _preprocess_workbook(file: SourceFile) -> tuple[io.BytesIO, dict[str, list[int]]]:
    """Return a copy in which failed formulas are text, and the hidden row numbers by sheet.

    Calamine reads a failed formula as a blank, which would mean "no" in an allergen column.
    """
    with file.open_stream() as stream:
        workbook = SourceArchive(file) if stream.read(2) == b"PK" else None
    if not (workbook and workbook.has_file("xl/workbook.xml")):
        raise InvalidInputError(
            f"{file.label} has a password or is not a workbook. Save it as .xlsx."
        )
    copy, hidden = io.BytesIO(), {}
    with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in workbook.members:
            if not name.startswith("xl/media/"):
                xml = SourceFile(workbook, name).read(limits.MAX_DOCUMENT_BYTES)
                _check_extent(xml, file.label)
                if b' hidden="' in xml and (numbers := _HIDDEN_ROW.findall(xml)):
                    hidden[_find_sheet_name(workbook, name)] = list(map(int, numbers))
                xml = _UNCALCULATED_CELL.sub(
                    rb'<c \1 t="e"><v>%b</v></c>' % UNCALCULATED.encode(), xml
                )
                archive.writestr(name, _ERROR_CELL.sub(rb'\1str"', xml))
    copy.seek(0)
    return copy, hidden


def _find_sheet_name(workbook: SourceArchive, member: str) -> str:
    def iter_element_attributes(name: str) -> Iterator[dict[str, str]]:
        tree = ElementTree.fromstring(SourceFile(workbook, name).read(limits.MAX_DOCUMENT_BYTES))
        return (element.attrib for element in tree.iter())

    try:
        links = iter_element_attributes("xl/_rels/workbook.xml.rels")
        ids = {
            attributes.get("Id")
            for attributes in links
            if attributes.get("Target", "").endswith(member[3:])
        }
        sheets = (
            attributes
            for attributes in iter_element_attributes("xl/workbook.xml")
            if "sheetId" in attributes
        )
        return next(
            (attributes.get("name", "") for attributes in sheets if ids & set(attributes.values())),
            "",
        )
    except (ElementTree.ParseError, DefusedXmlException):
        return ""


def _check_extent(xml: bytes, label: str) -> None:
    """Reject a sheet whose dense grid is too large: one distant cell could exhaust memory."""
    columns, height = set(), 0
    for cell in _CELL_REFERENCE.finditer(_EMPTY_CELL.sub(b"", xml)):
        columns.add(cell[1])
        height = max(height, int(cell[2][:9]))
    if height * max(map(_parse_column_number, columns), default=0) > limits.MAX_SHEET_CELLS:
        raise TooLargeError(
            f"{label} has a sheet that spans more than {limits.MAX_SHEET_CELLS:,} cells. "
            "Delete the unused rows and columns, or save it as CSV."
        )


def _parse_column_number(letters: bytes) -> int:
    return sum(
        (letter - 64) * 26**exponent for exponent, letter in enumerate(letters.upper()[:-8:-1])
    )
