"""Summarizes a diner's taste as the ingredients and cuisines that they like and dislike."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from math import sqrt

import numpy as np
from pydantic import Field

from palate.catalog.dish_table import DishTable, TraitKind, compute_trait_key
from palate.common.arrays import find_first_rows
from palate.common.base_models import FrozenModel
from palate.common.text import normalize_tag, tokenize_words
from palate.models.profile import Profile
from palate.recommender.restrictions import apply_restrictions
from palate.recommender.taste_profile import TasteProfile

_MAX_LISTED_TRAITS = 5
_SAMPLE_SIZE = 1024
# Staples, identified by suffix or by frequency, say nothing about taste and are omitted.
_STAPLE_SUFFIXES = (" oil", "salt", "water", "black pepper", "stock", "flour")
_STAPLE_FREQUENCY_THRESHOLD = 0.3
# In standard deviations: of the diner's answers, and of the dishes' scores.
_MIN_EVIDENCE, _MIN_EFFECT_SIZE = 1.0, 0.25


class TraitPreference(FrozenModel):
    """An ingredient or cuisine, with the diner's responses to the dishes that have it."""

    name: str = Field(description="The ingredient or cuisine.")
    liked: int = Field(description="The number of judged dishes with it that the diner liked.")
    of: int = Field(description="The number of dishes with it that the diner has judged.")


class TraitPreferences(FrozenModel):
    """The liked and disliked ingredients or cuisines."""

    liked: list[TraitPreference] = Field(
        description="Those that the diner likes, strongest preference first."
    )
    disliked: list[TraitPreference] = Field(
        description="Those that the diner dislikes, strongest preference first."
    )


class TasteSummary(FrozenModel):
    """The ingredients and cuisines that a diner likes and dislikes."""

    ingredients: TraitPreferences = Field(description="The liked and disliked ingredients.")
    cuisines: TraitPreferences = Field(description="The liked and disliked cuisines.")
    judged: int = Field(description="The number of judged dishes that the summary is based on.")


def summarize_taste(dishes: DishTable, profile: Profile, taste: TasteProfile) -> TasteSummary:
    """Return the traits on which the diner's own answers and the taste model agree."""
    allowed, preferences = (
        apply_restrictions(dishes, profile.restrictions).allowed,
        taste.get_dish_preferences(),
    )
    rows, found = dishes.find_rows(list(preferences))
    likes = np.array([preference.is_liked for preference in preferences.values()], bool)[found]
    rows, likes = rows[allowed[rows]], likes[allowed[rows]]
    likes_by_trait: defaultdict[tuple[TraitKind, str], list[bool]] = defaultdict(list)
    # One vocabulary food may have several names, such as linguine and bucatini.
    display_names: defaultdict[tuple[TraitKind, str], Counter[str]] = defaultdict(Counter)
    for row, is_liked in zip(rows.tolist(), likes.tolist(), strict=True):
        for kind, name, display_name in _iter_named_traits(dishes, row):
            likes_by_trait[kind, name].append(is_liked)
            display_names[kind, name][display_name] += 1

    if not likes_by_trait:
        return TasteSummary(
            ingredients=_select_strongest_preferences([]),
            cuisines=_select_strongest_preferences([]),
            judged=len(rows),
        )
    sample = np.union1d(find_first_rows(allowed, _SAMPLE_SIZE), rows)
    scores = taste.score_dishes(dishes, sample)
    sample_indices, keys, _ = dishes.get_traits(sample)
    # Clipped, so that a diner who has liked every dish still gets a summary.
    base_rate = float(likes.mean().clip(0.25, 0.7))
    preferences_by_kind: dict[TraitKind, list[tuple[float, TraitPreference]]] = defaultdict(list)
    for (kind, name), trait_likes in likes_by_trait.items():
        evidence = (sum(trait_likes) - base_rate * len(trait_likes)) / sqrt(
            base_rate * (1 - base_rate) * (len(trait_likes) + 1)
        )
        if len(trait_likes) < 2 or abs(evidence) < _MIN_EVIDENCE:
            continue
        kinds = (kind, TraitKind.TAG) if kind is TraitKind.CUISINE else (kind,)
        trait_indices = np.unique(
            np.hstack(
                [
                    sample_indices[keys == compute_trait_key(trait_kind, name)]
                    for trait_kind in kinds
                ]
            )
        )
        is_staple = kind is TraitKind.INGREDIENT and len(
            trait_indices
        ) > _STAPLE_FREQUENCY_THRESHOLD * len(sample)
        effect_size = (scores[trait_indices].mean() - scores.mean()) / (scores.std() or 1)
        if not is_staple and effect_size * np.sign(evidence) >= _MIN_EFFECT_SIZE:
            label = " or ".join(
                display_name for display_name, _ in display_names[kind, name].most_common()
            )
            strength = evidence * abs(effect_size)
            preferences_by_kind[kind].append(
                (strength, TraitPreference(name=label, liked=sum(trait_likes), of=len(trait_likes)))
            )
    return TasteSummary(
        ingredients=_select_strongest_preferences(preferences_by_kind[TraitKind.INGREDIENT]),
        cuisines=_select_strongest_preferences(preferences_by_kind[TraitKind.CUISINE]),
        judged=len(rows),
    )


def _iter_named_traits(dishes: DishTable, row: int) -> Iterator[tuple[TraitKind, str, str]]:
    """Yield the kind, canonical name and display name of each trait of the dish at `row`."""
    dish = dishes.get_dish(row)
    ingredient_words = set(tokenize_words(" ".join(dish.ingredients)))
    for food, name in dishes.get_evidence(row).names.items():
        if not food.endswith(_STAPLE_SUFFIXES):
            # "Greek yogurt" is yogurt, but linguine is not spaghetti.
            yield (
                TraitKind.INGREDIENT,
                food,
                food if ingredient_words.issuperset(tokenize_words(food)) else name,
            )
    cuisines = {
        normalize_tag(dish.cuisine),
        *_load_cuisines().intersection(map(normalize_tag, dish.tags)),
    }
    yield from ((TraitKind.CUISINE, name, name.title()) for name in sorted(cuisines) if name)


@cache
def _load_cuisines() -> frozenset[str]:
    """Load the known cuisine names, to recognize cuisines that a catalog gives as tags."""
    text = files("palate.catalog").joinpath("cuisines.txt").read_text("utf-8")
    return frozenset(name.strip() for name in text.split(","))


def _select_strongest_preferences(scored: list[tuple[float, TraitPreference]]) -> TraitPreferences:
    scored = sorted(scored, key=lambda entry: -abs(entry[0]))
    return TraitPreferences(
        liked=[preference for strength, preference in scored if strength > 0][:_MAX_LISTED_TRAITS],
        disliked=[preference for strength, preference in scored if strength < 0][
            :_MAX_LISTED_TRAITS
        ],
    )
