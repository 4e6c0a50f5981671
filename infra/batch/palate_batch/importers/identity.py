"""Assign dish ids that are stable across imports and independent of row order."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from pydantic import ValidationError

from palate.models.dish import WEEKDAYS, Dish
from palate.models.nutrients import Nutrition
from palate_batch.importers.declarations.lexicon import ParsedDeclaration, merge_declarations
from palate_batch.importers.results import DishEntry, ImportProblem, PhotoSource, format_location
from palate_batch.importers.values.cells import tokenize_words
from palate_batch.importers.values.nutrition import get_lowest_quality


@dataclass(frozen=True, slots=True)
class DishCandidate:
    """A dish from one record, before duplicates are merged and ids are made unique."""

    dish: Dish
    label: str
    row: int | None
    photo: PhotoSource | None
    # True if the source gives the id, False if it is derived from a name.
    has_id: bool
    is_ingredient_row: bool

    @property
    def location(self) -> str:
        """Return the source location, such as "menu.csv, row 7"."""
        return format_location(self.label, self.row)

    def to_skip_problem(self, cause: str) -> ImportProblem:
        """Create the problem that reports this candidate as skipped."""
        return ImportProblem(self.label, self.row, None, cause, skipped=True)


def make_slug(name: str) -> str:
    """Convert `name` to an ASCII id. A slug that is empty or too long gets a hash suffix."""
    text = "-".join(
        word for word in tokenize_words(name.replace("'", "").replace("’", "")) if word != "%"
    )
    return text if 0 < len(text) <= 80 else f"{text[:70]}-{_hash_text(name)}".lstrip("-")


def strip_hash_suffix(dish_id: str) -> str:
    """Remove the suffix that distinguishes dishes with the same name."""
    return re.sub(r"-[0-9a-f]{10}$", "", dish_id)


def assign_dish_ids(
    candidates: Iterable[DishCandidate],
) -> tuple[list[DishEntry], list[ImportProblem]]:
    """Merge, rename or skip candidates that share an id. Return the entries and the problems."""
    candidates_by_id = defaultdict(list)
    for candidate in candidates:
        candidates_by_id[candidate.dish.id].append(candidate)
    kept: list[DishCandidate] = []
    problems: list[ImportProblem] = []
    for group in candidates_by_id.values():
        if len(group) == 1:
            kept += group
            continue
        with_id = [candidate for candidate in group if candidate.has_id]
        without_id = [candidate for candidate in group if not candidate.has_id]
        try:
            kept += _resolve_duplicate_ids(with_id, problems) + _resolve_duplicate_names(
                without_id, is_id_taken=bool(with_id)
            )
        except ValidationError:
            problems.append(
                group[0].to_skip_problem(f"Its {len(group)} rows make too large a dish.")
            )
    return [
        DishEntry(candidate.dish, candidate.location, candidate.photo) for candidate in kept
    ], problems


def _resolve_duplicate_ids(
    rows: list[DishCandidate], problems: list[ImportProblem]
) -> list[DishCandidate]:
    if len(rows) < 2:
        return rows
    if len({make_slug(row.dish.title) for row in rows}) == 1 and _is_same_dish(rows):
        return [_merge_candidates(rows)]
    # The id is ambiguous, and using the wrong row's allergens would be unsafe.
    are_identical = all(row.dish == rows[0].dish for row in rows)
    outcome = "This repeat was left out" if are_identical else "Neither was loaded"
    kept_count = 1 if are_identical else 0
    for row in rows[kept_count:]:
        other = rows[1] if row is rows[0] else rows[0]
        cause = f'The id "{row.dish.id}" is also that of {other.location}. {outcome}.'
        problems.append(row.to_skip_problem(cause))
    return rows[:kept_count]


def _resolve_duplicate_names(rows: list[DishCandidate], is_id_taken: bool) -> list[DishCandidate]:
    # Merge one-ingredient rows, or "Pad thai: noodles" would be a separate dish without peanuts.
    if rows and (_is_multi_row_dish(rows) or all(len(row.dish.ingredients) == 1 for row in rows)):
        dishes = [_merge_candidates(rows)]
    else:
        groups = _group_candidates(rows, get_recipe_key)
        dishes = []
        for group in groups:
            subgroups = (
                [group] if _is_same_dish(group) else _group_candidates(group, Dish.model_dump_json)
            )
            dishes += map(_merge_candidates, subgroups)
    if len(dishes) == 1 and not is_id_taken:
        return dishes
    # Distinguish dishes with the same name by the key that is least likely to be edited.
    for get_key in (_get_url_key, _get_course_key, get_recipe_key, Dish.model_dump_json):
        if len({get_key(candidate.dish) for candidate in dishes}) == len(dishes):
            break
    return [
        _replace_dish_id(candidate, f"{candidate.dish.id}-{_hash_text(get_key(candidate.dish))}")
        for candidate in dishes
    ]


def _is_same_dish(rows: Sequence[DishCandidate]) -> bool:
    is_dated = all(row.dish.days or row.dish.weekdays for row in rows)
    return _is_multi_row_dish(rows) or (
        is_dated and len({get_recipe_key(row.dish) for row in rows}) == 1
    )


def _is_multi_row_dish(rows: Sequence[DishCandidate]) -> bool:
    """Return whether `rows` have one ingredient each, or are on different sheets of a workbook."""
    workbooks = {row.label.partition(', sheet "')[0] for row in rows}
    across_sheets = len(workbooks) == 1 and len({row.label for row in rows}) == len(rows) > 1
    return across_sheets or any(row.is_ingredient_row for row in rows)


def _merge_candidates(rows: Sequence[DishCandidate]) -> DishCandidate:
    """Merge `rows` into one dish that has the restrictions of all of them."""
    if len(rows) == 1:
        return rows[0]
    dishes = [row.dish for row in rows]
    declaration = merge_declarations(
        ParsedDeclaration.from_declaration(dish.declaration) for dish in dishes
    )
    claims = frozenset.intersection(*(frozenset(dish.declaration.claims) for dish in dishes))
    claims |= {claim for claim in declaration.claims if claim.startswith("not ")}
    complete = all(dish.declaration.complete for dish in dishes)
    fields = {
        name: next(filter(None, (getattr(dish, name) for dish in dishes)), getattr(dishes[0], name))
        for name in Dish.model_fields
    }
    for name in ("ingredients", "directions", "tags", "notes", "days", "weekdays"):
        fields[name] = list(
            dict.fromkeys(chain.from_iterable(getattr(dish, name) for dish in dishes))
        )
    fields["days"].sort()
    if all(dish.available_until for dish in dishes):
        fields["available_until"] = max(filter(None, (dish.available_until for dish in dishes)))
    else:
        fields["available_until"] = None
    fields["weekdays"].sort(key=WEEKDAYS.index)
    if fields["days"]:
        fields["weekdays"] = []
    fields["declaration"] = replace(declaration, claims=claims).to_declaration(complete)
    fields["nutrition"], differs = _merge_nutrition([dish.nutrition for dish in dishes])
    if differs:
        fields["notes"].append("Some nutrition is unknown: the source's figures for it differ.")
    if len(prices := {dish.price for dish in dishes if dish.price is not None}) > 1:
        fields |= {"price": None, "role_prices": {}}
        fields["notes"].append(f"Its price varies, from {min(prices):.2f} to {max(prices):.2f}.")
    photo = next(filter(None, (row.photo for row in rows)), None)
    return replace(rows[0], dish=Dish.model_validate(fields), photo=photo)


def _merge_nutrition(nutritions: list[Nutrition]) -> tuple[Nutrition, bool]:
    """Return the amounts on which all `nutritions` agree, and whether any amount differs."""
    first, *others = [nutrition for nutrition in nutritions if nutrition.amounts] or nutritions
    amounts = {
        nutrient: value
        for nutrient, value in first.amounts.items()
        if all(other.per == first.per and other.amounts.get(nutrient) == value for other in others)
    }
    differs = any(len(other.amounts) > len(amounts) for other in (first, *others))
    quality = get_lowest_quality(nutrition.quality for nutrition in nutritions)
    merged = Nutrition(amounts=amounts, per=first.per, quality=quality) if amounts else Nutrition()
    return merged, differs


def _group_candidates(
    rows: Iterable[DishCandidate], get_key: Callable[[Dish], str]
) -> list[list[DishCandidate]]:
    groups = defaultdict(list)
    for row in rows:
        groups[get_key(row.dish)].append(row)
    return list(groups.values())


def _get_url_key(dish: Dish) -> str:
    return dish.url or ""


def _get_course_key(dish: Dish) -> str:
    return dish.course.lower()


def get_recipe_key(dish: Dish) -> str:
    """Return the normalised title, description and ingredients, for comparing recipes."""
    return " ".join(tokenize_words(" ".join((dish.title, dish.description, *dish.ingredients))))


def _replace_dish_id(candidate: DishCandidate, dish_id: str) -> DishCandidate:
    return replace(candidate, dish=candidate.dish.model_copy(update={"id": dish_id}))


def _hash_text(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=5).hexdigest()
