"""Simplify a line that could not be parsed, by removing words that do not affect its foods.

Shops and plant varieties are too many to list, but the context often identifies them. Linking words
only join the parts of one name: "Greek-style yogurt", "lemon-flavoured tea".
"""

import re
from collections.abc import Iterable

from palate.ingredients.foods import PREPARED_FOOD, Food
from palate.ingredients.markup import replace_web_addresses
from palate.ingredients.roles import Role
from palate.ingredients.scanner import Term
from palate.ingredients.vocabulary import Vocabulary

_NAME = r"[A-ZÀ-Ý][\w'’.-]*(?: (?:(?:&|de|du|di|la|d'|of) ?)?[A-ZÀ-Ý][\w'’.-]*){0,4}"
EXAMPLE_CUE = (
    r"such as|like|preferably|ideally|e\.g\.,?|(?:I|[Ww]e) (?:used?|prefer|recommend|love)"
)
_PROPER_NAME_PATTERN = re.compile(
    # A list of examples counts only inside brackets, which show where it ends.
    rf"\b(?:{EXAMPLE_CUE}) (?:an? |the )?"
    rf"(?P<example>{_NAME}(?:(?:,|,? or|,? and) {_NAME}){{1,5}}(?=[^()]{{0,80}}\))|{_NAME})"
    rf"|\b(?:also|sometimes|often) (?:called|known as|labell?ed|sold as|spelled) "
    rf"(?P<alias>(?:(?!or |and |with )[^\s,;()]+ ?){{1,4}})"
    rf"|\b(?:[Aa]vailable|[Ss]old|found|order|online) (?:at|from|through) (?P<shop>{_NAME})"
)
_NAME_END_PATTERN = re.compile(r"(?: brand)?\s*(?:$|[(),;.*])")
_CONJUNCTION_PATTERN = re.compile(r" (?:and|or|&) ")
# A plant has varieties, which are all the same food. A product has brands, which need not be.
_PLANTS = frozenset({"fruit", "vegetable", "herb"})
_LINK = re.compile(
    r"\b(?P<first>\w{1,30})[- ](?:(?P<style>style)|flavou?r(?:ed)?),? (?=(?P<rest>[\w -]{1,60}))",
    re.IGNORECASE,
)
# With a flavour, one of these may be an imitation: "beef-flavoured mince".
_IMITATED_FAMILIES = frozenset({"meat", "seafood"})


def remove_linking_words(text: str, vocabulary: Vocabulary) -> str:
    """Return `text` without "style" after an origin, and without "flavoured" between two foods."""

    def replace_link(link: re.Match[str]) -> str:
        first = vocabulary.scanner.scan(link["first"])[-1:]
        foods = [term.food for term in vocabulary.scanner.scan(link["rest"]) if term.food]
        if link["style"]:
            is_link = any(Role.ORIGIN in term.roles for term in first)
        else:
            is_link = any(term.food for term in first) and bool(foods)
            is_link = is_link and _IMITATED_FAMILIES.isdisjoint(foods[0].kinds)
        return f"{link['first']} " if is_link else link[0]

    return _LINK.sub(replace_link, text)


def remove_proper_names(text: str, vocabulary: Vocabulary) -> str:
    """Return `text` without the unknown name in "apples, such as Zib" or "sold at Zib".

    Any known food or brand in the name is kept.
    """
    text = replace_web_addresses(text)
    scan = vocabulary.scanner.scan

    def remove_name(match: re.Match[str]) -> str:
        kind = match.lastgroup or ""
        name, before, after = match[kind], text[: match.start()], text[match.end() :]
        known_words = [term.text for term in scan(name) if term.food or Role.BRAND in term.roles]
        if kind in ("example", "alias"):
            food = _find_leading_food(reversed(scan(before)), skip_punctuation=True)
            if (
                not food
                or not _has_varieties(food)
                or (known_words and _CONJUNCTION_PATTERN.search(name))
            ):
                return match[0]
            # "Preferably Sendai miso" repeats the food, but "Glorp on top" does not.
            is_food_repeated = any(
                term.food and term.food.id in food.certain_foods for term in scan(after)[:1]
            )
            if not is_food_repeated and not _NAME_END_PATTERN.match(after):
                return match[0]
        return match[0].replace(name, ", ".join(known_words) + " ")

    return _PROPER_NAME_PATTERN.sub(remove_name, text)


def _find_leading_food(terms: Iterable[Term], skip_punctuation: bool = False) -> Food | None:
    """Return the first food, unless another item precedes it: "rice with extras like"."""
    for term in terms:
        if term.food:
            return term.food
        if Role.PLACEHOLDER in term.roles or Role.WITH in term.roles:
            break
        if not skip_punctuation and not term.roles.isdisjoint(
            (Role.PUNCTUATION, Role.CLOSE_BRACKET, Role.AND, Role.OR)
        ):
            break
    return None


def _has_varieties(food: Food) -> bool:
    """Return whether `food` is one plant with nothing added, so that its kinds are all alike."""
    return not (
        _PLANTS.isdisjoint(food.kinds) or food.ambiguous_foods or food.covers or food.possible_foods
    ) and (PREPARED_FOOD not in food.certain_foods)
