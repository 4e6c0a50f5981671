"""Read OpenMensa v2 feeds: days contain categories, which contain meals with notes and prices."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from palate.common.errors import InvalidInputError
from palate_batch.importers import limits
from palate_batch.importers.columns import is_safety_relevant
from palate_batch.importers.declarations import titles
from palate_batch.importers.declarations.lexicon import DeclarationParser, find_food_terms
from palate_batch.importers.files import SourceFile
from palate_batch.importers.records import ReadContext, RecordIterator, SourceRecord
from palate_batch.importers.values.amounts import find_labelled_amounts
from palate_batch.importers.values.cells import clean_text


def read_records(file: SourceFile, context: ReadContext) -> RecordIterator:
    """Yield one record for each meal of each day in the feed."""
    feed = _parse_feed(file, context.options.encoding)
    if feed.tag.rpartition("}")[2] != "openmensa":
        if file.is_explicit:
            raise InvalidInputError(f"{file.label} is XML, but not an OpenMensa feed.")
        context.skipped_sources.append(file.label)
        return
    for day in feed.iterfind("{*}canteen/{*}day"):
        date = day.get("date", "")
        meals = ((group, meal) for group in day for meal in group.iterfind("{*}meal"))
        for number, (category, meal) in enumerate(meals, 1):
            name = "".join(map(_get_element_text, meal.iterfind("{*}name")))
            values = {"name": name, "category": category.get("name"), "date": date}
            # The feed names no currency, and nearly all its canteens are in the euro area.
            values["currency"] = context.options.currency or "EUR"
            for price in meal.iterfind("{*}price"):
                values[f"price {price.get('role', 'other')}"] = _get_element_text(price)
            record = SourceRecord.from_mapping(file, number, values)
            record.label = f"{file.label}, {date}"
            for column, note in _classify_notes(meal, name, context.declaration_parser):
                record.add_column(column, note)
            yield record


def _parse_feed(file: SourceFile, encoding: str) -> Element:
    max_bytes = limits.MAX_FEED_BYTES
    # XML declares its own encoding, unless --encoding overrides it.
    content = file.read(max_bytes) if encoding == "utf-8" else file.read_text(encoding, max_bytes)
    try:
        return ElementTree.fromstring(content.lstrip())
    except DefusedXmlException:
        raise InvalidInputError(f"{file.label} defines XML entities, which are not read.") from None
    except (ParseError, LookupError, ValueError) as error:
        file.read_text(encoding, max_bytes)  # Raises a clearer error if the encoding is wrong.
        raise InvalidInputError(f"{file.label} is not well-formed XML: {error}.") from None


def _classify_notes(
    meal: Element, name: str, parser: DeclarationParser
) -> Iterator[tuple[str, str]]:
    """Yield a column name and text for each note. Any note may be an allergen declaration."""
    declares_in_title = titles.extract_codes(name, parser, False)[0] != clean_text(name)
    nutrition_lines = []
    for note in map(_get_element_text, meal.iterfind("{*}note")):
        lines = re.split(r"[\n;|]|,(?!\d)", note)
        if amounts := [line for line in lines if _is_nutrition_line(line)]:
            nutrition_lines += amounts
            note = ", ".join(line for line in lines if line not in amounts)
        if declares_in_title and len(note.split()) > 4 and not is_safety_relevant(note):
            # Such a canteen uses its notes for a translation.
            yield "description", note
            yield "warnings", ", ".join(find_food_terms(note))
        else:
            yield "allergens", note
    yield "nutrition", "\n".join(nutrition_lines)


def _is_nutrition_line(line: str) -> bool:
    heading = re.fullmatch(
        r"\W*(?:n(?:ä|ae)hrwert|nutrition)\w*(?: (?:pro|per|je) [\w ]+)?\W*", line.lower()
    )
    has_amount = re.search(r"\d", line) and find_labelled_amounts(line)
    return bool(heading or has_amount) and not find_food_terms(line)


def _get_element_text(element: Element) -> str:
    return "".join(element.itertext()).strip()
