"""Dispatch each file of a catalog to the reader for its format."""

import re
from collections.abc import Callable
from pathlib import Path

from palate.common.errors import InvalidInputError, TooLargeError
from palate_batch.importers import tables
from palate_batch.importers.columns import DECLARATION_FIELDS
from palate_batch.importers.files import SourceArchive, SourceDirectory, SourceFile
from palate_batch.importers.ingredient_objects import move_declarations
from palate_batch.importers.readers import json_documents, markdown, openmensa, sheets
from palate_batch.importers.records import ReadContext, RecordIterator, SourceRecord
from palate_batch.importers.results import ImportProblem

RecordReader = Callable[[SourceFile, ReadContext], RecordIterator]

_READERS: dict[str, RecordReader] = {
    **dict.fromkeys((*tables.TEXT_SUFFIXES, *tables.WORKBOOK_SUFFIXES), sheets.read_records),
    **dict.fromkeys(
        (".json", ".jsonld", *json_documents.JSON_LINES_SUFFIXES), json_documents.read_records
    ),
    **dict.fromkeys((".md", ".markdown"), markdown.read_records),
    ".xml": openmensa.read_records,
}
_SITE_PAGE = re.compile(r"((?:[^/]+/)?)content/.*\.md")


def read_records(path: Path, context: ReadContext) -> RecordIterator:
    """Yield the records under `path` in their order, each with all of its columns."""
    source = _read_path(path, context)
    for first in source:
        # Deferred columns depend on later records, so those are read before any is completed.
        is_deferred = isinstance(first, SourceRecord) and first.get_deferred_columns
        for record in [first, *source] if is_deferred else [first]:
            if isinstance(record, SourceRecord):
                _finalize_columns(record, context)
            yield record


def _finalize_columns(record: SourceRecord, context: ReadContext) -> None:
    if record.get_deferred_columns:
        for name, cell in record.get_deferred_columns().items():
            record.add_column(name, cell)
    move_declarations(record, context.column_resolver.get_layout(record.names))


def _read_path(path: Path, context: ReadContext) -> RecordIterator:
    if path.is_dir():
        return _walk_tree(SourceDirectory(path), context)
    file = SourceFile.from_path(path)
    return (
        _walk_tree(SourceArchive(file), context)
        if file.suffix == ".zip"
        else _get_reader(file)(file, context)
    )


def read_allergen_rows(
    file: SourceFile, context: ReadContext
) -> list[SourceRecord | ImportProblem]:
    """Read a separate allergen sheet. Raise `InvalidInputError` if it has no allergen column."""
    reader = _get_reader(file)
    rows = list(
        (sheets.read_allergen_rows if reader is sheets.read_records else reader)(file, context)
    )
    layouts = (
        context.column_resolver.register_layout(row.names)
        for row in rows
        if isinstance(row, SourceRecord)
    )
    if not any(layout.get_indices(*DECLARATION_FIELDS) for layout in layouts):
        raise InvalidInputError(
            f"{file.label} is no allergen sheet. It needs a column of ids or names, and one of "
            'allergens or one for each allergen. Name them with --map "Column=allergens".'
        )
    return rows


def _get_reader(file: SourceFile) -> RecordReader:
    if file.suffix not in _READERS:
        raise InvalidInputError(
            f"{file.label} is of no kind that Palate reads. Give a folder, or a file that ends "
            f"in {', '.join(_READERS)} or .zip."
        )
    return _READERS[file.suffix]


def _walk_tree(tree: SourceDirectory | SourceArchive, context: ReadContext) -> RecordIterator:
    """Yield the records of all files. An unreadable file yields a problem and is skipped."""
    for file in _list_source_files(tree, context):
        try:
            if file.suffix == ".zip":
                yield from _walk_tree(SourceArchive(file), context)
            else:
                yield from _READERS[file.suffix](file, context)
        except InvalidInputError as error:
            if (
                isinstance(tree, SourceArchive)
                and tree.is_over_size_limit
                and isinstance(error, TooLargeError)
            ):
                raise
            cause = str(error).removeprefix(file.label).lstrip(",: ")
            cause = f"It {cause}" if cause.startswith(("is ", "has ", "cannot ")) else cause
            yield ImportProblem(file.label, None, None, cause, skipped=True)


def _list_source_files(
    tree: SourceDirectory | SourceArchive, context: ReadContext
) -> list[SourceFile]:
    names = tree.list_names()
    # A web site's repository also holds templates and authors, which can look like recipes.
    page_match = next(filter(None, map(_SITE_PAGE.fullmatch, names)), None)
    if page_match and any(name.startswith(f"{page_match[1]}static/") for name in names):
        names = [name for name in names if name.startswith(f"{page_match[1]}content/")]
    if isinstance(tree, SourceDirectory):
        auxiliary_paths = (context.options.legend, context.options.allergens)
        auxiliary_names = {tree.get_relative_name(path) for path in auxiliary_paths if path}
        names = [name for name in names if name not in auxiliary_names]
    files = (SourceFile(tree, name, is_explicit=False) for name in names)
    return [file for file in files if file.suffix in (*_READERS, ".zip") and file.suffix != ".txt"]
