"""Collect a dish's evidence from its ingredient list, sub-recipes, prose and declarations."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from palate.common.text import find_foreign_script
from palate.ingredients.avoidance import collect_avoidable_foods, find_foods_in_names
from palate.ingredients.components import FoodComponent
from palate.ingredients.evidence import (
    FoodEvidence,
    combine_violation_bits,
    create_evidence,
    truncate_text,
)
from palate.ingredients.foods import ANY_FOOD, NO_FOODS, PREPARED_FOOD
from palate.ingredients.line_parser import parse_line
from palate.ingredients.list_parser import IngredientItem, IngredientListParser
from palate.ingredients.markup import strip_markup
from palate.ingredients.prose import ListedIngredients, find_food_mentions
from palate.ingredients.unparsed_prose import (
    find_unparsed_sentences,
    find_unparsed_step,
    find_unparsed_title,
)
from palate.ingredients.vocabulary import Vocabulary
from palate.ingredients.vocabulary_format import normalize_name
from palate.ingredients.warning_parser import (
    ParsedWarnings,
    is_sentence,
    parse_warnings,
    strip_statements,
)
from palate.models.dish import Dish

_UNPARSED_TEXT_FINDERS = {"title": find_unparsed_title, "directions": find_unparsed_step}
_MAX_RECIPE_DEPTH = 8
# A name shared by more recipes than this is too ambiguous to resolve.
_MAX_SAME_NAME_RECIPES = 5
_RESTRICTED_TAG_FAMILIES = frozenset(
    {"meat", "seafood", "egg", "milk", "tree nut", "peanut", "soy", "sesame"}
)
# The importer's remark on a nutrient, whose "Fat" or "salt" is no ingredient.
_NUTRIENT_NOTE_PATTERN = re.compile(
    r"[\w -]{1,30}: (?:unknown, as the source's figure|the source gives) .*"
)


@dataclass(slots=True)
class DishContents:
    """The evidence about one dish, and the text that could not be parsed."""

    evidence_items: list[FoodEvidence] = field(default_factory=list)
    # The foods of the ingredient lines.
    parts: list[FoodComponent] = field(default_factory=list)
    # Phrases that could denote any food, and the corresponding reasons for an unknown verdict.
    unrecognised: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    unmeasured_salt: bool = False

    def add_gap(self, reason: str, *phrases: str) -> None:
        """Record a `reason` for an unknown verdict, with its unrecognised `phrases`."""
        self.gaps.append(truncate_text(reason))
        self.unrecognised += map(truncate_text, phrases)


class ContentsResolver:
    """Resolves the contents of dishes that may use one another as ingredients."""

    def __init__(self, dishes: Sequence[Dish], vocabulary: Vocabulary) -> None:
        self._dishes = dishes
        self._vocabulary = vocabulary
        self._list_parser = IngredientListParser(vocabulary)
        self._row_stack: list[int] = []
        self.get_contents = lru_cache(maxsize=2048)(self._build_contents)
        self._parse_declared_cached = lru_cache(maxsize=4096)(self._parse_declared)
        self._parse_tag_cached = lru_cache(maxsize=4096)(self._parse_tag)

    def _build_contents(self, dish_index: int) -> DishContents:
        dish = self._dishes[dish_index]
        contents = DishContents()
        self._row_stack.append(dish_index)
        annotations = self._add_ingredient_list(dish, contents)
        self._row_stack.pop()
        self._add_prose(dish, annotations, contents)
        self._add_declarations(dish, contents)
        return contents

    def _add_prose(self, dish: Dish, annotations: list[str], contents: DishContents) -> None:
        certain_foods = NO_FOODS.union(
            *[evidence.certain_foods for evidence in contents.evidence_items]
        )
        listed = ListedIngredients(contents.parts, certain_foods, self._vocabulary)
        notes = [note for note in dish.notes if not _NUTRIENT_NOTE_PATTERN.fullmatch(note)]
        prose = [("title", dish.title), *[("note", text) for text in (*annotations, *notes)]]
        prose += [("description", dish.description), *[("directions", t) for t in dish.directions]]
        for label in (*dish.declaration.claims, *dish.tags, dish.course, dish.cuisine):
            # Beside a warning, a label's other foods count too: "Not vegan (honey)".
            is_prose = is_sentence(label) or find_foreign_script(label)
            if is_prose or parse_warnings(label, self._vocabulary).sentences:
                prose.append(("label", label))
        for field_name, raw_text in prose:
            text = self._add_warnings(field_name, raw_text, contents).remainder
            if text:
                self._add_prose_text(field_name, text, listed, contents)

    def _add_prose_text(
        self, field_name: str, text: str, listed: ListedIngredients, contents: DishContents
    ) -> None:
        """Add the foods of one title, step or remark, and a gap if it cannot be parsed."""
        terms = self._vocabulary.scanner.scan(strip_markup(text))
        # Without a list, only a complete declaration clears a dish, whatever it is called.
        find_unparsed = _UNPARSED_TEXT_FINDERS.get(field_name, find_unparsed_sentences)
        if contents.parts and (phrases := find_unparsed(text, terms)):
            reported = [f"{truncate_text(phrase, 60)} (in the {field_name})" for phrase in phrases]
            contents.add_gap(f"{field_name} not understood: {text.strip()}", *reported)
        if inner_foods := find_foods_in_names(terms, self._vocabulary):
            contents.evidence_items.append(
                create_evidence(field_name, NO_FOODS)._replace(embedded_foods=inner_foods)
            )
        if field_name == "title":
            contents.evidence_items += listed.find_adjectives(terms)
        if mentions := find_food_mentions(
            terms, self._vocabulary, field_name == "title", listed.certain_foods
        ):
            contents.evidence_items += listed.iter_unlisted_evidence(field_name, mentions)
            if field_name == "directions" and "salt" not in listed.certain_foods:
                contents.unmeasured_salt |= any(
                    "salt" in mention.part.food.kinds for mention in mentions
                )

    def _add_warnings(self, field_name: str, text: str, contents: DishContents) -> ParsedWarnings:
        """Parse `text`, and add its warnings to `contents`."""
        parsed = parse_warnings(text, self._vocabulary)
        for sentence, findings in parsed.sentences:
            reason = f"{field_name}: {sentence}"
            contents.evidence_items.append(findings.build_evidence(reason, self._vocabulary))
            if findings.is_unknown or findings.unrecognised:
                contents.add_gap(reason, *sorted(findings.unrecognised))
        return parsed

    def _extract_statements(self, field_name: str, line: str, contents: DishContents) -> str:
        """Add the warnings in `line` to `contents`, and return the part that names its food."""
        parsed = self._add_warnings(field_name, line, contents)
        has_statement = parsed.sentences or parsed.remainder != line
        return strip_statements(line, self._vocabulary) if has_statement else line

    def _add_ingredient_list(self, dish: Dish, contents: DishContents) -> list[str]:
        annotations = []
        lines = [
            self._extract_statements("ingredients", line, contents) for line in dish.ingredients
        ]
        for item in self._list_parser.parse_items(lines):
            contents.evidence_items.append(item.evidence)
            contents.parts += item.parts
            contents.unmeasured_salt |= item.unmeasured_salt
            if item.annotation:
                annotations.append(item.annotation)
            unparsed = self._add_recipes(item, dish, contents) if item.recipes else item.unparsed
            if unparsed:
                contents.add_gap(f"not recognised: {item.evidence.text}", *unparsed)
        return annotations

    def _add_recipes(
        self, item: IngredientItem, dish: Dish, contents: DishContents
    ) -> tuple[str, ...]:
        """Add the recipes that `item` refers to, and return the phrases that remain unparsed."""
        text = item.evidence.text
        missing = []
        for names in item.recipes:
            dish_indices = next(filter(None, map(self._find_rows_by_name, names)), [])
            recipes = [self.get_contents(dish_index) for dish_index in dish_indices]
            for recipe in recipes:
                certain_foods = NO_FOODS.union(
                    *(evidence.certain_foods for evidence in recipe.evidence_items)
                )
                possible_foods = NO_FOODS.union(
                    *(evidence.possible_foods for evidence in recipe.evidence_items)
                )
                embedded_foods = collect_avoidable_foods(recipe.evidence_items, self._vocabulary)
                contents.evidence_items.append(
                    FoodEvidence(
                        text,
                        certain_foods,
                        possible_foods,
                        *combine_violation_bits(recipe.evidence_items),
                        embedded_foods,
                    )
                )
                contents.parts += recipe.parts[:50]
                contents.unmeasured_salt |= recipe.unmeasured_salt
            if not recipes:
                missing.append(f"{names[0].strip().lower()} (a recipe that the catalog lacks)")
            elif any(recipe.gaps or not recipe.parts for recipe in recipes):
                missing.append(f"{text.lower()} (a recipe that is not fully read)")
        if missing and item.is_inferred_from_capitals and _is_mostly_capitalised(dish.ingredients):
            return item.unparsed
        return (*missing, *item.unparsed_outside_recipes)

    def _find_rows_by_name(self, name: str) -> list[int]:
        """Return the indices of the other dishes with this title or id, or none on a cycle."""
        normalized = normalize_name(name)
        if not normalized or len(self._row_stack) > _MAX_RECIPE_DEPTH:
            return []
        hashes, dish_indices = self._name_index
        start, end = (np.searchsorted(hashes, hash(normalized), side) for side in ("left", "right"))
        if end - start > 2 * _MAX_SAME_NAME_RECIPES:
            return []
        matches = sorted(
            {int(dish_index) for dish_index in dish_indices[start:end]} - {self._row_stack[-1]}
        )
        return [] if set(matches) & set(self._row_stack) else matches

    @cached_property
    def _name_index(self) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        """The sorted hashes of titles and ids, with their dish indices: 32 bytes per dish."""
        names = (
            hash(normalize_name(name)) for dish in self._dishes for name in (dish.title, dish.id)
        )
        hashes = np.fromiter(names, np.int64, 2 * len(self._dishes))
        order = np.argsort(hashes)
        return hashes[order], order // 2

    def _add_declarations(self, dish: Dish, contents: DishContents) -> None:
        declaration = dish.declaration
        declared = [(name, True) for name in declaration.contains]
        declared += [(name, False) for name in declaration.may_contain]
        contents.evidence_items += filter(None, map(self._parse_tag_cached, dish.tags))
        for raw_text, is_certain in declared:
            # The menu route accepts sentences among the allergens.
            if not (name := self._extract_statements("declared", raw_text, contents)):
                continue
            evidence, is_unparsed = self._parse_declared_cached(name, is_certain)
            contents.evidence_items.append(evidence)
            if is_unparsed:
                contents.add_gap(f"declared, but not recognised: {name}", name.lower())
        for text in declaration.unread:
            contents.add_gap(f"declared, but not understood: {text}")

    def _parse_declared(self, name: str, is_certain: bool) -> tuple[FoodEvidence, bool]:
        """Return the evidence for a declared allergen, and whether `name` is unparsed."""
        line = parse_line(name, self._vocabulary)
        foods = [term.food for term in line.terms if term.food]
        certain_foods = NO_FOODS.union(*(food.certain_foods for food in foods))
        possible_foods = NO_FOODS.union(
            *(food.possible_foods | food.declared_ambiguous_foods for food in foods)
        )
        # A kitchen declares oats as a cereal that contains gluten.
        certain_foods |= {"gluten"} if "oat" in certain_foods else NO_FOODS
        is_unparsed = bool(line.unparsed) or not foods or ANY_FOOD in possible_foods
        if is_certain:
            evidence = create_evidence(f"declared: {name}", certain_foods, possible_foods)
        else:
            evidence = create_evidence(
                f"declared: may contain {name}", NO_FOODS, certain_foods | possible_foods
            )
        return evidence._replace(
            embedded_foods=find_foods_in_names(line.terms, self._vocabulary)
        ), is_unparsed

    def _parse_tag(self, tag: str) -> FoodEvidence | None:
        """Return a possible food for a tag such as "Peanut", which may be only a category."""
        term = self._vocabulary.scanner.terms.get(normalize_name(tag))
        food = term.food if term and not term.roles else None
        if (
            food
            and food.kinds & _RESTRICTED_TAG_FAMILIES
            and PREPARED_FOOD not in food.certain_foods
            and not food.covers
        ):
            return create_evidence(f"tag: {tag}", NO_FOODS, food.certain_foods)
        if food and not food.ambiguous_foods:
            return create_evidence(f"tag: {tag}", NO_FOODS)._replace(embedded_foods=food.kinds)
        return None


def _is_mostly_capitalised(lines: Sequence[str]) -> bool:
    """Return whether most lines are capitalised, so that capitals do not indicate a recipe."""
    names = (re.findall(r"[^\W\d]{3,}", re.split("[,(]", line)[0]) for line in lines)
    return 2 * sum(words[-1][0].isupper() for words in names if words) > len(lines)
