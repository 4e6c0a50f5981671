"""Find the dishes in JSON and JSON Lines documents, and detect which program wrote them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pydantic_core import from_json

from palate.common.errors import InvalidInputError, TooLargeError
from palate_batch.importers import limits
from palate_batch.importers.columns import DECLARATION_FIELDS, HeaderLayout, is_safety_relevant
from palate_batch.importers.files import SourceFile
from palate_batch.importers.readers import mealie, schema_org, tandoor
from palate_batch.importers.records import ReadContext, RecordIterator, SourceRecord
from palate_batch.importers.results import ImportProblem
from palate_batch.importers.values.cells import list_objects

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
_DISH_LIST_KEYS = ("dishes", "recipes", "meals", "items")
_SECTION_LIST_KEYS = ("menu", "menus", "sections", "categories", "days")
_WRAPPER_KEYS = ("jsonld", "recipe", "dish", "meal", "item", "data")
_FOOD_FIELDS = ("ingredients", "ingredient", "nutrient", "price", *DECLARATION_FIELDS)


def read_records(file: SourceFile, context: ReadContext) -> RecordIterator:
    """Yield the records and problems of a JSON or JSON Lines file."""
    has_records = False
    for row, document in _iter_documents(file, context.options.encoding):
        if isinstance(document, InvalidInputError):
            yield ImportProblem(file.label, row, None, str(document), skipped=True)
            continue
        for record in _DishFinder(file, context).find_records(document, row):
            has_records = True
            yield record
    if not has_records:
        context.skipped_sources.append(file.label)


def parse_json(text: str, subject: str) -> Any:
    """Parse `text` with a nesting limit. `subject` names the source in error messages."""
    try:
        document = from_json(text)
    except ValueError as error:
        raise InvalidInputError(f"{subject} is not valid JSON: {error}.") from None
    if text.count("{") + text.count("[") > limits.MAX_NESTING_DEPTH and _is_too_deep(document):
        raise TooLargeError(
            f"{subject} is nested more than {limits.MAX_NESTING_DEPTH} levels deep."
        )
    return document


def _is_too_deep(document: Any) -> bool:
    level = [document]
    for _ in range(limits.MAX_NESTING_DEPTH):
        groups = (value.values() if isinstance(value, dict) else value for value in level)
        level = [item for group in groups for item in group if isinstance(item, dict | list)]
    return bool(level)


def _iter_documents(file: SourceFile, encoding: str) -> Iterator[tuple[int | None, Any]]:
    """Yield (line number or None, document), accepting either format under either suffix."""
    if file.suffix not in JSON_LINES_SUFFIXES or next(file.iter_lines(encoding), "").strip() in (
        "[",
        "{",
    ):
        try:
            document = parse_json(file.read_text(encoding, limits.MAX_DOCUMENT_BYTES), file.label)
        except InvalidInputError as error:
            if "trailing characters" not in str(error) or not _is_json_lines(file, encoding):
                raise
        else:
            yield None, document
            return
    for number, line in enumerate(file.iter_lines(encoding), 1):
        if line := line.strip().removesuffix(","):
            try:
                yield number, parse_json(line, "It")
            except InvalidInputError as error:
                yield number, InvalidInputError(str(error).replace(" line 1 column", " character"))


def _is_json_lines(file: SourceFile, encoding: str) -> bool:
    return next(filter(str.strip, file.iter_lines(encoding))).strip().endswith("}")


@dataclass
class _DishFinder:
    file: SourceFile
    context: ReadContext

    def find_records(self, value: Any, row: int | None) -> RecordIterator:
        """Yield the records in the JSON `value` recursively, clearing lists as they are read."""
        if isinstance(value, dict):
            yield from self._search_object(value, row)
        elif isinstance(value, list):
            for index, item in enumerate(value):
                value[index] = None  # Free each item as its dishes are built.
                yield from self.find_records(item, row or index + 1)
        elif self.file.is_explicit:
            yield ImportProblem(
                self.file.label, row, None, "It is not a JSON object.", skipped=True
            )

    def _search_object(self, item: dict[str, Any], row: int | None) -> RecordIterator:
        if mealie.is_recipe(item):
            yield mealie.build_record(self.file, row, item)
        elif tandoor.is_recipe(item):
            yield tandoor.build_record(self.file, row, item, self.context.recipe_index)
        elif schema_org.is_node(item):
            yield from schema_org.read_records(self.file, row, item)
        elif collections := self._find_collection_keys(item):
            yield from self._search_collections(item, collections, row)
        elif len(item) > limits.MAX_COLUMNS:
            cause = f"It has more than {limits.MAX_COLUMNS:,} keys."
            yield ImportProblem(self.file.label, row, None, cause, skipped=True)
        else:
            record = SourceRecord.from_mapping(self.file, row, item)
            # A directory can contain other named objects, such as authors and tags.
            if self.file.is_explicit or self.context.column_resolver.get_layout(
                record.names
            ).get_indices(*_FOOD_FIELDS):
                yield record

    def _find_collection_keys(self, item: dict[str, Any]) -> list[str]:
        """Return the keys of `item` that contain dishes, or [] if `item` is itself a dish."""
        if "ingredients" in item:
            return []
        if all(isinstance(value, dict) and self._is_dish(value) for value in item.values()):
            return list(item)
        scalar_layout = self._get_layout(
            {key: value for key, value in item.items() if not list_objects(value)}
        )
        if scalar_layout.get_indices("ingredients", "nutrient", "price"):
            return []

        def contains_dishes(key: str) -> bool:
            children = list_objects(item[key])
            if key.lower() in _DISH_LIST_KEYS:
                return bool(children)
            may_contain_dishes = key.lower() in _SECTION_LIST_KEYS or not scalar_layout.get_indices(
                "title"
            )
            return may_contain_dishes and any(
                self._is_dish(child) or self._find_collection_keys(child) for child in children
            )

        return list(filter(contains_dishes, item))

    def _is_dish(self, item: dict[str, Any]) -> bool:
        """Return whether `item` is a dish, and not only a named label."""
        if mealie.is_recipe(item) or tandoor.is_recipe(item) or schema_org.is_node(item):
            return True
        layout = self._get_layout(item)
        return "title" in item or bool(
            layout.get_indices("title") and layout.get_indices(*_FOOD_FIELDS)
        )

    def _search_collections(
        self, item: dict[str, Any], keys: list[str], row: int | None
    ) -> RecordIterator:
        # A declaration on a menu or a section applies to every dish in it.
        inherited = {key: item[key] for key in item.keys() - set(keys) if is_safety_relevant(key)}
        for key in keys:
            for record in self.find_records(item[key], row):
                if isinstance(record, SourceRecord):
                    self._assign_id_from_parent(record, key, item)
                    for name, cell in sorted(inherited.items()):
                        is_traces = (
                            self.context.column_resolver.resolve(name).field == "may_contain"
                        )
                        record.add_column(name if is_traces else "warnings", cell)
                yield record

    def _assign_id_from_parent(
        self, record: SourceRecord, key: str, parent: dict[str, Any]
    ) -> None:
        """Take a dish's id from its `parent` object: {"id": 7, "recipe": ...} or {"7": ...}."""
        if not isinstance(parent[key], dict) or key.lower() in (
            *_DISH_LIST_KEYS,
            *_SECTION_LIST_KEYS,
        ):
            return
        if key.lower() not in _WRAPPER_KEYS:
            if self._is_dish(parent[key]):
                record.key = record.key or key
        elif "id" in parent and key.lower() != "data":
            record.add_column("id", parent["id"])

    def _get_layout(self, item: dict[str, Any]) -> HeaderLayout:
        return self.context.column_resolver.get_layout(tuple(islice(item, limits.MAX_COLUMNS)))
