"""Collect a record's allergen declaration from every relevant column."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from palate.ingredients.vocabulary import Vocabulary
from palate.ingredients.warning_parser import is_sentence
from palate.models.dish import Dish
from palate_batch.importers.allergens.checkboxes import (
    has_unanswered_checkbox,
    is_checked,
    parse_checkbox,
    read_checkbox_columns,
)
from palate_batch.importers.columns import DATE_FIELDS, PRICE_FIELDS
from palate_batch.importers.declarations.foreign_warnings import is_unread_sentence
from palate_batch.importers.declarations.free_text import (
    parse_foods_in_category,
    parse_foods_in_text,
)
from palate_batch.importers.declarations.lexicon import (
    DIET_ABBREVIATIONS,
    EMPTY_DECLARATION,
    DeclarationParser,
    ParsedDeclaration,
    build_free_from_claims,
    find_claim_terms,
    find_food_terms,
    invert_claims,
    mark_unparsed,
    merge_declarations,
)
from palate_batch.importers.declarations.warning_declarations import (
    parse_text,
    read_unsuitable,
    read_warnings,
    select_warning_claims,
)
from palate_batch.importers.fields import RecordFields
from palate_batch.importers.values.amounts import find_labelled_amounts
from palate_batch.importers.values.cells import split_items, to_text

_DATE = re.compile(
    r"(?:\d\d?\w{0,2}\W+)?(?:(?:jan|feb|m[aä][ryi]|apr|ju[nl]|aug|sep|o[ck]t|nov|de[cz])\w*\W+)?"
    r"\d[\d ,./:tz+-]+"
)
# Groups for which a dish may be unsuitable for reasons other than an allergen or a diet.
_NON_DIETARY_GROUPS = re.compile(
    r"(?:\w+ )?(?:child|kid|infant|bab[yi]|pregnan|diabet|schwanger)\w*(?: women)?"
)
_MAX_LABEL_LENGTH = 200
_LIST_FIELDS = ("tags", "claims", "ingredients")
_LABEL_FIELDS = (None, "unknown_tick", "background", "tags", "claims", "course", "cuisine")
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3}[.!])\s+|\n")


class RecordDeclaration(NamedTuple):
    """A record's merged declaration, and whether it is complete."""

    parsed_declaration: ParsedDeclaration
    # True if the operator states that the entry lists every allergen.
    is_complete: bool


def parse_record_declaration(
    fields: RecordFields, title_declaration: ParsedDeclaration = EMPTY_DECLARATION
) -> RecordDeclaration:
    """Merge `title_declaration` with those of all columns, and report unparsed text as problems."""
    merged = EMPTY_DECLARATION
    for column, declaration in (
        (fields.get_column_name("title"), title_declaration),
        *_iter_column_declarations(fields),
    ):
        merged |= declaration
        if declaration.unread:
            fields.report_invalid_value(
                column,
                f'"{", ".join(sorted(declaration.unread))}" is not understood, so the dish is '
                "unknown. Give each code or word its meaning with --legend.",
            )
    for text in fields.get_items("unread", ""):
        merged |= mark_unparsed(text)
    answer = parse_checkbox(fields.get_text("declarations_complete"))
    is_marked_complete = (
        answer in ("yes", "cross") if answer else fields.options.declarations_complete
    )
    return RecordDeclaration(
        merged,
        is_marked_complete and merged.has_allergen_entry and not has_unanswered_checkbox(fields),
    )


def merge_dish_declaration(dish: Dish, addition: ParsedDeclaration, complete: bool) -> Dish:
    """Return a copy of `dish` with `addition` merged in and its `complete` flag replaced."""
    declaration = (ParsedDeclaration.from_declaration(dish.declaration) | addition).to_declaration(
        complete
    )
    return dish.model_copy(update={"declaration": declaration})


def _iter_column_declarations(fields: RecordFields) -> Iterator[tuple[str, ParsedDeclaration]]:
    parser = fields.declaration_parser
    for field, cells in fields.cells_by_field.items():
        for column, cell in cells if field in _CELL_PARSERS else ():
            if field in ("allergens", "may_contain") and fields.get_text("exported_by") == "palate":
                declaration = _parse_exported_allergens(cell, parser)
                yield column.name, declaration if field == "allergens" else declaration.as_traces()
            else:
                yield column.name, _CELL_PARSERS[field](cell, parser)
    cross_means_no = fields.conventions.cross_means_no or fields.conventions.has_checked_reviews
    for column, cell in fields.get_cells("allergen_review"):
        yield column.name, _parse_review_cell(cell, parser, cross_means_no)
    for field in _LIST_FIELDS:
        for column, cell in fields.get_cells(field):
            if isinstance(cell, str) and "\n" not in cell:
                yield column.name, _read_unsplit_cell(cell, parser)
    yield from read_checkbox_columns(fields)
    yield from _read_foreign_warnings(fields)


def _read_foreign_warnings(fields: RecordFields) -> Iterator[tuple[str, ParsedDeclaration]]:
    """Yield the unread sentences in columns that usually hold names, codes or tags."""
    has_ingredients = bool(fields.get_cells("ingredients") or fields.get_cells("ingredient"))
    for field in _LABEL_FIELDS:
        for column, cell in fields.get_cells(field):
            texts = [
                text for text in split_items(cell) if is_unread_sentence(text, has_ingredients)
            ]
            # Commas may have split a warning that the parser reads as a whole.
            if texts and not parse_text(to_text(cell)).is_statement_only:
                yield (
                    column.name,
                    merge_declarations(
                        mark_unparsed(text)
                        for text in texts
                        if not fields.declaration_parser.get_code_meaning(text)
                    ),
                )


def split_labels(cell: object) -> list[str]:
    """Split a cell into labels, unless it is one sentence such as "It is egg, soy and nut free"."""
    labels = split_items(cell)
    is_whole = (
        isinstance(cell, str)
        and len(cell) <= _MAX_LABEL_LENGTH
        and any(is_sentence(label) or label.endswith("-") for label in labels)
    )
    return [to_text(cell)] if is_whole and parse_text(str(cell)).is_statement_only else labels


def _read_unsplit_cell(cell: str, parser: DeclarationParser) -> ParsedDeclaration:
    """Read a warning whose commas split it into items, as in "May contain nuts, celery"."""
    parsed = parse_text(cell)
    if not parsed.sentences:
        return EMPTY_DECLARATION
    warnings = read_warnings(cell, parser)
    if parsed.is_statement_only:
        return ParsedDeclaration(warnings.contains, warnings.may_contain, warnings.claims)
    # Otherwise a word of one item would hedge an unrelated item.
    has_warning = any(parse_text(item).sentences for item in split_items(cell))
    return (
        ParsedDeclaration(may_contain=warnings.foods, claims=warnings.claims)
        if has_warning
        else EMPTY_DECLARATION
    )


def _parse_exported_allergens(cell: object, parser: DeclarationParser) -> ParsedDeclaration:
    """Parse an exported cell verbatim, whereas "butter" in any other source is recorded as milk."""
    names = frozenset(split_items(cell))
    others = (parser.parse(name) for name in names if name not in Vocabulary.load("").foods)
    if all(
        declaration.contains and declaration.foods <= names and not declaration.unread
        for declaration in others
    ):
        return ParsedDeclaration(names, has_allergen_entry=bool(names))
    return _parse_allergen_cell(cell, parser)


def _parse_allergen_cell(cell: object, parser: DeclarationParser) -> ParsedDeclaration:
    is_text = isinstance(cell, str) and not cell.lstrip().startswith(("[", 'c("'))
    text = str(cell) if is_text else ", ".join(split_items(cell, ""))
    if (parsed := parse_text(text)).remainder == text and not parsed.sentences:
        return parser.parse_entry(text)
    warnings = read_warnings(text, parser)
    sentences = filter(None, _SENTENCE_END.split(text))
    entry = merge_declarations(_read_entry_sentence(sentence, parser) for sentence in sentences)
    return entry | ParsedDeclaration(
        may_contain=warnings.may_contain - entry.foods, claims=warnings.claims
    )


def _read_entry_sentence(sentence: str, parser: DeclarationParser) -> ParsedDeclaration:
    """Read a sentence of an allergen cell as a list of terms, or else as a statement."""
    entry, parsed = parser.parse_entry(sentence), parse_text(sentence)
    # As a list, "suitable for nut allergy" would declare nuts.
    is_misread = entry.unread or (entry.contains and not parsed.findings.contains)
    if not is_misread or not parsed.is_statement_only or parsed.findings.is_unknown:
        return entry
    return entry if parser.has_code(sentence) else read_warnings(sentence, parser)


def _parse_supplementary_allergens(cell: object, parser: DeclarationParser) -> ParsedDeclaration:
    return (
        EMPTY_DECLARATION
        if parse_checkbox(cell) == "no"
        else _parse_allergen_cell(cell, parser).as_supplementary()
    )


def _parse_traces_cell(cell: object, parser: DeclarationParser) -> ParsedDeclaration:
    declaration = _parse_supplementary_allergens(cell, parser)
    return declaration.as_traces() | select_warning_claims(declaration)


def _parse_claims_cell(cell: object, parser: DeclarationParser) -> ParsedDeclaration:
    declaration = merge_declarations(
        _parse_claim_label(label, parser) for label in split_labels(cell)
    )
    if isinstance(cell, str) and parse_text(cell).is_statement_only and not parser.has_code(cell):
        # The items of "Free from nuts, milk and egg" are not declarations of their own.
        return read_warnings(cell, parser) | ParsedDeclaration(claims=declaration.claims)
    return declaration


def _parse_claim_label(label: str, parser: DeclarationParser) -> ParsedDeclaration:
    parsed = parse_text(label)
    if parsed.sentences:
        return read_warnings(label, parser) | parse_foods_in_text(label).as_traces()
    declaration = parser.parse(
        label if parser.get_code_meaning(label) else DIET_ABBREVIATIONS.get(label, label)
    )
    if parsed.is_statement_only and (declaration.unread or declaration.foods):
        return ParsedDeclaration(claims=frozenset([label[:200].strip()]))
    if not declaration.unread:
        return declaration.as_supplementary()
    # A known label with other words, as in "vegan option", may not describe the dish as served.
    if hedged_claims := find_claim_terms(label):
        return invert_claims(hedged_claims)
    # "Low FODMAP" is only a label, but "low lactose" names a food too.
    food_traces = (
        EMPTY_DECLARATION
        if label.lower().endswith("free")
        else ParsedDeclaration(may_contain=declaration.foods)
    )
    return ParsedDeclaration(claims=frozenset([label[:200].strip()])) | food_traces


def _parse_suitable_for_cell(cell: object, parser: DeclarationParser) -> ParsedDeclaration:
    merged = EMPTY_DECLARATION
    for label in split_items(cell):
        parsed = parse_text(statement := f"Suitable for {label}")
        merged |= read_warnings(statement, parser)
        is_assurance = parsed.is_statement_only and not parsed.sentences and find_food_terms(label)
        merged |= (
            build_free_from_claims(label) if is_assurance else _parse_claim_label(label, parser)
        )
    return merged


def _read_free_from(cell: object, parser: DeclarationParser) -> ParsedDeclaration:
    text = to_text(cell)
    if parse_text(statement := f"Free from {text}").sentences:
        return read_warnings(statement, parser)
    return build_free_from_claims(text)


def _parse_unsuitable_for_cell(cell: object, parser: DeclarationParser) -> ParsedDeclaration:
    merged = EMPTY_DECLARATION
    for label in split_items(cell):
        declaration = read_unsuitable(label, parser) | parse_foods_in_text(label).as_traces()
        is_harmless = parse_checkbox(label) == "no" or _NON_DIETARY_GROUPS.fullmatch(label.lower())
        merged |= (
            declaration
            if declaration.foods or declaration.claims or is_harmless
            else mark_unparsed(label)
        )
    return merged


def _parse_review_cell(
    cell: object, parser: DeclarationParser, cross_means_no: bool
) -> ParsedDeclaration:
    """Parse a review cell. Only a check mark or a date means that the allergens were reviewed."""
    if is_checked(cell, cross_means_no):
        return EMPTY_DECLARATION
    text = to_text(cell)
    is_date = _DATE.fullmatch(text.lower())
    return _parse_unknown_cell(cell, parser) | (
        EMPTY_DECLARATION if is_date else mark_unparsed(text)
    )


def _parse_unknown_cell(cell: object, parser: DeclarationParser) -> ParsedDeclaration:
    """Return the foods and warnings in a cell of an unrecognised column."""
    if not isinstance(cell, str | list | dict):
        return EMPTY_DECLARATION
    text = to_text(cell)
    warnings = read_warnings(text, parser)
    remainder = text if parser.has_code(text) and not warnings.foods else parse_text(text).remainder
    if len(remainder) < 200 and not remainder.isdigit():
        declaration = parser.parse(remainder)
        if len(declaration.unread) < len(declaration.foods):
            text_foods = parse_foods_in_text(text) if declaration.unread else EMPTY_DECLARATION
            return (
                warnings
                | ParsedDeclaration(declaration.contains, declaration.may_contain)
                | text_foods
            )
    return warnings | parse_foods_in_text(text)


def _parse_foods_in_amount_cell(cell: object, parser: DeclarationParser) -> ParsedDeclaration:
    declaration = _parse_unknown_cell(cell, parser)
    return declaration.as_traces() if any(map(str.isdigit, to_text(cell))) else declaration


def find_foods_in_invalid_cells(fields: RecordFields) -> ParsedDeclaration:
    """Return the foods in cells that failed to parse, such as "Chicken" under Protein."""
    columns = {problem.column for problem in fields.problems}
    return merge_declarations(
        _parse_foods_in_amount_cell(cell, fields.declaration_parser)
        for field in ("nutrient", "nutrition", *DATE_FIELDS, *PRICE_FIELDS)
        for column, cell in fields.get_cells(field)
        if column.name in columns and not find_labelled_amounts(to_text(cell))
    )


_CELL_PARSERS = {
    "allergens": _parse_allergen_cell,
    "more_allergens": _parse_supplementary_allergens,
    "may_contain": _parse_traces_cell,
    "free_from": _read_free_from,
    "claims": _parse_claims_cell,
    "suitable_for": _parse_suitable_for_cell,
    "not_suitable_for": _parse_unsuitable_for_cell,
    "background": lambda cell, parser: read_warnings(to_text(cell), parser),
    "course": lambda cell, parser: parse_foods_in_category(to_text(cell)),
    "unknown_tick": _parse_unknown_cell,
    None: _parse_unknown_cell,
}
