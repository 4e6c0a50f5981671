"""Read schema.org `Recipe` and `Menu` JSON-LD, as web pages and Nextcloud Cookbook write it."""

import html
import re
from collections.abc import Iterator
from typing import Any

from palate_batch.importers.columns import is_safety_relevant
from palate_batch.importers.files import SourceFile
from palate_batch.importers.ingredient_objects import FOOD_REMARKS_COLUMN, pop_declarations
from palate_batch.importers.photos import find_sibling_photo, is_http_url
from palate_batch.importers.records import RecordIterator, SourceRecord
from palate_batch.importers.values.cells import (
    clean_text,
    is_blank,
    list_objects,
    split_identifier,
    split_items,
    to_list,
    to_text,
    tokenize_words,
)
from palate_batch.importers.values.numbers import format_unambiguous_number

JsonLdNode = dict[str, Any]

_VERBATIM_KEYS = (
    "name",
    "description",
    "keywords",
    "recipeCategory",
    "recipeCuisine",
    "recipeYield",
    "url",
)
_DURATION_KEYS = ("totalTime", "prepTime", "cookTime")
_INGREDIENT_KEYS = ("recipeIngredient", "recipeIngredients", "ingredients", "supply")
_WRAPPER_KEYS = ("itemListElement", "@list", "@set", "@value")
_BREAK = re.compile(r"<(?:br|/p|/li|/div|/tr)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9]*(?:\s+[\w:-]+\s*=[^<>]*|\s*/?)>")
_NON_SERVING_BASIS = re.compile(
    r"(?:(?:per|pro|je|pour) )?"
    r"(?:100 ?(?:g|gr|grams?|gramm|ml)|(?:1 )?(?:whole |entire |full )?recipe)"
)


def is_node(item: JsonLdNode) -> bool:
    """Return whether `item` looks like a JSON-LD node."""
    return (
        "@type" in item or "@graph" in item or "recipeIngredient" in item or "hasMenuItem" in item
    )


def read_records(file: SourceFile, row: int | None, document: JsonLdNode) -> RecordIterator:
    """Yield one record for each recipe and menu item in `document`."""
    nodes_by_id = {to_text(node.get("@id")): node for node in list_objects(document.get("@graph"))}
    dishes = list(_iter_dish_nodes(document, {}))
    for number, (node, menu) in enumerate(dishes, 1):
        node = {key: _resolve_references(value, nodes_by_id) for key, value in node.items()}
        declarations = pop_declarations([node.get(key) for key in _INGREDIENT_KEYS])
        values = menu | _extract_values(node)
        # Nextcloud Cookbook keeps a copy of the photo beside each recipe.
        if file.stem == "recipe" and (photo_name := find_sibling_photo(file, "full")):
            values["image"] = photo_name
        page_url = to_text(
            node.get("@id") or (None if _has_type(node, "MenuItem") else values.get("url"))
        )
        key = re.sub(r"^\w+://(?:www\.)?|#recipe$", "", page_url) if is_http_url(page_url) else ""
        record = SourceRecord.from_mapping(
            file, row or (number if len(dishes) > 1 else None), values, key
        )
        for column_name, text in declarations:
            record.add_column(column_name, text)
        yield record


def strip_html(text: str) -> str:
    """Unescape entities and remove tags, converting line-breaking tags to newlines."""
    if "&" in text:
        text = html.unescape(html.unescape(text))
    return _TAG.sub("", _BREAK.sub("\n", text)) if "<" in text else text


def _iter_dish_nodes(value: Any, menu: JsonLdNode) -> Iterator[tuple[JsonLdNode, JsonLdNode]]:
    """Yield each recipe and menu item, with the values that it inherits from its menu."""
    for node in list_objects(value):
        if _has_type(node, "Recipe") or _has_type(node, "MenuItem") or "recipeIngredient" in node:
            # A reference to a dish may repeat its type.
            if node.keys() - {"@id", "@type"}:
                yield node, menu
            continue
        inherited = dict(menu)
        if _has_type(node, "MenuSection") or "hasMenuItem" in node:
            inherited["menu section"] = (
                None if _has_type(node, "Menu") else _unwrap_value(node.get("name"))
            )
        if "servesCuisine" in node:
            inherited["servesCuisine"] = _unwrap_value(node["servesCuisine"])
        if _has_type(node, "Menu") or _has_type(node, "MenuSection"):
            # Read only for warnings such as "All curries may contain nuts."
            inherited["menu remarks"] = [
                inherited.get("menu remarks"),
                _unwrap_value(node.get("description")),
            ]
        for key, inner in node.items():
            if key == "hasMenuItem":
                inner = [{"@type": "MenuItem"} | item for item in list_objects(inner)]
            yield from _iter_dish_nodes(inner, inherited)


def _extract_values(node: JsonLdNode) -> JsonLdNode:
    values = {
        key: _unwrap_value(node[key]) for key in (*_VERBATIM_KEYS, *_DURATION_KEYS) if key in node
    }
    values |= {key: _get_first(node[key]) for key in ("url", *_DURATION_KEYS) if key in node}
    names = _list_values(node.get("name")) or _list_values(node.get("headline"))
    values["name"] = names[0] if names else None
    if names[1:]:
        values[FOOD_REMARKS_COLUMN] = names[1:]
    # Nextcloud Cookbook numbers its recipes, but writes 0 in one that was never edited.
    identifier = to_text(_get_first(node.get("identifier") or node.get("id")))
    values["identifier"] = None if identifier == "0" else identifier
    values["recipeIngredient"] = _extract_ingredients(node)
    values["recipeInstructions"] = list(_iter_steps(node.get("recipeInstructions")))
    values["image"] = next(filter(None, map(_get_image_url, to_list(node.get("image")))), None)
    values["suitableForDiet"] = [
        split_identifier(diet.rpartition("/")[2].removesuffix("Diet"))
        for diet in split_items(_unwrap_value(node.get("suitableForDiet")))
    ]
    for offer in list_objects(node.get("offers"))[:1]:
        values |= {key: _get_first(offer.get(key)) for key in ("price", "priceCurrency")}
    extras = list_objects(node.get("additionalProperty"))
    others = {to_text(extra.get("name")): extra.get("value") for extra in extras} | node
    for key, value in others.items():
        if key not in _INGREDIENT_KEYS and is_safety_relevant(key):
            values[key] = _unwrap_value(value)
    return values | _extract_nutrition(node.get("nutrition"))


def _extract_ingredients(node: JsonLdNode) -> list[str]:
    lines: list[str] = []
    for key in _INGREDIENT_KEYS:
        raw_value = node.get(key)
        new_lines = (
            _iter_lines(raw_value)
            if not isinstance(raw_value, str)
            else split_items(strip_html(raw_value))
        )
        earlier = set(lines)
        lines += [line for line in new_lines if line not in earlier]
    for part in list_objects(node.get("hasPart")):
        lines += _extract_ingredients(part)
    return lines


def _iter_lines(value: Any) -> Iterator[str]:
    for item in to_list(value):
        if isinstance(item, list):
            yield from _iter_lines(item)
        elif isinstance(item, dict) and (
            key := next(filter(item.__contains__, _WRAPPER_KEYS), None)
        ):
            yield from _iter_lines(item[key])
        else:
            for text in [item] if isinstance(item, str) else split_items([item], ""):
                yield from filter(None, map(clean_text, strip_html(text).splitlines()))


def _iter_steps(value: Any) -> Iterator[str]:
    for step in to_list(value):
        if isinstance(step, dict):
            body = next(filter(None, map(step.get, (*_WRAPPER_KEYS, "text", "item"))), None)
            lines, name = list(_iter_steps(body)), to_text(_unwrap_value(step.get("name")))
            # A step's name often repeats the start of its text.
            if lines and "text" in step and not _is_redundant(name, " ".join(lines)):
                lines[0] = f"{name.rstrip(':.')}: {lines[0]}"
            yield from lines or _iter_lines(name)
        elif isinstance(step, list):
            yield from _iter_steps(step)
        else:
            yield from _iter_lines(step)


def _extract_nutrition(raw_value: Any) -> JsonLdNode:
    if not (nutrition_nodes := list_objects(raw_value)):
        return {"nutrition": _unwrap_value(raw_value)}
    values = {
        f"nutrition.{key}": _unpack_single_value(value)
        for key, value in nutrition_nodes[0].items()
        if key.lstrip("@") not in ("", "type", "context", "id", "name")
    }
    size = to_text(values.get("nutrition.servingSize")).lower()
    if _NON_SERVING_BASIS.fullmatch(size):
        values |= {"nutrition.servingSize": None, "nutrition per": size}
    return values


def _is_redundant(step_name: str, step_text: str) -> bool:
    """Return whether `step_name` has no word beyond `step_text`, a number and "step"."""
    text = " ".join(tokenize_words(step_text))
    return all(
        word.isdigit() or word == "step" or word in text for word in tokenize_words(step_name)
    )


def _list_values(value: Any) -> list[Any]:
    """List the non-blank values of a property. JSON-LD lets any property have several."""
    return [item for item in to_list(_unwrap_value(value)) if not is_blank(item)]


def _get_first(value: Any) -> Any:
    return next(iter(_list_values(value)), None)


def _unpack_single_value(value: Any) -> Any:
    values = _list_values(value)
    return values[0] if len(values) == 1 else values


def _unwrap_value(value: Any) -> Any:
    """Return a property's plain value, without HTML and without wrapper objects."""
    if isinstance(value, str):
        return strip_html(value)
    if isinstance(value, list):
        return list(map(_unwrap_value, value))
    if not isinstance(value, dict):
        return value
    keys = ("@value", "@list", "@set", "value", "maxValue", "name", "@id")
    inner = _unwrap_value(next((value[key] for key in keys if key in value), None))
    unit = to_text(value.get("unitText"))
    return (
        f"{format_unambiguous_number(inner)} {unit}"
        if unit and isinstance(inner, int | float | str)
        else inner
    )


def _get_image_url(image: Any) -> str:
    if isinstance(image, dict):
        image = _get_first(image.get("url") or image.get("contentUrl"))
    return image if isinstance(image, str) else ""


def _resolve_references(value: Any, nodes_by_id: dict[str, JsonLdNode]) -> Any:
    if isinstance(value, list):
        return [_resolve_references(item, nodes_by_id) for item in value]
    is_reference = isinstance(value, dict) and "@id" in value and value.keys() <= {"@id", "@type"}
    return nodes_by_id.get(to_text(value["@id"]), value) if is_reference else value


def _has_type(node: JsonLdNode, type_name: str) -> bool:
    node_types = to_list(node.get("@type") or node.get("type"))
    return any(
        re.split("[/:]", str(node_type))[-1].lower() == type_name.lower()
        for node_type in node_types
    )
