"""Read a Markdown recipe: front matter, then sections under headings such as "Ingredients"."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import yaml
from markdown_it import MarkdownIt

from palate.common.errors import InvalidInputError, TooLargeError
from palate_batch.importers import limits
from palate_batch.importers.columns import DURATION_FIELDS, ColumnResolver
from palate_batch.importers.declarations.warning_declarations import parse_text
from palate_batch.importers.files import SourceFile
from palate_batch.importers.identity import make_slug
from palate_batch.importers.readers.schema_org import strip_html
from palate_batch.importers.records import ReadContext, RecordIterator, SourceRecord
from palate_batch.importers.values.cells import clean_text

_BLOCK_PARSER = (
    MarkdownIt("commonmark", {"maxNesting": limits.MAX_NESTING_DEPTH})
    .enable("table")
    .disable("inline")
)
_INLINE_PARSER = MarkdownIt("commonmark")
# Every value stays text: an id of 007, or "no" for an allergen.
_YAML_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?)^(?:\1|\.\.\.)[ \t]*$", re.S | re.M)
_LABELLED_LINE = re.compile(r"\W*([^\W\d][\w ]{2,24}):\s*(.+)")
_TABLE_HEADER = re.compile(
    r"(?:\W*\b(?:ingredients?|food|item|amount|quantity|qty|units?|notes?)\b)+", re.I
)
_LINK = re.compile(r"\[([^\[\]]*)\]\([\w-]+\)")
_METADATA_FIELDS = ("servings", "cuisine", "course", *DURATION_FIELDS)
_ALLERGEN_FIELDS = ("allergens", "may_contain")
_SECTIONS = {
    "ingredients": re.compile(r"ingr[eé]d|zutaten|you(?:.ll| will)? need|shopping"),
    "directions": re.compile(r"direction|instruction|method|steps|preparation|zubereitung"),
    "ignore": re.compile(r"equipment|utensil|tools|contribut|credit|author|source|licen[cs]e"),
    "description": re.compile(r"description|about|story|introduction"),
    "remarks": re.compile(r"\b(?:notes?|tips?|remarks)\b"),
}
_AMOUNT_NOTE = re.compile(
    r"^\D.*\b(?:quantities|amounts|portions|proportions|servings?)\b|^serves\b", re.I
)


@dataclass(frozen=True, slots=True)
class _Line:
    text: str
    # 0 for all but headings.
    level: int = 0
    # "bullet", "ordered", or "" outside a list.
    list_type: str = ""


def read_records(file: SourceFile, context: ReadContext) -> RecordIterator:
    """Yield the record of a Markdown file, or nothing if it is a page without a recipe."""
    text = file.read_text(context.options.encoding, limits.MAX_RECIPE_FILE_BYTES)
    match = _FRONT_MATTER.match(text)
    front_matter = _parse_front_matter(match[2], match[1], file.label) if match else {}
    photos: list[str] = []
    lines = list(_iter_lines(text[match.end() if match else 0 :], photos))
    resolve_column = context.column_resolver.resolve
    # A page's date is when it was published, not when the dish is served.
    front_matter = {
        key: value for key, value in front_matter.items() if resolve_column(key).field != "days"
    }
    if (
        lines
        and lines[0].level == 1
        and not _classify_heading(lines[0].text, context.column_resolver)
    ):
        front_matter.setdefault("title", lines.pop(0).text)
    sections = _group_lines_by_column(lines, context.column_resolver)

    if "ingredients" not in sections and not context.column_resolver.get_layout(
        tuple(front_matter)
    ).get_indices("ingredients"):
        is_page = file.stem.startswith("_") or not (match and any(line.list_type for line in lines))
        if file.is_explicit or not is_page:
            raise InvalidInputError(f'{file.label} has no heading "Ingredients".')
        context.skipped_sources.append(file.label)
        return
    name = (
        PurePosixPath(file.directory).name
        if file.stem.lower() in ("index", "readme", "recipe")
        else file.stem
    )
    if not context.column_resolver.get_layout(tuple(front_matter)).get_indices("title"):
        front_matter["title"] = name.replace("-", " ").replace("_", " ").capitalize()
    record = SourceRecord.from_mapping(file, None, front_matter, key=name)
    for column, texts in (sections | {"image": photos}).items():
        record.add_column(column, " ".join(texts) if column == "description" else texts)
    yield record


def _parse_front_matter(text: str, fence: str, label: str) -> dict[str, Any]:
    try:
        if fence == "+++":
            return tomllib.loads(text)
        depth = 0
        for event in yaml.parse(text, _YAML_LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            # Nested YAML aliases expand exponentially.
            if depth > limits.MAX_NESTING_DEPTH or isinstance(event, yaml.AliasEvent):
                raise RecursionError
        values = yaml.load(text, _YAML_LOADER) or {}
    except RecursionError:
        raise TooLargeError(
            f"{label} has front matter with aliases, or nested too deeply."
        ) from None
    except (yaml.YAMLError, tomllib.TOMLDecodeError) as error:
        raise InvalidInputError(
            f"{label} has unreadable front matter: {clean_text(str(error))}"
        ) from None
    if not isinstance(values, dict):
        raise InvalidInputError(f'{label} has front matter that is not lines of "name: value".')
    return values


def _iter_lines(body: str, photos: list[str]) -> Iterator[_Line]:
    references: dict[str, Any] = {}
    lists, level = [""], 0
    row: list[str] | None = None
    for token in _BLOCK_PARSER.parse(body, references):
        kind, _, edge = token.type.rpartition("_")
        if kind.endswith("_list"):
            lists = [*lists, kind.removesuffix("_list")] if edge == "open" else lists[:-1]
        elif kind == "heading":
            level = int(token.tag[1]) if edge == "open" else 0
        elif kind == "tr":
            if row and not _TABLE_HEADER.fullmatch(" ".join(row)):
                yield _Line(" ".join(row), list_type="bullet")
            row = [] if edge == "open" else None
        elif token.content:
            text = _strip_markup(token.content, references, photos)
            if row is not None:
                row.append(text)
            elif lists[-1] or level:
                yield _Line(clean_text(text), level, lists[-1])
            else:
                yield from (_Line(line) for line in map(clean_text, text.splitlines()) if line)


def _strip_markup(source: str, references: dict[str, Any], photos: list[str]) -> str:
    """Remove inline markup, appending image sources to `photos`. Recipe links are kept, by id."""
    if not re.search(r"[\[*_`<&\\]", source):
        return source
    text, link_start, target = "", 0, ""
    for token in _INLINE_PARSER.parseInline(source, references)[0].children or ():
        if token.type == "image":
            photos.append(str(token.attrs["src"]))
        elif token.type == "link_open":
            link_start, target = len(text), str(token.attrs["href"])
        elif token.type == "link_close" and ":" not in target:
            if page := PurePosixPath(unquote(target).partition("#")[0]).stem:
                text = f"{text[:link_start]}[{text[link_start:]}]({make_slug(page)})"
        else:
            text += "\n" if token.type.endswith("break") else token.content
    return strip_html(text)


def _classify_heading(heading: str, resolver: ColumnResolver) -> str:
    field = resolver.resolve(heading).field
    if field in (*_ALLERGEN_FIELDS, "nutrition"):
        return heading if field == "nutrition" else field
    return next(
        (name for name, pattern in _SECTIONS.items() if pattern.search(heading.lower())), ""
    )


def _group_lines_by_column(lines: list[_Line], resolver: ColumnResolver) -> dict[str, list[str]]:
    """Group the text of `lines` by the record column to which each belongs."""
    lines_by_column = defaultdict(list)
    section, depth = "description", 7
    for line in lines:
        new_section = (
            _classify_heading(line.text, resolver)
            if line.level or _is_label(line, resolver)
            else ""
        )
        # Among the ingredients, "For the preparation" heads a group of them.
        is_group = (
            section == "ingredients"
            and line.level > depth
            and not _is_ingredient_list_end(line, resolver)
        )
        if new_section and not is_group:
            section, depth = new_section, line.level or 7
        elif line.level and line.level <= depth and depth < 7:
            section, depth = "", line.level
        elif line.level:
            section = "" if section == "description" else section
            lines_by_column[section or "directions"].append(f"{line.text.rstrip(':')}:")
        else:
            column, text = _assign_line_to_column(line, section, resolver)
            lines_by_column[column].append(
                text if column == "ingredients" else _LINK.sub(r"\1", text)
            )
    lines_by_column.pop("ignore", None)
    lines_by_column["directions"] += lines_by_column.pop("remarks", [])
    return lines_by_column


def _is_label(line: _Line, resolver: ColumnResolver) -> bool:
    """Return whether `line` acts as a heading, as "**Ingredients:**" does."""
    fields = ("ingredients", "directions", *_ALLERGEN_FIELDS)
    # "May contain traces" and "Allergens: ?" are complete warnings.
    if re.search(r"\?$| \w+ \w+$", line.text) and parse_text(line.text).sentences:
        return False
    return (
        not line.list_type and len(line.text) < 30 and resolver.resolve(line.text).field in fields
    )


def _is_ingredient_list_end(heading: _Line, resolver: ColumnResolver) -> bool:
    fields = ("directions", "notes", "nutrition", *_ALLERGEN_FIELDS)
    return resolver.resolve(heading.text).field in fields or heading.text.lower() == "equipment"


def _assign_line_to_column(line: _Line, section: str, resolver: ColumnResolver) -> tuple[str, str]:
    if labelled := _LABELLED_LINE.fullmatch(line.text):
        column = resolver.resolve(labelled[1])
        is_metadata = column.field in _METADATA_FIELDS or (
            column.measure and column.measure.unit == "kcal"
        )
        if column.field in (*_ALLERGEN_FIELDS, "ingredients") or (
            is_metadata and section == "description"
        ):
            return labelled[1], labelled[2]
    if section == "ingredients" and not line.list_type and _AMOUNT_NOTE.search(line.text):
        return "directions", line.text
    if section in ("remarks", "directions", "") and parse_text(line.text).sentences:
        return "notes", line.text
    # Bullets under a heading such as "Spice blend" or "Served with" are food too.
    return section or ("ingredients" if line.list_type == "bullet" else "directions"), line.text
