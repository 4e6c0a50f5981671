"""Apply a sheet of per-ingredient declarations to the dishes that use those ingredients."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

from palate.common.text import tokenize_words
from palate_batch.importers.allergens.record_declarations import (
    merge_dish_declaration,
    parse_record_declaration,
)
from palate_batch.importers.declarations.free_text import find_english_foods
from palate_batch.importers.declarations.lexicon import (
    EMPTY_DECLARATION,
    ParsedDeclaration,
    mark_unparsed,
    merge_declarations,
)
from palate_batch.importers.declarations.warning_declarations import (
    read_warnings,
    select_warning_claims,
)
from palate_batch.importers.fields import RecordFields
from palate_batch.importers.records import ReadContext
from palate_batch.importers.results import CatalogReadResult, ImportProblem


def join_ingredient_sheet(result: CatalogReadResult, context: ReadContext) -> None:
    """Add the declarations of `context.ingredient_rows` to the dishes of `result`, in place."""
    declarations, skipped_row_declaration = _read_ingredient_declarations(result, context)
    by_word, by_food = defaultdict(list), defaultdict(list)
    for name in declarations:
        if words := tokenize_words(re.sub(r"\(.*\)", "", name)):
            by_word[words[0]].append((name, set(words)))
        for food in find_english_foods(name):
            by_food[food].append(name)
    unused = set(declarations)

    @lru_cache(maxsize=16_384)
    def get_line_declaration(line: str) -> ParsedDeclaration:
        words = set(tokenize_words(line))
        exact_matches = [
            name
            for word in words
            for name, name_words in by_word.get(word, ())
            if name_words <= words
        ]
        # A match by food counts as traces: "mayo" may be the sheet's "Mayonnaise, 5 l tub".
        food_matches = [name for food in find_english_foods(line) for name in by_food.get(food, ())]
        unused.difference_update(exact_matches, food_matches)
        traces = merge_declarations(declarations[name] for name in food_matches).as_traces()
        return merge_declarations(declarations[name] for name in exact_matches) | traces

    for index, entry in enumerate(result.entries):
        dish = entry.dish
        declaration = (
            merge_declarations(
                map(get_line_declaration, dish.ingredients or (dish.title, dish.description))
            )
            | skipped_row_declaration
        )
        if declaration != EMPTY_DECLARATION:
            dish = merge_dish_declaration(dish, declaration, dish.declaration.complete)
            result.entries[index] = replace(entry, dish=dish)
    if unused_names := sorted(name for name in unused if declarations[name] != EMPTY_DECLARATION):
        result.notices.append(
            f"No dish lists these declared ingredients ({len(unused_names):,}): "
            f"{'; '.join(unused_names[:10])}."
        )


def _read_ingredient_declarations(
    result: CatalogReadResult, context: ReadContext
) -> tuple[dict[str, ParsedDeclaration], ParsedDeclaration]:
    """Return the declarations by ingredient, and one for all dishes if a row was skipped."""
    declarations: dict[str, ParsedDeclaration] = {}
    skipped_row_declaration = EMPTY_DECLARATION
    for row in context.ingredient_rows:
        if isinstance(row, ImportProblem):
            result.problems.append(row)
            skipped_row_declaration = mark_unparsed("a row of the ingredient sheet was skipped")
            continue
        fields = RecordFields(row, context)
        name = fields.get_text("ingredient") or fields.get_text("ingredients")
        # A row without a name continues the previous row.
        name = name or next(reversed(declarations), "")
        notes = "\n".join(fields.get_items("notes", ""))
        declaration = parse_record_declaration(fields).parsed_declaration | read_warnings(
            notes, context.declaration_parser
        )
        # An ingredient's dietary claim does not apply to the dish, but its warning does.
        declaration = ParsedDeclaration(
            declaration.contains, declaration.may_contain, unread=declaration.unread
        ) | select_warning_claims(declaration)
        declarations[name] = declarations.pop(name, EMPTY_DECLARATION) | declaration
        result.problems += fields.problems
    return declarations, skipped_row_declaration
