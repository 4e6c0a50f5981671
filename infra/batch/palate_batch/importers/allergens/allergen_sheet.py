"""Join a separate allergen sheet to the dishes, by id or name."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from palate_batch.importers.allergens.record_declarations import (
    RecordDeclaration,
    merge_dish_declaration,
    parse_record_declaration,
)
from palate_batch.importers.declarations import titles
from palate_batch.importers.declarations.free_text import parse_foods_in_text
from palate_batch.importers.declarations.lexicon import (
    is_allergen_name,
    mark_unparsed,
    merge_declarations,
)
from palate_batch.importers.declarations.warning_declarations import read_warnings
from palate_batch.importers.fields import RecordFields
from palate_batch.importers.identity import make_slug
from palate_batch.importers.records import ReadContext, SourceRecord
from palate_batch.importers.results import CatalogReadResult, DishEntry, ImportProblem

_RECIPE_FIELDS = ("ingredients", "ingredient", "more_ingredients", "description")
_MISSING_ROW_DECLARATION = RecordDeclaration(
    mark_unparsed("no row of the allergen sheet matches this dish"), is_complete=False
)


def join_allergen_sheet(result: CatalogReadResult, context: ReadContext) -> None:
    """Merge allergen sheet rows into the dishes of `result`, in place.

    If a row matches no dish, every dish without a row becomes unknown, since the row may be its
    own.
    """
    dish_index = _DishIndex(result.entries)
    visible, visible_unmatched = _match_rows(
        context.allergen_rows, dish_index, result.problems, context
    )
    hidden, hidden_unmatched = _match_rows(
        context.hidden_allergen_rows, dish_index, result.problems, context
    )
    # A hidden sheet of dishes may be an old menu, so its unmatched rows are not problems.
    hidden_dishes, _ = _match_rows(
        context.hidden_dish_rows, dish_index, [], context, read_recipe=True
    )

    without_row_count = 0
    for entry_index, entry in enumerate(result.entries):
        rows = visible[entry_index]
        if (visible_unmatched and not rows) or (
            hidden_unmatched and not rows and not hidden[entry_index]
        ):
            rows = [_MISSING_ROW_DECLARATION]
            without_row_count += 1
        if all_rows := [*rows, *hidden[entry_index], *hidden_dishes[entry_index]]:
            declaration = merge_declarations(row.parsed_declaration for row in all_rows)
            complete = (
                all(row.is_complete for row in rows) if rows else entry.dish.declaration.complete
            )
            result.entries[entry_index] = replace(
                entry, dish=merge_dish_declaration(entry.dish, declaration, complete)
            )
    if without_row_count:
        result.notices.append(
            f"Dishes without a row in the allergen sheet ({without_row_count:,}) are unknown, "
            "because a row that matches no dish may be theirs. Correct or delete those rows."
        )


def apply_unparsed_sheets(result: CatalogReadResult, context: ReadContext) -> None:
    """Make the dishes that an unparsed sheet names unknown, or all dishes if it names none."""
    dish_index = _DishIndex(result.entries)
    for sheet in context.unparsed_sheets:
        texts = {part.strip() for cell in sheet.cells for part in (cell, *re.split("[,:;]", cell))}
        matches = {
            text: entry_indices
            for text in texts
            if text and (entry_indices := dish_index.find_matches("", text))
        }
        indices = set[int]().union(*matches.values())
        # A number or an allergen may equal a dish's id or title by coincidence.
        is_ambiguous = all(text.isdigit() or is_allergen_name(text) for text in matches)
        if is_ambiguous and sheet.defaults_to_all_dishes:
            indices = set(range(len(result.entries)))
        declaration = mark_unparsed(f"the layout of {sheet.label}")
        for entry_index in indices:
            entry = result.entries[entry_index]
            result.entries[entry_index] = replace(
                entry, dish=merge_dish_declaration(entry.dish, declaration, False)
            )
        if indices:
            result.notices.append(
                f"{sheet.label} may declare allergens in an unsupported layout, so dishes "
                f"({len(indices):,}) are unknown. Give it one row for each dish, under a header "
                "such as Dish and Allergens, or delete it."
            )


def _match_rows(
    rows: Iterable[SourceRecord | ImportProblem],
    dish_index: "_DishIndex",
    problems: list[ImportProblem],
    context: ReadContext,
    read_recipe: bool = False,
) -> tuple[dict[int, list[RecordDeclaration]], int]:
    """Return the declarations in `rows` by entry index, and the count of rows that match no dish.

    With `read_recipe`, a dish may also contain the foods in its row's ingredients and description.
    """
    by_entry_index: dict[int, list[RecordDeclaration]] = defaultdict(list)
    unmatched_count = 0
    for row in rows:
        if isinstance(row, ImportProblem):
            problems.append(row)
            unmatched_count += 1
            continue
        fields = RecordFields(row, context)
        title, title_declaration = titles.extract_codes(
            fields.get_text("title"), context.declaration_parser, False
        )
        declaration, complete = parse_record_declaration(fields, title_declaration)
        declaration |= read_warnings(
            "\n".join(fields.get_items("notes", "")), context.declaration_parser
        )
        for field in _RECIPE_FIELDS if read_recipe else ():
            declaration |= merge_declarations(
                map(parse_foods_in_text, fields.get_items(field))
            ).as_traces()
            declaration |= read_warnings(
                "\n".join(fields.get_items(field)), context.declaration_parser
            )
        matches = dish_index.find_matches(fields.get_text("id"), title)
        for entry_index in matches:
            # A row that matches several dishes is not a complete entry for any of them.
            by_entry_index[entry_index].append(
                RecordDeclaration(declaration, complete and len(matches) == 1)
            )
        if not matches:
            fields.report_invalid_value(
                None, f'No dish has the id or name "{title or fields.get_text("id")}".'
            )
            unmatched_count += 1
        problems += fields.problems
    return by_entry_index, unmatched_count


class _DishIndex:
    def __init__(self, entries: list[DishEntry]) -> None:
        self._ids = {entry.dish.id: entry_index for entry_index, entry in enumerate(entries)}
        self._names: dict[str, set[int]] = defaultdict(set)
        for entry_index, entry in enumerate(entries):
            self._names[make_slug(titles.strip_codes(entry.dish.title))].add(entry_index)

    def find_matches(self, dish_id: str, title: str) -> set[int]:
        """Return the indices of the entries that match `dish_id` or `title`."""
        by_name = self._names.get(make_slug(titles.strip_codes(title)), set())
        entry_index = self._ids.get(dish_id or title)
        if entry_index is None:
            return by_name
        return {entry_index} if entry_index in by_name else by_name | {entry_index}
