"""Access to a record's cells by field, and the problems found in them."""

from collections.abc import Sequence

from palate_batch.importers.columns import DATE_FIELDS, PRICE_FIELDS, SourceColumn
from palate_batch.importers.records import ReadContext, SourceRecord
from palate_batch.importers.results import ImportProblem
from palate_batch.importers.values.cells import is_blank, split_items, to_text
from palate_batch.importers.values.numbers import FileConventions
from palate_batch.importers.workbooks import RECALCULATE_MESSAGE, UNCALCULATED


class InvalidRowError(Exception):
    """A record cannot be converted to a dish."""

    def __init__(self, column: str | None, cause: str) -> None:
        self.column, self.cause = column, cause


class RecordFields:
    """The non-blank cells of one record, grouped by field."""

    def __init__(self, record: SourceRecord, context: ReadContext) -> None:
        self.record, self.options, self.declaration_parser = (
            record,
            context.options,
            context.declaration_parser,
        )
        self.layout = context.column_resolver.register_layout(record.names)
        self.problems: list[ImportProblem] = []
        # Blank cells are left out.
        self.cells_by_field: dict[str | None, list[tuple[SourceColumn, object]]] = {}
        for index, column in self.layout.ranked_columns:
            if not is_blank(cell := record.cells[index]):
                self.cells_by_field.setdefault(column.field, []).append((column, cell))
        self.conventions = record.conventions or FileConventions(
            context.options,
            numbers=(
                cell for field in ("nutrient", *PRICE_FIELDS) for _, cell in self.get_cells(field)
            ),
            dates=(cell for field in DATE_FIELDS for _, cell in self.get_cells(field)),
        )

    def get_cells(self, field: str | None) -> Sequence[tuple[SourceColumn, object]]:
        """Return the column and value of each non-blank cell of `field`."""
        return self.cells_by_field.get(field, ())

    def get_text(self, field: str) -> str:
        """Return the text of the first non-blank cell of `field`, or ""."""
        return to_text(self.cells_by_field[field][0][1]) if field in self.cells_by_field else ""

    def get_items(self, field: str, separators: str = "|;,") -> list[str]:
        """Return the list items of all cells of `field`. See `split_items` for `separators`."""
        if field not in self.cells_by_field:
            return []
        return [
            item for _, cell in self.cells_by_field[field] for item in split_items(cell, separators)
        ]

    def get_column_name(self, field: str) -> str | None:
        """Return the name of the first column of `field`, or None."""
        return next((column.name for _, column in self.layout.fields.get(field, ())), None)

    def get_id(self) -> str:
        """Return the record's id, or "". Raise `InvalidRowError` if it is not text or a number."""
        for column, cell in self.get_cells("id"):
            if isinstance(cell, bool | dict | list):
                raise InvalidRowError(column.name, "The id is neither text nor a number.")
        return self.get_text("id")

    def report_invalid_value(self, column: str | None, cause: str) -> None:
        """Record that the value in `column` was discarded because of `cause`."""
        record = self.record
        if UNCALCULATED.lower() in cause.lower():
            cause = RECALCULATE_MESSAGE
        self.problems.append(ImportProblem(record.label, record.row, column, cause, skipped=False))
