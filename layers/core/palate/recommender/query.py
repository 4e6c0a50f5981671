"""The recommendation query and its filters, which never relax a restriction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from palate.catalog.dish_table import DishTable, compute_dish_key
from palate.common.arrays import Floats, Mask
from palate.common.text import tokenize_words
from palate.models.dish import Course

CourseChoice = Course | Literal["any"] | None

_MAX_LISTED_IDS = 5


class SimilarityTarget(NamedTuple):
    """The similarity of each dish to a dish or photo, which replaces the taste score."""

    scores: Floats
    reason: str
    # The row of the reference dish, if the target is a dish.
    source_row: int | None = None


@dataclass(frozen=True, kw_only=True)
class RecommendationQuery:
    """The paging, filters and ranking options of one recommendation request."""

    count: int
    skip: int = 0
    course: CourseChoice = None
    only_new: bool = False
    # The dishes available at a venue. The other rows serve only to infer the diner's taste.
    within: Mask | None = None
    # Dish ids to restrict the result to, and to exclude from it.
    among: Sequence[str] | None = None
    exclude: Sequence[str] = ()
    tags: Sequence[str] = ()
    search: str = ""
    max_price: float | None = None
    max_minutes: int | None = None
    # None for any day.
    day: date | None = None
    # Whether the request specified `day`, as opposed to defaulting to the current date.
    is_day_explicit: bool = False
    like: SimilarityTarget | None = None
    # Seeds the score jitter that reorders the near-best dishes. None disables jitter.
    jitter_seed: int | None = None

    def with_similar_dish(self, dishes: DishTable, dish_id: str) -> "RecommendationQuery":
        """Return a query for dishes similar to `dish_id`, by default of the same course."""
        row = dishes.require_row(dish_id)
        reason = f"Among the closest to {dishes.get_dish(row).title}"
        return replace(
            self,
            like=SimilarityTarget(dishes.vectors @ dishes.vectors[row], reason, row),
            course=self.course or (dishes.get_course(row) if self.among is None else None),
        )


class QueryFilter(NamedTuple):
    """One condition of a query: its label, the dishes that pass, and a note for the diner."""

    label: str
    passed: Mask
    note: str | None = None


def iter_query_filters(dishes: DishTable, query: RecommendationQuery) -> Iterator[QueryFilter]:
    """Yield a filter for each condition that `query` sets."""
    if query.within is not None:
        yield QueryFilter("on offer", query.within)
    if query.among is not None:
        matched_mask, unknown_ids = _match_dish_ids(dishes, query.among)
        id_list = ", ".join(map(repr, unknown_ids[:_MAX_LISTED_IDS]))
        ellipsis = ", …" if len(unknown_ids) > _MAX_LISTED_IDS else ""
        note = f"Not in the catalog: {id_list}{ellipsis}." if unknown_ids else None
        yield QueryFilter("among", matched_mask, note)
    if query.exclude:
        yield QueryFilter("exclude", ~_match_dish_ids(dishes, query.exclude)[0])
    if query.like and query.like.source_row is not None:
        yield QueryFilter("another dish", np.arange(len(dishes)) != query.like.source_row)
    for tag in query.tags:
        yield QueryFilter(f"tagged {tag}", dishes.get_tag_mask(tag))
    if query.search:
        yield QueryFilter(f"search for {query.search}", _match_search_text(dishes, query.search))
    if query.max_price is not None:
        yield _build_maximum_filter(dishes.prices, query.max_price, "price")
    if query.max_minutes is not None:
        yield _build_maximum_filter(dishes.minutes, query.max_minutes, "cooking time")
    if query.day and len(dishes.calendar.rows):
        yield _build_day_filter(dishes, query.day, query.is_day_explicit)


def _match_dish_ids(dishes: DishTable, ids: Sequence[str]) -> tuple[Mask, list[str]]:
    """Return a mask of the dishes with these `ids`, and the ids that match no dish."""
    keys = list(map(compute_dish_key, ids))
    return dishes.get_key_mask(keys), list(compress(ids, ~dishes.find_rows(keys)[1]))


def _match_search_text(dishes: DishTable, search: str) -> Mask:
    words = tokenize_words(search)
    return dishes.get_word_mask(words) if words else np.zeros(len(dishes), bool)


def _build_maximum_filter(values: Floats, maximum: float, name: str) -> QueryFilter:
    note = f"Dishes whose {name} is unknown are left out." if np.isnan(values).any() else None
    return QueryFilter(f"{name} up to {maximum:g}", values <= maximum, note)


def _build_day_filter(dishes: DishTable, day: date, is_day_explicit: bool) -> QueryFilter:
    label, served_mask = f"served on {day}", dishes.calendar.get_served_mask(day, len(dishes))
    if not is_day_explicit and not served_mask.any() and dishes.calendar.is_historical(day):
        # The dates are publication dates, or the catalog is an archive.
        return QueryFilter(
            label, ~served_mask, "Every dish's dates have passed, so dates are ignored."
        )
    note = None if served_mask.all() else f"Dishes that are not served on {day} are left out."
    return QueryFilter(label, served_mask, note)
