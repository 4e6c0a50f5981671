"""The dishes of a few menus, past and future, which replace the catalog if there is none."""

import numpy as np

from palate.catalog.dish_table import DishTable, compute_dish_key
from palate.catalog.selection import CompositeDishTable, DishSubset
from palate.repositories.venues import FallbackCatalogIndex, VenueRepository
from palate.venues.listing import format_qualified_id
from palate.venues.menu import MenuDishTable, MenuRules
from palate.venues.venue_with_menu import VenueWithMenu


class FallbackCatalog:
    """Caches the fallback dishes between requests, until one of the menus changes."""

    def __init__(self, venues: VenueRepository) -> None:
        self._venues = venues
        self._fallback_index = FallbackCatalogIndex()
        self._dishes: DishTable | None = None

    def get(self) -> DishTable | None:
        """Return the fallback dishes, or None if no menu has any."""
        fallback_index, rules = self._venues.get_fallback_index(), MenuRules(None)
        if fallback_index != self._fallback_index:
            venues = self._venues.load(list(fallback_index.revisions), rules)
            menus = [
                _build_available_dishes(venue_with_menu, rules)
                for venue_with_menu in venues
                if venue_with_menu.menu
            ]
            parts = [DishSubset(dishes, np.arange(len(dishes))) for dishes in menus if len(dishes)]
            self._fallback_index, self._dishes = (
                fallback_index,
                CompositeDishTable(parts) if parts else None,
            )
        return self._dishes


def _build_available_dishes(venue_with_menu: VenueWithMenu, rules: MenuRules) -> DishTable:
    """Return the menu's dishes, with each sold-out dish starting on the day that it returns."""
    assert venue_with_menu.menu
    dishes = MenuDishTable(venue_with_menu.menu, rules)
    for dish_id, until in venue_with_menu.sold_out.until.items():
        if (
            dish_index := dishes.find_row(
                compute_dish_key(format_qualified_id(dish_id, venue_with_menu.venue.id))
            )
        ) is not None:
            available_date = venue_with_menu.venue.details.to_local_time(until).date()
            dishes.calendar = dishes.calendar.with_start_date(dish_index, available_date)
    return dishes
