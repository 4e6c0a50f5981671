"""Builds a stored menu, analyzing its own dishes in the same way as a catalog import."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import compress
from typing import NamedTuple

import numpy as np

from palate.catalog.analysis import DishAnalysis, analyze_dishes
from palate.catalog.columns import ColumnBuilder
from palate.catalog.dish_table import DishTable, compute_dish_key
from palate.catalog.taste_encoder import TermBags
from palate.common.errors import InvalidInputError, TooLargeError
from palate.models.dish import Dish
from palate.models.venue import Venue
from palate.venues.listing import MAX_MENU_DISHES, Listing, format_qualified_id
from palate.venues.menu import Menu, MenuDishTable, MenuRules, PackedColumns, find_unknown_listings

# Removed dishes are retained, so that feedback on them still informs diners' taste.
_MAX_PAST_DISHES = 60
# A stored document is limited to 400 KB. The margin allows for growth under later rules.
_MAX_MENU_BYTES = 320_000


class MenuBuildResult(NamedTuple):
    """A built menu and the analyses of its dishes."""

    menu: Menu
    # One per listed own dish.
    analyses: list[DishAnalysis]


def build_menu(
    venue: Venue,
    listings: Sequence[Listing],
    own_dishes: Sequence[Dish],
    previous_menu: Menu | None,
    rules: MenuRules,
) -> MenuBuildResult:
    """Validate `listings` and analyze `own_dishes`, retaining past dishes of `previous_menu`.

    Raises:
        InvalidInputError: An id is duplicated or not in the catalog, or serving hours are given for
            a venue without a time zone.
        TooLargeError: The menu exceeds the limit on dishes or on stored size.
    """
    _validate_listings(venue, listings, rules)
    venue_id, previous_dishes = (
        venue.id,
        list_own_dishes(venue.id, previous_menu, rules) if previous_menu else [],
    )
    photos = dict(_iter_catalog_photos(own_dishes, rules.catalog.dishes)) if rules.catalog else {}
    # A dish keeps its original `is_twin` value, since a new key would orphan its feedback.
    is_twin = dict.fromkeys(photos, True) | {dish.id: False for dish in previous_dishes}
    is_twin |= (
        {listing.id: True for listing in previous_menu.listings if listing.is_twin}
        if previous_menu
        else {}
    )
    listings = [
        listing.model_copy(update={"is_twin": listing.is_own and is_twin.get(listing.id, False)})
        for listing in listings
    ]
    own_dishes = [
        dish.model_copy(update={"photo": dish.photo or photos.get(dish.id)}) for dish in own_dishes
    ]
    listed_ids = {listing.id for listing in listings}
    past_dishes = [
        dish for dish in previous_dishes if dish.id not in listed_ids and not is_twin[dish.id]
    ]
    ended_fields = {"days": (), "weekdays": (), "available_from": None, "available_until": date.min}
    past_dishes = [dish.model_copy(update=ended_fields) for dish in past_dishes[:_MAX_PAST_DISHES]]
    for retained_dishes in (past_dishes, []):
        result = _classify_and_pack_menu(venue_id, listings, own_dishes, retained_dishes, rules)
        if len(result.menu.model_dump_json().encode()) <= _MAX_MENU_BYTES:
            return result
    raise TooLargeError(
        "The menu would take over 320 KB to store. Give fewer dishes or dates, or put long recipes "
        "in the catalog."
    )


def rebuild_menu(venue_id: str, menu: Menu, rules: MenuRules) -> Menu:
    """Return `menu` with its own dishes analyzed again under `rules`."""
    dishes = list_own_dishes(venue_id, menu, rules)
    listed_count = sum(listing.is_own for listing in menu.listings)
    return _classify_and_pack_menu(
        venue_id, menu.listings, dishes[:listed_count], dishes[listed_count:], rules
    ).menu


def _validate_listings(venue: Venue, listings: Sequence[Listing], rules: MenuRules) -> None:
    if len(listings) > MAX_MENU_DISHES:
        raise TooLargeError(
            f"A menu may have {MAX_MENU_DISHES} dishes, and this has {len(listings):,}."
        )
    ids = Counter(listing.id for listing in listings)
    if duplicate_ids := [dish_id for dish_id, count in ids.items() if count > 1]:
        raise InvalidInputError(
            f"The id {duplicate_ids[0]!r} stands twice. Give a dish once, with its days."
        )
    if not venue.details.time_zone and any(listing.hours for listing in listings):
        raise InvalidInputError("Serving hours need the venue to have a time_zone.")
    for listing in find_unknown_listings(listings, rules):
        raise InvalidInputError(
            f"The catalog has no dish with the id {listing.id!r}. A venue's own dish needs a title."
        )


def _iter_catalog_photos(
    own_dishes: Sequence[Dish], catalog: DishTable
) -> Iterator[tuple[str, str | None]]:
    """Yield the id and catalog photo of each own dish whose id and title are in `catalog`."""
    rows, found = catalog.find_rows([compute_dish_key(dish.id) for dish in own_dishes])
    for dish, catalog_dish in zip(
        compress(own_dishes, found), map(catalog.get_dish, rows), strict=True
    ):
        if dish.title.casefold() == catalog_dish.title.casefold():
            yield dish.id, catalog_dish.photo


def list_own_dishes(venue_id: str, menu: Menu, rules: MenuRules) -> list[Dish]:
    """Return the menu's current and past own dishes, with unqualified ids."""
    suffix = format_qualified_id("", venue_id)
    return [
        _replace_dish_id(dish, dish.id.removesuffix(suffix)) for dish in MenuDishTable(menu, rules)
    ]


def _classify_and_pack_menu(
    venue_id: str,
    listings: Sequence[Listing],
    own_dishes: Sequence[Dish],
    past_dishes: Sequence[Dish],
    rules: MenuRules,
) -> MenuBuildResult:
    # Dishes can be ingredients of each other, but a listed dish must not depend on a past one.
    listed_analyses = list(analyze_dishes(own_dishes, rules.vocabulary))
    past_analyses = (
        list(analyze_dishes([*own_dishes, *past_dishes], rules.vocabulary))[len(own_dishes) :]
        if past_dishes
        else []
    )
    ids = {dish.id: format_qualified_id(dish.id, venue_id) for dish in past_dishes}
    ids |= {listing.id: listing.get_global_id(venue_id) for listing in listings}
    analyses = [
        analysis._replace(dish=_replace_dish_id(analysis.dish, ids[analysis.dish.id]))
        for analysis in (*listed_analyses, *past_analyses)
    ]
    builder, bags = ColumnBuilder([analysis.dish for analysis in analyses]), TermBags()
    for analysis in analyses:
        builder.add(analysis)
        # If a dish lists no ingredients, use the foods that it declares.
        bags.add(
            analysis.dish, analysis.assessment.listed_foods or analysis.assessment.certain_foods
        )
    foods = {
        food: frozenset([food])
        for analysis in analyses
        for food in sorted(analysis.assessment.foods)
    }
    columns = bags.to_columns()
    for name, column in builder.build_columns(np.empty((len(analyses), 0)), foods):
        if not isinstance(column, np.ndarray):
            column.seek(0)
            column = np.frombuffer(column.read(), np.uint8)
        columns[name] = column
    del columns["vectors"]
    menu = Menu(
        listings=tuple(listings),
        own=PackedColumns.from_columns(columns),
        nutrients=builder.nutrients,
        rules=rules.stamp,
    )
    return MenuBuildResult(menu, listed_analyses)


def _replace_dish_id(dish: Dish, dish_id: str) -> Dish:
    return dish.model_copy(update={"id": dish_id})
