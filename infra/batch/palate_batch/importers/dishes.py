"""Convert a source record to a dish, by the same rules for every format."""

import re
from collections.abc import Iterator
from sys import intern
from typing import Any

from pydantic import ValidationError

from palate.models.dish import Dish
from palate_batch.importers.allergens.checkboxes import parse_checkbox
from palate_batch.importers.allergens.record_declarations import (
    find_foods_in_invalid_cells,
    parse_record_declaration,
    split_labels,
)
from palate_batch.importers.columns import DURATION_FIELDS, PRICE_FIELDS
from palate_batch.importers.days import parse_serving_days
from palate_batch.importers.declarations import titles
from palate_batch.importers.declarations.free_text import parse_german_foods
from palate_batch.importers.declarations.lexicon import ParsedDeclaration, mark_unparsed
from palate_batch.importers.declarations.warning_declarations import read_warnings
from palate_batch.importers.fields import InvalidRowError, RecordFields
from palate_batch.importers.identity import make_slug
from palate_batch.importers.photos import is_http_url
from palate_batch.importers.tags import extract_column_tags
from palate_batch.importers.values import quantities
from palate_batch.importers.values.amounts import (
    NutrientMeasure,
    NutritionQuality,
    find_labelled_amounts,
    parse_basis,
)
from palate_batch.importers.values.cells import split_items, to_text
from palate_batch.importers.values.numbers import CellParseError
from palate_batch.importers.values.nutrition import (
    NutritionBuilder,
    get_lowest_quality,
    infer_quality,
)
from palate_batch.importers.values.yields import parse_servings
from palate_batch.importers.workbooks import RECALCULATE_MESSAGE, UNCALCULATED

_QUALITIES: dict[str, NutritionQuality] = {"stated": "stated", "estimated": "estimated"}
# Shared by all dishes. Pydantic would allocate one per dish, which is a fifth of a dish's memory.
_ALL_FIELDS = set(Dish.model_fields)


def build_dish(fields: RecordFields) -> Dish:
    """Build a dish, or raise `InvalidRowError`. Discarded values go to `fields.problems`."""
    ingredients = fields.get_items("ingredients") + fields.get_items("ingredient")
    extra_ingredients = [
        item
        for item in fields.get_items("more_ingredients")
        if parse_checkbox(item) not in ("yes", "no")
    ]
    title, title_declaration = titles.extract_codes(
        _parse_title(fields), fields.declaration_parser, bool(ingredients)
    )
    if UNCALCULATED in ingredients:
        fields.report_invalid_value(fields.get_column_name("ingredients"), RECALCULATE_MESSAGE)
    description = " ".join([to_text(cell) for _, cell in fields.get_cells("description")])
    if description and not ingredients:
        # Menus also put allergen codes after each side dish in the description.
        description, description_declaration = titles.extract_codes(
            description, fields.declaration_parser, False
        )
        title_declaration |= description_declaration
    tags = [tag for _, cell in fields.get_cells("tags") for tag in split_labels(cell)]
    tags += extract_column_tags(fields)
    notes = fields.get_items("notes", "")

    declaration, complete = parse_record_declaration(fields, title_declaration)
    declaration |= _parse_free_text_declarations(
        fields, title, [description, *notes], bool(ingredients)
    )
    if extra_ingredients and not ingredients and not complete:
        declaration |= mark_unparsed("only some of the ingredients are listed")

    builder = _collect_nutrition(fields)
    for note in notes:
        builder.quality = get_lowest_quality((builder.quality, infer_quality(note)))
    nutrition = builder.build()
    for column, cause in builder.errors:
        fields.report_invalid_value(column, cause)
    offer_fields = _parse_prices(fields) | parse_serving_days(fields)
    if fields.problems:
        declaration |= find_foods_in_invalid_cells(fields)
    url = fields.get_text("url")
    values = {
        "id": fields.get_id() or make_slug(fields.record.key or titles.strip_codes(title)),
        "title": title,
        "description": description,
        "ingredients": ingredients
        + [item for item in extra_ingredients if item not in ingredients],
        "directions": fields.get_items("directions", ""),
        "tags": list(dict.fromkeys(map(intern, tags))),
        "cuisine": intern(fields.get_text("cuisine")),
        "course": intern(fields.get_text("course")),
        "url": url if is_http_url(url) and len(url) <= 2_000 else None,
        "nutrition": nutrition,
        "declaration": declaration.to_declaration(complete),
        "notes": list(dict.fromkeys(map(intern, notes + builder.notes))),
        "servings": builder.servings and sum(builder.servings) / 2,
        "minutes": _parse_total_minutes(fields),
    }
    non_empty = {name: value for name, value in values.items() if value}
    try:
        dish = Dish.model_validate(non_empty | offer_fields)
        return Dish.model_construct(_ALL_FIELDS, **vars(dish))
    except ValidationError as error:
        first_error = error.errors()[0]
        field = str(first_error["loc"][0])
        cause = re.sub(r"^(?:String|Tuple|Input)", "It", first_error["msg"]).partition(" after")[0]
        raise InvalidRowError(fields.get_column_name(field) or field, f"{cause}.") from None


def _parse_free_text_declarations(
    fields: RecordFields, title: str, texts: list[str], has_ingredients: bool
) -> ParsedDeclaration:
    """Declare the foods that the title and `texts` warn of, or name in German."""
    declaration = parse_german_foods(title, has_ingredients)
    for text in filter(None, (title, *texts)):
        warnings = read_warnings(text, fields.declaration_parser)
        # The dish keeps these texts, so other findings follow when it is assessed.
        declaration |= ParsedDeclaration(warnings.contains, warnings.may_contain)
        declaration |= parse_german_foods(text, has_ingredients)
    return declaration


def get_photo_reference(fields: RecordFields) -> str:
    """Return the path or URL of the record's first photo, or "" if it has none."""
    for _, cell in fields.get_cells("image"):
        if isinstance(cell, str) and not cell.lstrip().startswith("["):
            return cell.strip().partition("\n")[0]
        first = cell[0] if isinstance(cell, list) else cell
        if isinstance(first, dict):
            first = next((first[key] for key in ("url", "src", "path") if key in first), None)
        return next(iter(split_items(first, "")), "")
    return ""


def _parse_title(fields: RecordFields) -> str:
    column = fields.get_column_name("title")
    for _, cell in fields.get_cells("title"):
        if isinstance(cell, bool | dict) or (isinstance(cell, list) and len(cell) > 1):
            raise InvalidRowError(column, "The title is not text.")
    if not (title := fields.get_text("title")):
        hint = "" if column else ' Name its column with --map "Column=title".'
        raise InvalidRowError(column, f"The title is missing.{hint}")
    if title == UNCALCULATED:
        raise InvalidRowError(column, RECALCULATE_MESSAGE)
    # The dish model has the exact limit, which applies once the codes are taken out.
    if len(title) > 1_000:
        raise InvalidRowError(column, "It should have at most 300 characters.")
    return title


def _collect_nutrition(fields: RecordFields) -> NutritionBuilder:
    conventions = fields.conventions
    builder = NutritionBuilder(fields.options.nutrition_per or "serving")
    for _, cell in fields.get_cells("servings"):
        builder.servings = builder.servings or parse_servings(cell, conventions)
    for column, cell in fields.get_cells("portion"):
        builder.grams = builder.grams or quantities.parse_grams(cell, conventions, column.unit)
    if quality := fields.get_text("nutrition_quality").lower():
        builder.quality = _QUALITIES.get(quality, "incomplete")
    for column, cell in fields.get_cells("nutrition_per"):
        if not (basis := parse_basis(to_text(cell))):
            fields.report_invalid_value(column.name, "It is not serving, 100 g or recipe.")
            builder.notes.append("Nutrition is unknown: it is not clear what it refers to.")
            return builder
        builder.per = basis
    for name, measure, cell in _iter_nutrient_cells(fields):
        builder.add(name, measure, cell, conventions)
    return builder


def _iter_nutrient_cells(fields: RecordFields) -> Iterator[tuple[str, NutrientMeasure, object]]:
    for column, cell in fields.get_cells("nutrient"):
        if column.measure:
            yield column.name, column.measure, cell
    for column, cell in fields.get_cells("nutrition"):
        label = cell if isinstance(cell, str) else "\n".join(split_items(cell, ""))
        amounts = find_labelled_amounts(f"{column.name}\n{label}")
        yield from ((column.name, measure, amount) for measure, amount in amounts)
        if not amounts:
            fields.report_invalid_value(column.name, "It names no nutrient that Palate knows.")


def _parse_prices(fields: RecordFields) -> dict[str, Any]:
    if fields.cells_by_field.keys().isdisjoint(PRICE_FIELDS):
        return {}
    prices: dict[str, float] = {}
    currency = fields.get_text("currency")
    for field in PRICE_FIELDS:
        for column, cell in fields.get_cells(field):
            try:
                prices[field.removesuffix("_price")] = quantities.parse_price(
                    cell, fields.conventions
                )
            except CellParseError as error:
                fields.report_invalid_value(column.name, str(error))
            currency = currency or quantities.find_currency(to_text(cell)) or column.unit
    currency = quantities.find_currency(currency) or currency
    if len(currency) < 3:
        currency = fields.options.currency or currency
    currency = currency.upper() if prices else ""
    return {"price": prices.pop("price", None), "role_prices": prices, "currency": currency}


def _parse_total_minutes(fields: RecordFields) -> int | None:
    if fields.cells_by_field.keys().isdisjoint(DURATION_FIELDS):
        return None
    total, *parts = (
        [
            quantities.parse_minutes(cell, fields.conventions, column.unit or "min")
            for column, cell in cells
        ]
        for cells in map(fields.get_cells, DURATION_FIELDS)
    )
    durations = total if any(total) else [duration for part in parts for duration in part]
    # If one part is unknown, such as "overnight", the sum of the others would be misleading.
    return None if None in durations else round(sum(filter(None, durations))) or None
