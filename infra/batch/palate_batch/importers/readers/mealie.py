"""Read Mealie recipes from its export (snake_case keys) or its API (camelCase keys)."""

from collections.abc import Iterator
from typing import Any

from palate.common.errors import InvalidInputError
from palate_batch.importers.files import SourceFile
from palate_batch.importers.ingredient_objects import (
    FOOD_REMARKS_COLUMN,
    SHELF_LABEL_COLUMN,
    add_declarations,
)
from palate_batch.importers.photos import find_sibling_photo
from palate_batch.importers.recipe_index import LinkTarget
from palate_batch.importers.records import SourceRecord
from palate_batch.importers.values.cells import (
    get_item_name,
    list_objects,
    split_identifier,
    split_items,
    to_list,
    to_text,
)

_VERBATIM_KEYS = ("id", "slug", "name", "description", "org_url", "nutrition")


def is_recipe(item: dict[str, Any]) -> bool:
    """Return whether `item` is a Mealie recipe. Raise `InvalidInputError` for a database backup."""
    if "recipes_ingredients" in item:
        raise InvalidInputError(
            "This is a backup of Mealie's database. Export the recipes from its data management "
            "page instead."
        )
    from_api = "recipeIngredient" in item and "slug" in item and "@type" not in item
    return from_api or "recipe_ingredient" in item


def build_record(file: SourceFile, row: int | None, item: dict[str, Any]) -> SourceRecord:
    """Convert the Mealie recipe `item`, including the recipes that it references, to a record."""
    recipe = _convert_keys_to_snake_case(item)
    recipes = list(_flatten_recipes(recipe))
    lines = [line for component in recipes for line in _list_line_objects(component)]
    foods = [_convert_keys_to_snake_case(line.get("food")) for line in lines]
    values = {key: recipe.get(key) for key in _VERBATIM_KEYS} | {
        "recipe_ingredient": list(_iter_ingredient_lines(recipe)),
        "recipe_instructions": [
            text
            for component in recipes
            for text in _iter_texts(component.get("recipe_instructions"))
        ],
        "notes": [text for component in recipes for text in _iter_texts(component.get("notes"))],
        "tags": list(map(get_item_name, to_list(recipe.get("tags")))),
        "recipe_category": list(map(get_item_name, to_list(recipe.get("recipe_category")))),
        "servings": recipe.get("recipe_servings") or _format_yield(recipe),
        "total_time": _get_duration(recipe, "total_time"),
        "prep_time": _get_duration(recipe, "prep_time"),
        "perform_time": _get_duration(recipe, "perform_time") or _get_duration(recipe, "cook_time"),
        # The recipe's own "image" is only a cache key.
        "image": find_sibling_photo(file, "images/original")
        or find_sibling_photo(file, "original"),
    }
    record = SourceRecord.from_mapping(
        file, row, _convert_keys_to_snake_case(recipe.get("extras")) | values
    )
    components = [*recipes[1:], *foods]
    add_declarations(record, [component.get("extras") for component in components])
    if remarks := [
        text for component in components if (text := to_text(component.get("description")))
    ]:
        record.add_column(FOOD_REMARKS_COLUMN, remarks)
    for label in dict.fromkeys(
        get_item_name(component.get("label")) for component in (*lines, *foods)
    ):
        if label:
            record.add_column(SHELF_LABEL_COLUMN, label)
    if any(map(_has_unresolved_id, lines)):
        record.add_column(
            "unread declarations", "a recipe or a substitute that is given only by its id"
        )
    return record


def _list_line_objects(recipe: dict[str, Any]) -> list[dict[str, Any]]:
    return list(map(_convert_keys_to_snake_case, list_objects(recipe.get("recipe_ingredient"))))


def _flatten_recipes(recipe: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield `recipe`, and then the recipes that it references, at any depth."""
    yield recipe
    for line in _list_line_objects(recipe):
        if referenced := _convert_keys_to_snake_case(line.get("referenced_recipe")):
            yield from _flatten_recipes(referenced)


def _format_yield(recipe: dict[str, Any]) -> str:
    quantity = to_text(recipe.get("recipe_yield_quantity") or None)
    return f"{quantity} {to_text(recipe.get('recipe_yield'))}".strip()


def _get_duration(recipe: dict[str, Any], key: str) -> object:
    """Return the time `key`. Text without a number, such as "overnight", overrides the seconds."""
    text, seconds = to_text(recipe.get(key)), recipe.get(f"{key}_seconds")
    if seconds and (not text or any(map(str.isdigit, text))):
        return f"{to_text(seconds)} seconds"
    return recipe.get(key)


def _iter_ingredient_lines(recipe: dict[str, Any]) -> Iterator[str]:
    for item in to_list(recipe.get("recipe_ingredient")):
        if not isinstance(item, dict):
            yield to_text(item)
            continue
        line = _convert_keys_to_snake_case(item)
        if heading := to_text(line.get("title")):
            yield f"{heading.rstrip(':')}:"
        food = get_item_name(line.get("food"))
        # Mealie stores an unparsed line entirely in its note, with a quantity of 1.
        quantity = line.get("quantity") if food or line.get("quantity") != 1 else None
        parts = {
            "original": line.get("original_text") or (None if food else line.get("display")),
            "quantity": quantity or None,
            "unit": get_item_name(line.get("unit")),
            "food": food,
            "note": line.get("note"),
        }
        substitutes = map(_format_substitute, _list_substitutions(line))
        yield ", or ".join(filter(None, (*split_items(parts, ""), *substitutes)))
        if referenced := _convert_keys_to_snake_case(line.get("referenced_recipe")):
            name, lines = (
                get_item_name(referenced),
                list(filter(None, _iter_ingredient_lines(referenced))),
            )
            link = LinkTarget(to_text(referenced.get("id")), name or "recipe").format_link()
            yield from [f"{name}:", *lines] if lines else [link]


def _list_substitutions(line: dict[str, Any]) -> list[dict[str, Any]]:
    """List the substitutions of an ingredient line and those of its food."""
    owners = (line, _convert_keys_to_snake_case(line.get("food")))
    return [
        _convert_keys_to_snake_case(item) if isinstance(item, dict) else {"note": item}
        for owner in owners
        for item in to_list(owner.get("substitutions"))
    ]


def _format_substitute(substitution: dict[str, Any]) -> str:
    texts = (get_item_name(substitution.get(key)) for key in ("substitute_food", "name", "note"))
    return ", ".join(filter(None, texts))


def _has_unresolved_id(line: dict[str, Any]) -> bool:
    references = [(line, "referenced_recipe")]
    references += [(substitution, "substitute_food") for substitution in _list_substitutions(line)]
    return any(owner.get(f"{key}_id") and not owner.get(key) for owner, key in references)


def _iter_texts(items: Any) -> Iterator[str]:
    for item in to_list(items):
        parts = map(item.get, ("title", "summary", "text")) if isinstance(item, dict) else (item,)
        yield ": ".join(filter(None, map(to_text, parts)))


def _convert_keys_to_snake_case(item: Any) -> dict[str, Any]:
    pairs = item.items() if isinstance(item, dict) else ()
    return {split_identifier(key).lower().replace(" ", "_"): value for key, value in pairs}
