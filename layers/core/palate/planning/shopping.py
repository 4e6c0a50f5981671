"""Builds a shopping list: the dishes' ingredient lines, grouped by food and by aisle."""

import re
from collections import defaultdict
from collections.abc import Iterable

from pydantic import Field

from palate.common.base_models import FrozenModel
from palate.common.text import tokenize_words
from palate.ingredients.list_parser import IngredientItem, IngredientListParser
from palate.ingredients.vocabulary import Vocabulary
from palate.models.dish import Dish
from palate.planning.amounts import sum_amounts

_MEAT_AISLE, _SPICE_AISLE, _PANTRY_AISLE = "Meat and fish", "Herbs and spices", "Pantry"
_AISLES = {
    "Fruit and vegetables": {"vegetable", "fruit"},
    _MEAT_AISLE: {"meat", "seafood"},
    "Dairy and eggs": {"milk", "cheese", "egg"},
    "Bakery": {"baked good", "plain bread"},
    _SPICE_AISLE: {"herb", "spice", "spice blend", "salt"},
}
# Food families and words that move an item, even a vegetable, to the pantry aisle.
_SHELF_STABLE_WORDS = frozenset(
    tokenize_words("starch powder dried canned tinned can tin paste flour flakes cayenne")
)
_PARENTHESES_PATTERN = re.compile(r"\([^()]*\)")
_AISLE_ORDER = [*_AISLES, _PANTRY_AISLE]
# Foods that have many names in recipes but are a single product in a shop.
_SINGLE_PRODUCT_FOODS = frozenset({"garlic", "egg", "butter", "scallion"})
_EXCLUDED_FOODS = frozenset({"water", "ice"})


class ShoppingLine(FrozenModel):
    """An ingredient line of a planned dish."""

    text: str = Field(description="The ingredient line as the recipe gives it.")
    dish: str = Field(description="The title of the dish.")


class ShoppingItem(FrozenModel):
    """One food to buy, with the ingredient lines that need it."""

    name: str = Field(
        description="The food, or the whole line if it does not name exactly one food."
    )
    aisle: str = Field(description="The section of the shop.")
    amounts: list[str] = Field(
        description="One total per unit. Empty unless every line gives an unambiguous amount."
    )
    lines: list[ShoppingLine] = Field(description="The ingredient lines that need this food.")


def build_shopping_list(dishes: Iterable[Dish], vocabulary: Vocabulary) -> list[ShoppingItem]:
    """Return the items for `dishes` in aisle order, without scaling recipes by servings."""
    parser = IngredientListParser(vocabulary)
    lines: defaultdict[tuple[str, str], list[ShoppingLine]] = defaultdict(list)
    unsummed_keys = set()
    for dish in dishes:
        texts = [text for text in dish.plain_ingredients if text.strip()]
        for text, item in zip(texts, parser.parse_items(texts), strict=True):
            if item.annotation and not item.parts:
                continue
            # Text in parentheses explains the food or lists its sub-ingredients, so ignore it.
            (head,) = parser.parse_items(
                [bare_text := _PARENTHESES_PATTERN.sub(" ", text).strip() or text]
            )
            names = _get_food_names(bare_text, head)
            if names and _EXCLUDED_FOODS.issuperset(names):
                continue
            is_one_food = len(names) == 1 and not head.unparsed
            key = _classify_aisle(bare_text, head), names[0] if is_one_food else text
            lines[key].append(ShoppingLine(text=text, dish=dish.title))
            # Different cuts share one food name, such as "chicken", so their sum is meaningless.
            if not is_one_food or (key[0] == _MEAT_AISLE and len(lines[key]) > 1):
                unsummed_keys.add(key)
    return [
        ShoppingItem(
            name=key[1],
            aisle=key[0],
            amounts=[]
            if key in unsummed_keys
            else sum_amounts((line.text for line in lines[key]), key[1]),
            lines=lines[key],
        )
        for key in sorted(lines, key=lambda key: (_AISLE_ORDER.index(key[0]), key[1].casefold()))
    ]


def _get_food_names(text: str, item: IngredientItem) -> list[str]:
    """Return one name per food, completing a term such as "red bell" with the line's "pepper"."""
    names: dict[str, str] = {}
    for part in item.parts:
        name, noun = part.term.text, part.food.id.split()[-1]
        if noun not in name and noun in tokenize_words(text):
            name += f" {noun}"
        if "dried" in tokenize_words(text) and "dried" not in name:
            name = f"dried {name}"
        names.setdefault(
            part.food.id, part.food.id if part.food.id in _SINGLE_PRODUCT_FOODS else name
        )
    return list(names.values())


def _classify_aisle(text: str, item: IngredientItem) -> str:
    kinds = item.parts[0].food.kinds if item.parts else frozenset()
    aisle = next(
        (aisle for aisle, foods in _AISLES.items() if not kinds.isdisjoint(foods)), _PANTRY_AISLE
    )
    is_shelf_stable = not _SHELF_STABLE_WORDS.isdisjoint({*kinds, *tokenize_words(text)})
    return _PANTRY_AISLE if is_shelf_stable and aisle != _SPICE_AISLE else aisle
