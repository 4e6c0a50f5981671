"""Read dishes from spreadsheets with section headings, footers and two-row headers."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from textwrap import shorten

from palate.common.errors import InvalidInputError
from palate_batch.importers.allergens.checkboxes import CHECK_MARKS
from palate_batch.importers.columns import (
    CHECKBOX_FIELDS,
    DATE_FIELDS,
    DECLARATION_FIELDS,
    PRICE_FIELDS,
)
from palate_batch.importers.declarations.lexicon import (
    EMPTY_DECLARATION,
    is_allergen_name,
    mentions_allergen,
)
from palate_batch.importers.files import SourceFile
from palate_batch.importers.readers import remarks
from palate_batch.importers.readers.continuations import merge_continuation_rows
from palate_batch.importers.readers.headers import resolve_column_names
from palate_batch.importers.records import ReadContext, RecordIterator, SourceRecord, UnparsedSheet
from palate_batch.importers.results import ImportProblem, format_location
from palate_batch.importers.tables import (
    WORKBOOK_SUFFIXES,
    SourceRow,
    SourceTable,
    read_tables,
)
from palate_batch.importers.values.amounts import parse_basis
from palate_batch.importers.values.cells import is_blank, is_total, to_text, tokenize_words
from palate_batch.importers.values.numbers import FileConventions

_SAMPLE_ROW_COUNT = 2_000
_ALLERGEN_SHEET_NAME = re.compile(r"al+[eé]rg", re.IGNORECASE)
_DISH_FIELDS = ("ingredients", "ingredient", "nutrient", "description", "image", *PRICE_FIELDS)
_HEADING = re.compile(
    r"starters|appeti[sz]ers|mains|main (?:courses?|dishes)|entrees|sides|side dishes|desserts"
    r"|puddings|soups|salads|sandwiches|snacks|drinks|beverages|specials|breakfast|lunch|dinner"
    r"|(?:hot|cold|light|kids|vegetarian|vegan) (?:dishes|meals|options|menu|bites|drinks)"
    r"|vorspeisen|hauptgerichte|hauptspeisen|beilagen|nachspeisen|suppen|salate|getranke"
)


def read_records(file: SourceFile, context: ReadContext) -> RecordIterator:
    """Yield the dishes of a table or workbook, and add its other sheets to `context`."""
    sheets, hidden = _select_sheets(file, context)
    menus = [sheet for sheet in sheets if sheet.layout.get_indices("title")]
    menus = [sheet for sheet in menus if not sheet.has_unsupported_layout()] or menus
    # If another sheet has dish details, a sheet with only declarations is its allergen sheet.
    menus = [sheet for sheet in menus if not sheet.has_only_declarations()] or menus
    if not menus and file.is_explicit:
        raise InvalidInputError(
            f"{file.label} has no column of dish names, such as Name or Title. Its header is: "
            f'{", ".join(sheets[0].names)[:300]}. Name the column with --map "Column=title".'
        )
    notes: list[str] = []
    for sheet in (sheet for sheet in sheets if sheet not in menus):
        sheet.scope = file.label
        declaration_indices = sheet.layout.get_indices(*DECLARATION_FIELDS)
        if menus and declaration_indices and sheet.has_dish_rows():
            context.allergen_rows += sheet.read_merged_records()
        elif declaration_indices and sheet.layout.get_indices("ingredient", "ingredients"):
            context.ingredient_rows += sheet.read_row_records()
        else:
            context.skipped_sources.append(sheet.table.label)
            notes += sheet.read_notes() if menus else ()
            sheet.register_unparsed(is_beside_menu=bool(menus))
    for sheet in hidden if menus else ():
        sheet.scope = file.label
        _read_hidden_sheet(sheet, context)
    for sheet in menus:
        yield from sheet.read_merged_records(notes)


def _select_sheets(file: SourceFile, context: ReadContext) -> tuple[list["_Sheet"], list["_Sheet"]]:
    """Return the sheets that --sheet selects or that are visible, and the other hidden ones."""
    sheet_name = context.options.sheet if file.suffix in WORKBOOK_SUFFIXES else None
    sheets = [_Sheet(file, table, context) for table in _read_all_tables(file, context)]
    if not sheets and file.is_explicit:
        raise InvalidInputError(f"{file.label} is empty.")
    named = [
        sheet for sheet in sheets if sheet_name and sheet.table.sheet.lower() == sheet_name.lower()
    ]
    if sheet_name and not named:
        names = ", ".join(sheet.table.sheet for sheet in sheets)
        raise InvalidInputError(f'{file.label} has no sheet "{sheet_name}". It has: {names}.')
    hidden = [sheet for sheet in sheets if sheet.table.is_hidden and sheet not in named]
    sheets = [sheet for sheet in sheets if sheet not in hidden]
    if not sheets and hidden and file.is_explicit:
        raise InvalidInputError(f"{file.label} has only hidden sheets. Name one with --sheet.")
    if named:
        # Notes and declarations apply to any selected sheet, unless it has only declarations
        # itself.
        joins_allergens = not named[0].has_only_declarations()
        sheets = named + [
            sheet
            for sheet in sheets
            if sheet not in named
            and (not sheet.has_dish_rows() or (joins_allergens and sheet.has_only_declarations()))
        ]
    return sheets, hidden


def _read_hidden_sheet(sheet: "_Sheet", context: ReadContext) -> None:
    """Collect the restrictions in `sheet`. It never adds a dish or completes a declaration."""
    has_dishes = sheet.has_dish_rows()
    if has_dishes and sheet.has_only_declarations():
        context.hidden_allergen_rows += sheet.read_merged_records()
    elif has_dishes:
        context.hidden_dish_rows += sheet.read_merged_records()
    elif sheet.layout.get_indices(*DECLARATION_FIELDS) and sheet.layout.get_indices(
        "ingredient", "ingredients"
    ):
        context.ingredient_rows += sheet.read_row_records()
    else:
        sheet.read_warnings()
        sheet.register_unparsed()
        context.notices.append(
            f"{sheet.table.label} is hidden and has no column of dish names, so only its "
            "sentences are read, for warnings."
        )
        return
    context.notices.append(
        f"{sheet.table.label} is hidden. Its allergens and warnings count against the other "
        "sheets' dishes, but it adds no dish and clears none. Unhide or delete it to change that."
    )


def read_allergen_rows(file: SourceFile, context: ReadContext) -> RecordIterator:
    """Yield the rows of a separate allergen file, and add its warnings to `context`."""
    for table in _read_all_tables(file, context):
        sheet = _Sheet(file, table, context)
        sheet.scope = None
        if table.is_hidden:
            _read_hidden_sheet(sheet, context)
        elif sheet.has_dish_rows() and sheet.layout.get_indices(*DECLARATION_FIELDS):
            yield from sheet.read_merged_records()
        else:
            sheet.read_warnings()
            sheet.register_unparsed()


def _read_all_tables(file: SourceFile, context: ReadContext) -> Iterator[SourceTable]:
    return read_tables(
        file, context.options.encoding, context.column_resolver.score_header, include_hidden=True
    )


def _is_heading(text: str) -> bool:
    return bool(_HEADING.fullmatch(" ".join(tokenize_words(text))))


def _find_first_filled_indices(row: SourceRow) -> list[int]:
    """Return the indices of the first two non-blank cells."""
    indices = []
    for index, cell in enumerate(row.cells):
        if cell != "" and not is_blank(cell):
            indices.append(index)
            if len(indices) == 2:
                break
    return indices


def _is_sentence(row: SourceRow) -> bool:
    return (
        remarks.is_remark(_join_row_text(row), alone=True)
        and len(tokenize_words(_join_row_text(row))) > 1
    )


def _list_cells(row: SourceRow) -> list[str]:
    return list(filter(None, map(to_text, (*row.cells, *row.extra_cells))))


def _join_row_text(row: SourceRow) -> str:
    return ", ".join(_list_cells(row))


class _Sheet:
    """A source table with its resolved columns and conventions."""

    def __init__(self, file: SourceFile, table: SourceTable, context: ReadContext) -> None:
        self.file, self.table, self.context, self.columns = (
            file,
            table,
            context,
            context.column_resolver,
        )
        sample_rows = list(islice(table.rows, _SAMPLE_ROW_COUNT))
        self._leading_rows = [*table.preamble_rows, table.header, *sample_rows]
        self.names = resolve_column_names(table, self.columns, sample_rows)
        self.layout = self.columns.get_layout(self.names)
        self._rows = chain(sample_rows, table.rows)
        # The scope of this sheet's remarks: a key of `ReadContext.warnings`.
        self.scope: str | None = table.label
        # Nutrition remarks are needed before the first dish, even if they are below the table.
        self._known_remarks = [
            *map(_join_row_text, table.preamble_rows),
            *map(_join_row_text, filter(self._is_remark, sample_rows)),
        ]

        def sample_cells(*fields: str) -> list[object]:
            indices = self.layout.get_indices(*fields)
            return [row.cells[index] for row in sample_rows for index in indices]

        def has_check_marks(*fields: str) -> bool:
            return any(str(cell).strip()[:1] in CHECK_MARKS for cell in sample_cells(*fields))

        self._conventions = FileConventions(
            context.options,
            sample_cells("nutrient", *PRICE_FIELDS),
            sample_cells(*DATE_FIELDS),
            has_check_marks(*CHECKBOX_FIELDS, "column_tag"),
            has_check_marks("allergen_review"),
        )

    def has_only_declarations(self) -> bool:
        """Return whether the sheet has allergen columns and no other dish details."""
        return bool(self.layout.get_indices(*DECLARATION_FIELDS)) and not self.layout.get_indices(
            *_DISH_FIELDS
        )

    def has_dish_rows(self) -> bool:
        """Return whether the sheet has an id or title column and a supported layout."""
        return bool(self.layout.get_indices("id", "title")) and not self.has_unsupported_layout()

    def has_unsupported_layout(self) -> bool:
        """Return whether it is a transposed allergen sheet, or one without an allergen column."""
        indices = self.layout.get_indices("title") or self.layout.get_indices("id")
        if not indices or self.layout.get_indices(*_DISH_FIELDS):
            return False
        if self._has_allergen_name() and not self.layout.get_indices(*DECLARATION_FIELDS):
            return True
        titles = [
            row.get_texts()[indices[0]]
            for row in self._leading_rows[len(self.table.preamble_rows) + 1 :]
        ]
        has_allergen_column = self.layout.get_indices("allergens")
        return not has_allergen_column and 2 * sum(map(is_allergen_name, titles)) > len(titles)

    def register_unparsed(self, is_beside_menu: bool = True) -> None:
        """Add this sheet to `context.unparsed_sheets` if it may declare allergens."""
        rows = [_list_cells(row) for row in self._all_rows]
        # Sentences are read as remarks, and the rows of a legend define codes.
        unparsed = [
            cells
            for row, cells in zip(self._all_rows, rows, strict=True)
            if cells
            and not (len(cells) == 1 and _is_sentence(row))
            and not (len(cells) == 2 and self.context.declaration_parser.get_code_meaning(cells[0]))
        ]
        if has_name := self._has_allergen_name():
            may_declare = bool(unparsed) or not any(map(mentions_allergen, chain(*rows)))
        else:
            may_declare = any(map(mentions_allergen, chain(*unparsed)))
        if may_declare:
            # A single column is a list for a drop-down, unless it names a dish.
            is_table = any(len(cells) > 1 for cells in unparsed)
            applies_to_all = has_name or (is_beside_menu and is_table)
            sheet = UnparsedSheet(self.table.label, frozenset(chain(*rows)), applies_to_all)
            self.context.unparsed_sheets.append(sheet)

    def _has_allergen_name(self) -> bool:
        name = self.table.sheet or self.file.label.rpartition("/")[2]
        return bool(_ALLERGEN_SHEET_NAME.search(name))

    @cached_property
    def _all_rows(self) -> list[SourceRow]:
        return [*self._leading_rows, *self.table.rows]

    def read_merged_records(self, notes: Sequence[str] = ()) -> RecordIterator:
        """Return the records with continuation rows merged. `notes` are other sheets' remarks."""
        self._known_remarks += notes
        return merge_continuation_rows(self.layout, self.read_row_records())

    def read_notes(self) -> list[str]:
        """Record every row as a remark and return the texts, for a sheet without a known table."""
        for row in self._all_rows:
            self._record_remark(row)
        return list(map(_join_row_text, self._all_rows))

    def read_warnings(self) -> None:
        """Read only the rows that are sentences, since the rest may be the lists of drop-downs."""
        for row in filter(_is_sentence, self._all_rows):
            self._record_remark(row)

    def read_row_records(self) -> RecordIterator:
        """Yield one record or problem per data row, and record remarks in the context."""
        label, heading = self.table.label, ""
        for row in self.table.preamble_rows:
            self._record_remark(row)
        if hidden := self.table.hidden_row_numbers:
            self.context.notices.append(
                f"Hidden rows of {label} ({len(hidden):,}, the first being row {hidden[0]}) are "
                "read like the others. Delete those that are off the menu."
            )
        caveats = self._apply_nutrition_remarks()
        for row in self._rows:
            if self._is_remark(row):
                self._reject_late_nutrition_remark(row)
                self._record_remark(row)
            elif row.error_message:
                yield ImportProblem(label, row.number, None, row.error_message, skipped=True)
            elif (section := self._parse_section_row(row)) is not None:
                heading = section or heading
            else:
                record = SourceRecord(
                    self.file, label, row.number, self.names, row.cells, "", self._conventions
                )
                if heading:
                    record.add_column("menu section", heading)
                if caveats:
                    record.add_column("remarks", caveats)
                yield record

    def _apply_nutrition_remarks(self) -> list[str]:
        """Apply the basis that remarks state to nutrient columns, and return their caveats."""
        without_basis = self._list_columns_without_basis()
        basis_text = remarks.extract_basis_sentences(self._known_remarks)
        if basis := parse_basis(basis_text):
            self.names = tuple(
                self.columns.register_qualified_name(name, basis) if name in without_basis else name
                for name in self.names
            )
        caveats = (
            remarks.find_nutrition_caveats(self._known_remarks)
            if self.layout.get_indices("nutrient", "nutrition")
            else []
        )
        if without_basis and not basis and re.search(r"\b100 ?g", basis_text):
            caveats.append("Nutrition is estimated: the source's figures may be per 100 g.")
        return caveats

    def _list_columns_without_basis(self) -> list[str]:
        measures = ((name, self.columns.resolve(name).measure) for name in self.names)
        return [name for name, measure in measures if measure and not measure.per]

    def _reject_late_nutrition_remark(self, row: SourceRow) -> None:
        if (text := _join_row_text(row)) in self._known_remarks or not self.layout.get_indices(
            "nutrient"
        ):
            return
        default_basis = self.context.options.nutrition_per or "serving"
        changes_basis = (
            parse_basis(remarks.extract_basis_sentences([text])) not in (None, default_basis)
            and self._list_columns_without_basis()
        )
        if changes_basis or remarks.find_nutrition_caveats([text]):
            raise InvalidInputError(
                f'{format_location(self.table.label, row.number)} says "{text[:100]}". In a '
                "table of more "
                f"than {_SAMPLE_ROW_COUNT:,} rows, move that line above the header."
            )

    def _parse_section_row(self, row: SourceRow) -> str | None:
        """Return the section name of a heading row, "" for a totals row, and None for a dish."""
        if not (filled := _find_first_filled_indices(row)):
            return ""
        first = to_text(row.cells[filled[0]])
        if is_total(first):
            is_numeric = all(
                not re.search("[a-z]{5}", to_text(cell)) for cell in row.cells[filled[0] + 1 :]
            )
            return "" if is_numeric else None
        if len(filled) > 1 or len(self.names) == 1:
            return None
        return first.strip("-=*: ") if _is_heading(first) else None

    def _is_remark(self, row: SourceRow) -> bool:
        """Return whether `row` is a remark, which its commas may have split across cells."""
        filled = _find_first_filled_indices(row)
        if not filled or not isinstance(first := row.cells[index := filled[0]], str):
            return False
        alone = len(self.names) > 1 and len(filled) == 1
        # In these columns, a row without a name continues the preceding dish.
        if index and index in self.layout.get_indices("ingredients", "ingredient", "directions"):
            return alone and remarks.is_remark(first, alone=False)
        return remarks.is_remark(first.strip(), alone) and not _is_heading(first)

    def _record_remark(self, row: SourceRow) -> None:
        context, text = self.context, _join_row_text(row)
        quoted = f'{format_location(self.table.label, row.number)} ("{shorten(text, 80)}")'
        declaration = remarks.parse_remark_warnings(text, context.declaration_parser)
        if not declaration.foods and not declaration.claims:
            context.ignored_rows.append(quoted)
            return
        scope = self.scope and (self.file.label if remarks.is_kitchen_wide(text) else self.scope)
        context.warnings[scope] = context.warnings.get(scope, EMPTY_DECLARATION) | declaration
        foods = ", ".join(sorted({name.replace("_", " ") for name in declaration.foods}))
        effects = [f"may contain {foods}"] if foods else []
        effects += [f"is {claim}" for claim in sorted(declaration.claims)]
        context.notices.append(
            f"By {quoted}, every dish of {scope or 'the catalog'} {' and '.join(effects)}."
        )
