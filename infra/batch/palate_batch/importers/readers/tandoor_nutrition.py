"""Extract the nutrition columns of a Tandoor recipe."""

from typing import Any

from palate_batch.importers.values.cells import get_item_name, list_objects, to_text
from palate_batch.importers.values.numbers import format_unambiguous_number


def get_nutrition_columns(recipe: dict[str, Any]) -> dict[str, Any]:
    """Return `properties` or else `nutrition`, both per serving, or else `food_properties`."""
    properties = {
        f"nutrition.{get_item_name(property_type)} per serving": _format_amount(
            item.get("property_amount"), property_type
        )
        for item in list_objects(recipe.get("properties"))
        for property_type in list_objects(item.get("property_type"))
    }
    nutrition = {
        f"nutrition.{name} per serving": parse_amount(amounts.get(name))
        for amounts in list_objects(recipe.get("nutrition"))
        for name in ("calories", "proteins", "fats", "carbohydrates")
    }
    for columns in (properties, nutrition):
        if any(columns.values()):
            return columns
    totals = [
        total
        for group in list_objects(recipe.get("food_properties"))
        for total in list_objects([*group.values()])
        if parse_amount(total.get("total_value"))
    ]
    columns = {
        f"nutrition.{get_item_name(total)} per recipe": _format_amount(total["total_value"], total)
        for total in totals
    }
    # Tandoor sums only the recipe's own ingredients, without those of a step's sub-recipe.
    steps = list_objects(recipe.get("steps"))
    has_sub_recipe = any(step.get("step_recipe") or step.get("step_recipe_data") for step in steps)
    if totals and (has_sub_recipe or any(map(_has_missing_food_values, totals))):
        columns["nutrition quality"] = "incomplete"
    return columns


def parse_amount(value: Any) -> float | str | None:
    """Return None for 0, which Tandoor stores for a missing amount. Older versions write text."""
    try:
        return float(value) or None
    except (TypeError, ValueError, OverflowError):
        return to_text(value) or None


def _has_missing_food_values(total: dict[str, Any]) -> bool:
    foods = [
        food
        for group in list_objects(total.get("food_values"))
        for food in list_objects([*group.values()])
    ]
    return bool(total.get("missing_value")) or any(food.get("missing_unit") for food in foods)


def _format_amount(value: Any, property_type: dict[str, Any]) -> str | None:
    amount = parse_amount(value)
    return (
        None
        if amount is None
        else f"{format_unambiguous_number(amount)} {to_text(property_type.get('unit'))}"
    )
