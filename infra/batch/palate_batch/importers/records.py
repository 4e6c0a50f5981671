"""The format-independent records that readers yield, and the context that they share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from palate_batch.importers.columns import ColumnResolver
from palate_batch.importers.declarations.lexicon import DeclarationParser, ParsedDeclaration
from palate_batch.importers.files import SourceFile
from palate_batch.importers.options import ReadOptions
from palate_batch.importers.recipe_index import RecipeIndex
from palate_batch.importers.results import ImportProblem
from palate_batch.importers.values.cells import split_identifier, to_text, tokenize_words
from palate_batch.importers.values.numbers import FileConventions, format_unambiguous_number

_GROUP_KEY_PREFIXES = (
    "nutri",
    "allerg",
    "declar",
    "diet",
    "price",
    "nahrwert",
    "macro",
    "per ",
    "amounts",
    "label",
)
_AMOUNT_KEYS = ("value", "amount", "quantity")


@dataclass(slots=True)
class SourceRecord:
    """One dish's cells, under the source's own column names."""

    file: SourceFile
    # The file name, plus the sheet name or the date if there is one.
    label: str
    row: int | None
    names: tuple[str, ...]
    cells: Sequence[object]
    # A more stable identifier than the title, used if there is no id: a URL or a file name.
    key: str = ""
    # The conventions of the record's table, or None to infer them from the record alone.
    conventions: FileConventions | None = None
    # Returns the columns that depend on other records. It is called once all files are read.
    get_deferred_columns: Callable[[], Mapping[str, Any]] | None = None

    @classmethod
    def from_mapping(
        cls, file: SourceFile, row: int | None, values: Mapping[str, Any], key: str = ""
    ) -> "SourceRecord":
        """Create a record from `values`, flattening nested groups such as "nutrition"."""
        if dict in map(type, values.values()) or "nutrition" in values or "nutrients" in values:
            values = _flatten_groups(values)
        return cls(file, file.label, row, tuple(values), tuple(values.values()), key)

    def add_column(self, name: str, cell: object) -> None:
        """Append a column, even if one with the same `name` exists."""
        self.names, self.cells = (*self.names, name), (*self.cells, cell)


RecordIterator = Iterator[SourceRecord | ImportProblem]


@dataclass(frozen=True)
class UnparsedSheet:
    """A sheet that may declare allergens in a layout that no reader supports."""

    label: str
    cells: frozenset[str]
    # Whether it applies to all dishes if `cells` name none.
    defaults_to_all_dishes: bool


@dataclass
class ReadContext:
    """The state that one catalog's readers share, and their findings other than dishes."""

    options: ReadOptions
    declaration_parser: DeclarationParser
    column_resolver: ColumnResolver
    # Files and sheets that hold no dishes.
    skipped_sources: list[str] = field(default_factory=list)
    # The declarations in remarks above or below a table, keyed by the label of the table or
    # workbook that they apply to. The key None applies to the whole catalog.
    warnings: dict[str | None, ParsedDeclaration] = field(default_factory=dict)
    allergen_rows: list[SourceRecord | ImportProblem] = field(default_factory=list)
    # Rows of hidden sheets, which count against a dish but never complete its entry.
    hidden_allergen_rows: list[SourceRecord | ImportProblem] = field(default_factory=list)
    # Rows of hidden sheets of dishes, which need not match a dish.
    hidden_dish_rows: list[SourceRecord | ImportProblem] = field(default_factory=list)
    ingredient_rows: list[SourceRecord | ImportProblem] = field(default_factory=list)
    unparsed_sheets: list[UnparsedSheet] = field(default_factory=list)
    # The location and text of each row that is neither a dish nor a warning.
    ignored_rows: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    recipe_index: RecipeIndex = field(default_factory=RecipeIndex)


def _flatten_groups(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Flatten groups such as {"nutrition": {"fat": 3}} to keys such as "nutrition.fat"."""
    flat = {}
    for key, value in values.items():
        name = f"{prefix}{key}"
        if isinstance(value, list) and "nutri" in name.lower() and all(map(_is_named, value)):
            value = {item["name"]: {**item, "name": None} for item in value}
        if not isinstance(value, dict):
            flat[name] = value
        elif (amount := _format_amount(value)) is not None:
            flat[name] = amount
        elif " ".join(tokenize_words(split_identifier(name))).startswith(_GROUP_KEY_PREFIXES):
            flat |= _flatten_groups(value, f"{name}.")
        else:
            flat[name] = value
    return flat


def _is_named(item: object) -> bool:
    return isinstance(item, dict) and isinstance(item.get("name"), str)


def _format_amount(value: dict[str, Any]) -> str | None:
    """Format {"value": 12, "unit": "g"} as "12 g", or return None if `value` is not an amount."""
    number = next((value[key] for key in _AMOUNT_KEYS if key in value), None)
    if not isinstance(number, int | float | str) or value.get("name"):
        return None
    unit = value.get("unit") or value.get("unitText") or value.get("currency")
    return f"{format_unambiguous_number(number)} {to_text(unit)}"
