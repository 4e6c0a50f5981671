"""Classify the lines of an ingredient list as foods, headings, notes or recipe references."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from palate.common.text import find_foreign_script
from palate.ingredients.avoidance import find_foods_in_names
from palate.ingredients.components import FoodComponent
from palate.ingredients.evidence import FoodEvidence, create_evidence, truncate_text
from palate.ingredients.foods import ANY_FOOD, NO_FOODS, PREPARED_FOOD
from palate.ingredients.line_parser import ParsedLine, parse_line
from palate.ingredients.markup import strip_markup
from palate.ingredients.phrases import split_phrases
from palate.ingredients.roles import Role
from palate.ingredients.scanner import Term
from palate.ingredients.simplification import EXAMPLE_CUE, remove_proper_names
from palate.ingredients.vocabulary import Vocabulary
from palate.ingredients.vocabulary_format import normalize_name
from palate.models.dish import RECIPE_LINK

_NOTE = re.compile(
    r"\W*(?:special eq\w+|(?:you will need )?equipment(?: needed)?|tools?|utensils|ingredient info"
    r"|(?:test.kitchen |cook'?s'? |chef'?s )?(?:tip|note)s?|n\.b\.)\W*:",
    re.IGNORECASE,
)
_SECTION = (
    r"(?:sauce|dressing|marinade|filling|topping|glaze|dough|batter|crust|base|salad|garnish"
    r"|frosting|icing|accompaniment|assembly|coating|stuffing)(?:e?s)?"
)
_LABEL = re.compile(rf"\W*(for [^:\d]{{1,60}}|{_SECTION}):(.*[a-z].*)", re.IGNORECASE | re.DOTALL)
_HEADING = re.compile(
    rf"[^\d:]{{1,80}}:[\s*_]*|\W*(?i:for the) [^\d,:(]{{1,50}}|#+ \D+|\W*(?i:for) (?i:{_SECTION})"
    rf"|\*\*(?i:{_SECTION})\*\*"
)
_RECIPE_REFERENCE_PATTERN = re.compile(
    r"(?<!another )(?<!this )\brecipes?\b(?! (?:note|tip|card))|https?:", re.IGNORECASE
)
# The residue of a link in some exports.
_LINK_RESIDUE = re.compile(r"<?/?epi:recipelink(?: id=[^<>]{0,40})?>?")
# Beside a raw food, these lead to advice on how to prepare it.
_CROSS_REFERENCE = re.compile(
    r"(?<!tips, )(?<!note, )(?<!list, )(?:\bpage \d|\bp\. ?\d|\bsee (?:below|above))", re.IGNORECASE
)
_RAW_FOOD_FAMILIES = frozenset(
    {"vegetable", "fruit", "herb", "spice", "salt", "meat", "seafood", "egg", "cheese"}
    | {"tree nut", "seed"}
)
_PRODUCT_LABEL_ROLES = frozenset(
    {Role.GRADE, Role.MEASURE, Role.ORIGIN, Role.DESCRIPTIONS, Role.ORDINARY}
)
_EXAMPLE = re.compile(rf"\b(?:{EXAMPLE_CUE}|called|known as|labell?ed) ")
_TRADE_MARK = re.compile("[®™]")
_ARTICLE = re.compile(r"An? ")
_CAPITALISED_NAME_PATTERN = re.compile(
    r"(?<![\w'])[A-ZÀ-Ý][a-zß-ÿ'’]+"
    r"(?:(?:[ -](?:and|with|in|of|de|au|al|a|la|&)){0,2}[ -][A-ZÀ-Ý][a-zß-ÿ'’]+){1,12}"
    r"(?=\s*(?:$|[,(*;])| (?:for|or|to) )"
)
_UNMEASURED = re.compile(
    r"to taste|as needed|plus (?:more|extra|additional)|to season", re.IGNORECASE
)
# Lines that differ only in such an amount share a cache entry.
_AMOUNT = re.compile(
    r"\d[\d /.]{0,8}(?= ?(?:g|kg|ml|oz|lbs?|cups?|[Tt]b?sp|t\w+spoons?|ounces?|pounds?)\b)"
)
_MEASURED = re.compile(r"[\d¼-¾⅐-⅞]|pinch|dash|spoon|tsp|tbsp", re.IGNORECASE)


class IngredientItem(NamedTuple):
    """One parsed line of a list. A heading or a note has an `annotation` and no `parts`."""

    evidence: FoodEvidence
    parts: list[FoodComponent]
    unparsed: tuple[str, ...]
    # Words beside the ingredient that are read as prose, such as "For the crust".
    annotation: str = ""
    # The names and ids by which the line may point to other recipes, a tuple for each recipe.
    recipes: tuple[tuple[str, ...], ...] = ()
    # The phrases that remain unparsed once those recipes are resolved.
    unparsed_outside_recipes: tuple[str, ...] = ()
    # Only its capital letters suggest a recipe.
    is_inferred_from_capitals: bool = False
    unmeasured_salt: bool = False


class IngredientListParser:
    """Parses ingredient lists, caching the result for each distinct line."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._parse_item_cached = lru_cache(maxsize=20_000)(self._parse_item)
        self._parse_annotation_cached = lru_cache(maxsize=1_000)(self._parse_annotation)

    def parse_items(self, lines: Sequence[str]) -> Iterator[IngredientItem]:
        """Yield an item for each line that is not blank."""
        lines = [line for line in map(str.strip, lines) if line]
        for index, line in enumerate(lines):
            # A heading with nothing under it stands for food that is not listed.
            is_heading = (
                _is_heading(line) and index + 1 < len(lines) and not _is_heading(lines[index + 1])
            )
            if is_heading or (":" in line and _NOTE.match(line)) or _is_footnote(line, lines):
                yield self._parse_annotation_cached(line)
                continue
            amount = _AMOUNT.match(line)
            item = self._parse_item_cached("1 " + line[amount.end() :].lstrip() if amount else line)
            if item.unparsed and self._is_about_equipment(line):
                yield self._parse_annotation_cached(line)
            elif amount and (item.unparsed or item.recipes):
                # An unrecognised phrase must be reported as the operator wrote it.
                yield self._parse_item_cached(line)
            elif amount:
                yield IngredientItem(
                    FoodEvidence(truncate_text(line), *item.evidence[1:]), *item[1:]
                )
            else:
                yield item

    def _parse_annotation(self, raw_line: str) -> IngredientItem:
        """Parse a heading or a note: report its unknown words, and leave its foods as prose."""
        text = strip_markup(raw_line)
        terms = self._vocabulary.scanner.scan(remove_proper_names(text, self._vocabulary))
        unknown = tuple(term.text for term in terms if term.is_unidentified)
        return IngredientItem(create_evidence(raw_line, NO_FOODS), [], unknown, annotation=text)

    def _is_about_equipment(self, line: str) -> bool:
        """Return whether `line` is a sentence about equipment.

        An example is "A heavy rimmed baking sheet is ideal for this".
        """
        if not _ARTICLE.match(line):
            return False
        first, *others = split_phrases(self._vocabulary.scanner.scan(line))
        has_only_known_words = all(term.roles and not term.food for term in first.terms)
        return (
            has_only_known_words
            and first.has_role(Role.EQUIPMENT)
            and len(others) > 3
            and not others[0].has_joiner_role(Role.WITH)
        )

    def _parse_item(self, raw_line: str) -> IngredientItem:
        text = strip_markup(raw_line)
        label = _LABEL.match(text) if ":" in text else None
        if not label or not parse_line(label[2], self._vocabulary).parts:
            return self._parse_ingredient(raw_line, text)
        item, label_item = (
            self._parse_ingredient(raw_line, label[2]),
            self._parse_annotation_cached(label[1]),
        )
        return item._replace(
            annotation=label_item.annotation,
            unparsed=item.unparsed + label_item.unparsed,
            unparsed_outside_recipes=item.unparsed_outside_recipes + label_item.unparsed,
        )

    def _parse_ingredient(self, raw_line: str, text: str) -> IngredientItem:
        if "epi:" in text:
            text = _LINK_RESIDUE.sub(" (see below) ", text)
        links = list(RECIPE_LINK.finditer(text)) if "](" in text or "<a" in text else []
        display_text = RECIPE_LINK.sub(r" \1\4 ", text) if links else text
        line = parse_line(display_text, self._vocabulary)
        item = _build_item(raw_line, line, find_foods_in_names(line.terms, self._vocabulary))
        if links:
            recipes = tuple(
                (link[1] or link[4], _extract_slug(link[2] or link[3] or "")) for link in links
            )
            return self._attach_recipe_references(item, recipes, RECIPE_LINK.sub(" ", text))
        capitalised_match = (
            _CAPITALISED_NAME_PATTERN.search(text) if not text[1:].islower() else None
        )
        has_cross_reference = _CROSS_REFERENCE.search(text) and (
            capitalised_match or not _is_raw(line)
        )
        if has_cross_reference or _RECIPE_REFERENCE_PATTERN.search(text):
            name = capitalised_match[0] if capitalised_match else _extract_subject(text)
            return self._attach_recipe_references(
                item, ((name,),), _RECIPE_REFERENCE_PATTERN.sub(" ", text.replace(name, " "))
            )
        is_example = (
            capitalised_match
            and not line.unparsed
            and _EXAMPLE.search(text, 0, capitalised_match.start())
        )
        is_branded = not line.unparsed and (line.has_role(Role.BRAND) or _TRADE_MARK.search(text))
        if (
            capitalised_match
            and not is_example
            and not is_branded
            and (name := self._extract_recipe_name(capitalised_match[0]))
        ):
            return self._attach_recipe_references(
                item, ((name,),), text.replace(name, " ")
            )._replace(is_inferred_from_capitals=True)
        return item

    def _attach_recipe_references(
        self, item: IngredientItem, recipes: tuple[tuple[str, ...], ...], rest: str
    ) -> IngredientItem:
        return item._replace(
            recipes=recipes, unparsed_outside_recipes=parse_line(rest, self._vocabulary).unparsed
        )

    def _extract_recipe_name(self, capitalised: str) -> str:
        """Return the recipe name in `capitalised`, or "" if it names a product.

        "Rutabaga Puree" is a recipe, but "Grand Marnier" and "Sharp Cheddar" are not.
        """
        first, _, rest = capitalised.partition(" ")
        terms = self._vocabulary.scanner.scan(first)
        name = rest if rest and all(Role.MEASURE in term.roles for term in terms) else capitalised
        if normalize_name(name) in self._vocabulary.custom_names:
            return ""
        line = parse_line(name, self._vocabulary)
        foods = [term.food for term in line.terms if term.food]
        is_composite = len(line.parts) > 1 or any(
            ANY_FOOD in food.ambiguous_foods for food in foods
        )
        is_product = (
            line.has_role(Role.BRAND)
            or line.has_role(Role.TRADEMARK)
            or " " not in name.replace("-", " ")
        )
        is_cooked = any(PREPARED_FOOD in food.certain_foods for food in foods)
        is_cooked = is_cooked or any(map(_is_recipe_title_word, line.terms))
        return (
            name
            if line.unparsed or (foods and not is_product and (is_composite or is_cooked))
            else ""
        )


def _build_item(raw_line: str, line: ParsedLine, embedded_foods: frozenset[str]) -> IngredientItem:
    components, unparsed = line.parts, line.unparsed
    if len(components) == 1:
        certain_foods, possible_foods = components[0].certain_foods, components[0].possible_foods
    else:
        certain_foods = frozenset[str]().union(
            *(component.certain_foods for component in components)
        )
        possible_foods = frozenset[str]().union(
            *(component.possible_foods for component in components)
        )
    if (
        not (components or unparsed or line.has_role(Role.EQUIPMENT) or line.has_role(Role.REMARK))
        and line.terms
    ):
        # "2 large" is an ingredient that the line does not name.
        unparsed = (raw_line.lower(),)
    if unparsed and find_foreign_script(raw_line):
        # The report quotes the operator's words, not their transliteration.
        unparsed = (raw_line.lower(),)
    has_salt = "salt" in certain_foods and any(
        "salt" in component.food.kinds for component in components
    )
    is_unmeasured = has_salt and (
        not _MEASURED.search(raw_line) or bool(_UNMEASURED.search(raw_line))
    )
    evidence = create_evidence(raw_line, certain_foods, possible_foods)._replace(
        embedded_foods=embedded_foods
    )
    return IngredientItem(evidence, components, unparsed, unmeasured_salt=is_unmeasured)


def _is_recipe_title_word(term: Term) -> bool:
    """Return whether `term` suggests a recipe title: "Roasted Carrots", "Weeknight Beans".

    "Sharp" and "Frozen" are product label words.
    """
    is_descriptive = not term.food and not term.roles.isdisjoint(
        (Role.ADJECTIVES, Role.NOUNS, Role.OTHERS)
    )
    return Role.COOKERY in term.roles or (
        is_descriptive and term.roles.isdisjoint(_PRODUCT_LABEL_ROLES)
    )


def _is_raw(line: ParsedLine) -> bool:
    is_cooked = any(Role.COOKERY in term.roles and term.text != "toasted" for term in line.terms)
    return not is_cooked and all(
        _RAW_FOOD_FAMILIES & component.food.kinds for component in line.parts
    )


def _is_heading(line: str) -> bool:
    return not line[0].isdigit() and bool(_HEADING.fullmatch(line))


def _is_footnote(line: str, lines: Sequence[str]) -> bool:
    """Return whether the asterisk that starts `line` refers to another line, unlike a bullet."""
    return (
        line[0] == "*"
        and line.count(" ") >= 3
        and not line.lstrip("* ")[:1].isdigit()
        and any("*" in other and other[0] != "*" for other in lines)
        and not any(other[0] != "*" and other[0].isdigit() for other in lines[lines.index(line) :])
    )


def _extract_slug(url: str) -> str:
    return re.sub(r"\.\w+$", "", url.partition("#")[0].rstrip("/").rpartition("/")[2])


def _extract_subject(text: str) -> str:
    """Return the name in a recipe reference: "pastry dough" in "1 recipe pastry dough, chilled"."""
    units = "one|cups?|quarts?|tbsp|tsp|t[a-z]+spoons?|ounces?|g|ml|batch|servings?|recipes?|of"
    start = rf"^[\W\d]*(?:(?:{units})\b\W*)*"
    return re.split(r"[,(;<]", re.sub(start, "", text, flags=re.IGNORECASE))[0].strip() or text
