"""Read Tandoor recipes from its default export (a zip with one zip per recipe) or its API."""

import re
from collections.abc import Iterator
from typing import Any

from palate_batch.importers.files import SourceFile
from palate_batch.importers.ingredient_objects import FOOD_REMARKS_COLUMN, SHELF_LABEL_COLUMN
from palate_batch.importers.photos import find_sibling_photo
from palate_batch.importers.readers.tandoor_nutrition import get_nutrition_columns, parse_amount
from palate_batch.importers.readers.tandoor_steps import is_possible_sub_recipe
from palate_batch.importers.recipe_index import LinkTarget, RecipeIndex
from palate_batch.importers.records import SourceRecord
from palate_batch.importers.values.cells import (
    get_item_name,
    list_objects,
    to_list,
    to_text,
    tokenize_words,
)

_VERBATIM_KEYS = (
    "id",
    "name",
    "description",
    "servings",
    "working_time",
    "waiting_time",
    "source_url",
)


def is_recipe(item: dict[str, Any]) -> bool:
    """Return whether `item` is a Tandoor recipe, whose steps contain the ingredients."""
    if "steps" not in item or "ingredients" in item:
        return False
    return any("ingredients" in step for step in list_objects(item["steps"]))


def build_record(
    file: SourceFile, row: int | None, recipe: dict[str, Any], index: RecipeIndex
) -> SourceRecord:
    """Add `recipe` to `index`, and return a record whose ingredient columns are deferred."""
    index.add(LinkTarget(*(to_text(recipe.get(key)) for key in ("id", "name", "description"))))
    values = {key: recipe.get(key) for key in _VERBATIM_KEYS} | {
        "instructions": list(map(_format_step, _flatten_steps(recipe))),
        "keywords": list(map(get_item_name, to_list(recipe.get("keywords")))),
        "image": find_sibling_photo(file, "image") or recipe.get("image"),
    }
    record = SourceRecord.from_mapping(file, row, values | get_nutrition_columns(recipe))
    record.get_deferred_columns = _IngredientReader(recipe, index).read_columns
    return record


def _flatten_steps(recipe: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for step in list_objects(recipe.get("steps")):
        yield step
        for sub_recipe in list_objects(step.get("step_recipe_data")):
            yield from _flatten_steps(sub_recipe)


def _format_step(step: dict[str, Any]) -> str:
    return ": ".join(filter(None, (to_text(step.get("name")), to_text(step.get("instruction")))))


class _IngredientReader:
    """A reader of one recipe's ingredients, which links the other recipes that it uses."""

    def __init__(self, recipe: dict[str, Any], index: RecipeIndex) -> None:
        self._index = index
        self._title_words = tokenize_words(to_text(recipe.get("name")))
        self._steps = list(_flatten_steps(recipe))
        self._lines: list[str] = []
        self._remarks: list[str] = []
        self._shelf_labels: list[str] = []
        self._unresolved: list[str] = []

    def read_columns(self) -> dict[str, Any]:
        """Return the ingredient and remark columns. Call it once the index holds every recipe."""
        items = [item for step in self._steps for item in list_objects(step.get("ingredients"))]
        food_words = {
            word for item in items for word in tokenize_words(get_item_name(item.get("food")))
        }
        for step in self._steps:
            if step.get("step_recipe") or step.get("step_recipe_data"):
                self._add_step_recipe(step)
            elif "step_recipe" not in step or not _format_step(step):
                self._infer_step_recipe(step, food_words)
            self._lines += map(self._format_line, to_list(step.get("ingredients")))
        optional = {FOOD_REMARKS_COLUMN: self._remarks, "unread declarations": self._unresolved}
        filled: dict[str, Any] = {name: texts for name, texts in optional.items() if any(texts)}
        if labels := ". ".join(dict.fromkeys(filter(None, self._shelf_labels))):
            filled[SHELF_LABEL_COLUMN] = labels
        return {"ingredients": self._lines} | filled

    def _add_step_recipe(self, step: dict[str, Any]) -> None:
        reference = step.get("step_recipe") or step["step_recipe_data"]
        if any(
            list_objects(data.get("steps")) for data in list_objects(step.get("step_recipe_data"))
        ):
            # Its steps are embedded, but its description is not.
            if target := self._index.find_by_id(_get_id(reference)):
                self._remarks.append(target.description)
        elif link := self._resolve_link(reference):
            self._lines.append(link)

    def _infer_step_recipe(self, step: dict[str, Any], food_words: set[str]) -> None:
        """Link the recipes that an exported step names, or record that it may stand for one."""
        name, instruction = to_text(step.get("name")), to_text(step.get("instruction"))
        if step.get("ingredients"):
            # Such a step's name is usually the heading of its own ingredients.
            named = filter(None, [self._index.find_by_name(name)])
            self._lines += [
                target.format_link() for target in named if self._is_other_recipe(target)
            ]
            return
        mentioned = filter(
            self._is_other_recipe, self._index.find_in_text(f"{name} % {instruction}")
        )
        targets = [
            target for target in mentioned if not food_words.issuperset(tokenize_words(target.name))
        ]
        exact = self._index.find_by_name(name)
        if is_resolved := bool(exact and self._is_other_recipe(exact)):
            targets += filter(None, [exact])
        if not is_resolved and is_possible_sub_recipe(
            name, instruction, food_words, not self._lines
        ):
            text = _format_step(step)[:80]
            subject = f'the step "{text}"' if text else "an empty step"
            self._unresolved.append(f"{subject}, which may stand for another recipe")
        self._lines += dict.fromkeys(target.format_link() for target in targets)

    def _format_line(self, item: Any) -> str:
        if not isinstance(item, dict):
            return to_text(item)
        food, note = self._format_food(item.get("food")), to_text(item.get("note"))
        if item.get("is_header") and not food:
            return f"{note.rstrip(':')}:" if note else ""
        amount = None if item.get("no_amount") else parse_amount(item.get("amount"))
        original = to_text(item.get("original_text"))
        if original and not food and not note:
            return original
        line = f"{to_text(amount)} {get_item_name(item.get('unit'))} {food}".strip()
        line = ", ".join(filter(None, (line, note)))
        return ", or ".join([line, *self._format_substitutes(item.get("food"))])

    def _format_substitutes(self, food: Any) -> list[str]:
        """Return the named substitutes of `food`, and record the others as unresolved."""
        details = food if isinstance(food, dict) else {}
        substitutes = to_list(details.get("substitute"))
        named = [
            substitute
            for substitute in substitutes
            if re.search(r"[^\W\d]", get_item_name(substitute))
        ]
        has_implicit = details.get("substitute_siblings") or details.get("substitute_children")
        if has_implicit or len(named) < len(substitutes):
            self._unresolved.append(f'an unnamed substitute for "{get_item_name(food)[:80]}"')
        return list(map(self._format_food, named))

    def _format_food(self, food: Any) -> str:
        name = get_item_name(food)
        details = food if isinstance(food, dict) else {}
        self._remarks.append(to_text(details.get("description")))
        self._shelf_labels.append(get_item_name(details.get("supermarket_category")))
        if "recipe" not in details:
            # The export omits `recipe`, so a food is linked by its name.
            target = self._index.find_by_name(name)
            return target.format_link() if target and self._is_other_recipe(target) else name
        link = self._resolve_link(details["recipe"]) if details["recipe"] else ""
        if not link:
            return name
        return link if link.lower().startswith(f"[{name.lower()}]") else f"{name}, {link}"

    def _resolve_link(self, reference: Any) -> str:
        """Return the link for `reference`, an id or an object, or "" if the import lacks it."""
        recipe_id = _get_id(reference)
        name = get_item_name(reference) if isinstance(reference, dict) else ""
        target = self._index.find_by_id(recipe_id) if recipe_id else self._index.find_by_name(name)
        if target is None:
            subject = f'"{name[:80]}"' if name else recipe_id[:80]
            self._unresolved.append(f"the linked recipe {subject}, which the import lacks")
        return target.format_link() if target else ""

    def _is_other_recipe(self, target: LinkTarget) -> bool:
        return tokenize_words(target.name) != self._title_words


def _get_id(reference: Any) -> str:
    return to_text(reference.get("id") if isinstance(reference, dict) else reference)
