"""Read a file, directory or archive into dishes, and report everything that was discarded."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from palate.common.errors import InvalidInputError
from palate_batch.importers.allergens import allergen_sheet, ingredient_sheet
from palate_batch.importers.allergens.record_declarations import merge_dish_declaration
from palate_batch.importers.columns import ColumnResolver
from palate_batch.importers.declarations.lexicon import (
    EMPTY_DECLARATION,
    DeclarationParser,
    ParsedDeclaration,
    merge_declarations,
)
from palate_batch.importers.dishes import build_dish, get_photo_reference
from palate_batch.importers.fields import InvalidRowError, RecordFields
from palate_batch.importers.files import SourceFile
from palate_batch.importers.identity import DishCandidate, assign_dish_ids
from palate_batch.importers.options import ReadOptions
from palate_batch.importers.photos import LocalPhoto, RemotePhoto, is_http_url
from palate_batch.importers.readers import dispatch
from palate_batch.importers.readers.legend import read_legend
from palate_batch.importers.records import ReadContext, RecordIterator
from palate_batch.importers.results import CatalogReadResult, ImportProblem, PhotoSource


def read_dishes(path: Path, options: ReadOptions) -> CatalogReadResult:
    """Read the dishes under `path`, assign their ids, and join warnings and allergen sheets."""
    parser = DeclarationParser(
        read_legend(options.legend, options.encoding) if options.legend else {}
    )
    context = ReadContext(options, parser, ColumnResolver(options.map, parser))
    context.warnings[None] = _parse_may_contain_option(context)
    if options.allergens:
        context.allergen_rows += dispatch.read_allergen_rows(
            SourceFile.from_path(options.allergens), context
        )

    result = CatalogReadResult()
    candidates = list(_iter_candidates(dispatch.read_records(path, context), context, result))
    # A table's warnings may follow its rows, so they are applied after all rows are read.
    for index, candidate in enumerate(candidates):
        scopes = (None, candidate.label, candidate.label.partition(', sheet "')[0])
        declaration = merge_declarations(
            context.warnings.get(scope, EMPTY_DECLARATION) for scope in scopes
        )
        if declaration.foods or declaration.claims:
            dish = merge_dish_declaration(
                candidate.dish, declaration, candidate.dish.declaration.complete
            )
            candidates[index] = replace(candidate, dish=dish)
    result.entries, id_problems = assign_dish_ids(candidates)
    result.problems += id_problems
    if context.allergen_rows or context.hidden_allergen_rows or context.hidden_dish_rows:
        allergen_sheet.join_allergen_sheet(result, context)
    if context.unparsed_sheets:
        allergen_sheet.apply_unparsed_sheets(result, context)
    if context.ingredient_rows:
        ingredient_sheet.join_ingredient_sheet(result, context)

    result.problems.sort(key=lambda problem: (problem.file, problem.row or 0))
    result.columns = context.column_resolver.descriptions
    if unused := context.column_resolver.list_unused_mappings():
        raise InvalidInputError(
            f'--map names the column "{unused[0]}", which {path.name} lacks. '
            f"It has: {', '.join(result.columns)}."
        )
    result.notices += _iter_notices(result, context)
    return result


def _parse_may_contain_option(context: ReadContext) -> ParsedDeclaration:
    declaration = context.declaration_parser.parse(", ".join(context.options.may_contain))
    if declaration.unread:
        raise InvalidInputError(f'--may-contain "{min(declaration.unread)}" is not an allergen.')
    return declaration.as_traces()


def _iter_candidates(
    records: RecordIterator, context: ReadContext, result: CatalogReadResult
) -> Iterator[DishCandidate]:
    url_count, reported = 0, set()
    for record in records:
        if isinstance(record, ImportProblem):
            result.problems.append(record)
            continue
        fields = RecordFields(record, context)
        try:
            dish = build_dish(fields)
        except InvalidRowError as bad:
            problem = ImportProblem(record.label, record.row, bad.column, bad.cause, skipped=True)
            result.problems.append(problem)
            continue
        # A feed repeats a dish on each serving day, so its problems are deduplicated.
        for problem in fields.problems:
            if (problem_key := (dish.id, problem.column, problem.cause)) not in reported:
                reported.add(problem_key)
                result.problems.append(problem)
        reference = get_photo_reference(fields)
        photo = _create_photo_source(reference, record.file, context.options) if reference else None
        url_count += bool(reference and not photo)
        has_id, is_ingredient_row = (
            "id" in fields.cells_by_field,
            "ingredient" in fields.layout.fields,
        )
        yield DishCandidate(dish, record.label, record.row, photo, has_id, is_ingredient_row)
    if url_count:
        result.notices.append(
            f"Photos given as web addresses ({url_count:,}) are used only with --fetch-photos."
        )


def _create_photo_source(
    reference: str, file: SourceFile, options: ReadOptions
) -> PhotoSource | None:
    if not is_http_url(reference):
        return LocalPhoto(file, reference)
    return RemotePhoto(reference, options.allow_private_addresses) if options.fetch_photos else None


def _format_truncated_list(items: list[str]) -> str:
    suffix = f" and {len(items) - 10:,} more" if len(items) > 10 else ""
    return "; ".join(items[:10]) + suffix


def _iter_notices(result: CatalogReadResult, context: ReadContext) -> Iterator[str]:
    if context.skipped_sources:
        yield f"No dishes found in: {_format_truncated_list(context.skipped_sources)}."
    yield from context.notices
    if context.ignored_rows:
        yield (
            "Text that is no dish and warns of no food: "
            f"{_format_truncated_list(context.ignored_rows)}."
        )
    if context.options.declarations_complete:
        dishes = (entry.dish for entry in result.entries)
        if uncovered_count := sum(
            not (dish.ingredients or dish.declaration.complete) for dish in dishes
        ):
            yield (
                f"--declarations-complete does not cover {uncovered_count:,} of the dishes, whose "
                'entry is blank, partly blank or not understood. Write "none" for a dish without '
                "allergens."
            )
