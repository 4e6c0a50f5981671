"""Parse sheets that have one checkbox column per allergen or diet."""

import re
from collections.abc import Iterator
from typing import Literal

from palate_batch.importers.columns import SourceColumn
from palate_batch.importers.declarations.lexicon import (
    EMPTY_DECLARATION,
    DeclarationParser,
    ParsedDeclaration,
    invert_claims,
    mark_unparsed,
)
from palate_batch.importers.fields import RecordFields
from palate_batch.importers.values.cells import is_blank, to_text

CheckboxValue = Literal["yes", "no", "maybe", "cross", "other"]

CHECK_MARKS = tuple("✓✔✅☑√")
_SPELLINGS: dict[CheckboxValue, str] = {
    "yes": "yes, y, true, ja, j, wahr, oui, si, sí, contains, enthalten, •, ●, ■, +, "
    + ", ".join(CHECK_MARKS),
    "no": "no, n, false, nein, falsch, non, none, free, frei, ☐",
    "maybe": "may, maybe, may contain, mc, m, trace, traces, tr, t, spuren, (x), (✓), possible",
    "cross": "x, ×, ✗, ✘, ❌, ☒",
}
_VALUE_BY_SPELLING = {
    word: mark for mark, spellings in _SPELLINGS.items() for word in spellings.split(", ")
}
_LEADING_CHECK_MARK = re.compile(
    rf"^(?:[{''.join(CHECK_MARKS)}]\ufe0f?|(?:x|y|yes|ja)\b)[\s:–-]*", re.I
)


def parse_checkbox(cell: object) -> CheckboxValue | None:
    """Classify `cell` as a checkbox value, or return None if it is blank."""
    if is_blank(cell):
        return None
    text = to_text(cell).lower().rstrip("\ufe0f.")
    if re.fullmatch(r"\d+(?:[.,]\d+)?", text):
        return "yes" if text.strip("0.,") else "no"
    return _VALUE_BY_SPELLING.get(text, "other") if text else None


def is_checked(cell: object, cross_means_no: bool) -> bool:
    """Return whether `cell` is unambiguously checked, as a dietary claim requires."""
    if (value := parse_checkbox(cell)) == "cross":
        return not cross_means_no and to_text(cell).lower() in "x×☒"
    return value == "yes"


def read_checkbox_columns(fields: RecordFields) -> Iterator[tuple[str, ParsedDeclaration]]:
    """Yield the column name and the declaration of each checkbox cell in a row."""
    cross_means_no = fields.conventions.cross_means_no
    for column, cell in fields.get_cells("tick"):
        yield (
            column.name,
            _parse_allergen_checkbox(column, cell, fields.declaration_parser, cross_means_no),
        )
    for column, cell in fields.get_cells("claim_tick"):
        yield column.name, _parse_claim_checkbox(column, cell, cross_means_no)
    for column, cell in fields.get_cells("denial_tick"):
        if parse_checkbox(cell) != "no" and not _is_crossed_out(cell, cross_means_no):
            yield column.name, column.declaration_if_checked
    for column, cell in fields.get_cells("unknown_tick"):
        # Numbers other than 1 are quantities of something else.
        is_quantity = re.fullmatch(r"(?!1$)[\d.,]+", to_text(cell))
        if parse_checkbox(cell) in ("yes", "maybe", "cross") and not is_quantity:
            yield column.name, mark_unparsed(f"{column.name}: {to_text(cell)}")
    for column, cell in fields.get_cells("doubtful"):
        yield column.name, mark_unparsed(f"{column.name}: {to_text(cell)}")
    # A row of blanks declares nothing, but "no" in every column is an allergen entry.
    if 0 < len(fields.get_cells("tick")) == len(fields.layout.fields.get("tick", ())):
        yield "", ParsedDeclaration(has_allergen_entry=True)


def has_unanswered_checkbox(fields: RecordFields) -> bool:
    """Return whether a row has both a blank and a "no", so that the blank cannot mean "no"."""
    marks = [
        parse_checkbox(fields.record.cells[index]) for index in fields.layout.get_indices("tick")
    ]
    return "no" in marks and None in marks


def _is_crossed_out(cell: object, cross_means_no: bool) -> bool:
    return cross_means_no and parse_checkbox(cell) == "cross" and to_text(cell).lower() != "x"


def _parse_allergen_checkbox(
    column: SourceColumn, cell: object, parser: DeclarationParser, cross_means_no: bool
) -> ParsedDeclaration:
    if_checked = column.declaration_if_checked
    match parse_checkbox(cell):
        case None | "no":
            return EMPTY_DECLARATION
        case "cross" if _is_crossed_out(cell, cross_means_no):
            return EMPTY_DECLARATION
        case "yes" | "cross":
            return if_checked
        case "maybe":
            return if_checked.as_traces() | ParsedDeclaration(
                has_allergen_entry=if_checked.has_allergen_entry
            )
    # The cell names the kind, as "wheat, rye" does under Gluten.
    cell_declaration = parser.parse(_LEADING_CHECK_MARK.sub("", to_text(cell)))
    if cell_declaration.unread or not cell_declaration.foods:
        return mark_unparsed(f"{column.name}: {to_text(cell)}") | ParsedDeclaration(
            cell_declaration.contains, cell_declaration.may_contain
        )
    combined = if_checked | cell_declaration
    return combined if cell_declaration.contains and if_checked.contains else combined.as_traces()


def _parse_claim_checkbox(
    column: SourceColumn, cell: object, cross_means_no: bool
) -> ParsedDeclaration:
    if parse_checkbox(cell) is None:
        return EMPTY_DECLARATION
    repeats_name = to_text(cell).lower() in (
        column.name.lower(),
        *column.declaration_if_checked.claims,
    )
    if repeats_name or is_checked(cell, cross_means_no):
        return column.declaration_if_checked
    # "Gluten free: no" is a warning, and so is "on request".
    return invert_claims(column.declaration_if_checked.claims)
