"""The dishes that a venue offers at a given time, in a form that the recommender can rank."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Literal

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.catalog.selection import CompositeDishTable, DishSubset
from palate.common.arrays import Keys
from palate.common.errors import NotFoundError
from palate.models.opening_hours import get_service_day, has_hours_on
from palate.venues.listing import Listing
from palate.venues.menu import MenuDishTable, MenuRules, find_unknown_listings
from palate.venues.venue_with_menu import VenueWithMenu

AvailabilityStatus = Literal["open", "closed", "no_menu", "menu_expired", "nothing_served"]
_STATUS_NOTES = {
    "closed": "It is closed.",
    "no_menu": "It has no menu yet.",
    "menu_expired": "Its menu has run out: every date on it has passed.",
    "nothing_served": "Nothing on its menu is being served.",
}


@dataclass(frozen=True)
class MenuAvailability:
    """A venue's menu, evaluated at the Unix time `now`."""

    venue_with_menu: VenueWithMenu
    rules: MenuRules
    now: float
    # If set, include everything that is served at any time on this date.
    preview: date | None = None

    @cached_property
    def status(self) -> AvailabilityStatus:
        """Whether dishes are available. Expiry is reported even when closed, for the operator."""
        if not self.listings:
            return "no_menu"
        day = self._service_day or self.preview or self._local_time.date()
        if all(listing.has_ended(day) for listing in self.listings):
            return "menu_expired"
        if self._service_day is None:
            return "closed"
        return "open" if self.available_listings else "nothing_served"

    @property
    def note(self) -> str | None:
        """A message that explains why no dish is available, or None."""
        return _STATUS_NOTES.get(self.status)

    @property
    def listings(self) -> Sequence[Listing]:
        """All of the menu's listings, regardless of time."""
        return self.venue_with_menu.menu.listings if self.venue_with_menu.menu else ()

    @cached_property
    def served_listings(self) -> list[Listing]:
        """The listings that are served now, including those that are sold out."""
        local_time = None if self.preview else self._local_time
        scheduled = [
            listing
            for listing in self.listings
            if self._service_day and listing.is_served(self._service_day, local_time)
        ]
        unknown_ids = {listing.id for listing in find_unknown_listings(scheduled, self.rules)}
        return [listing for listing in scheduled if listing.id not in unknown_ids]

    def is_sold_out(self, listing: Listing) -> bool:
        """Return whether `listing` is sold out. This is false in a preview of another date."""
        is_today = self.preview in (None, self._local_time.date())
        return is_today and self.venue_with_menu.sold_out.until.get(listing.id, 0) > self.now

    @cached_property
    def available_listings(self) -> list[Listing]:
        """The listings that are served now and are not sold out."""
        return [listing for listing in self.served_listings if not self.is_sold_out(listing)]

    def get_dish_keys(self, listings: Sequence[Listing]) -> Keys:
        """Return the dish key of each of `listings`."""
        return np.array(
            [listing.get_dish_key(self.venue_with_menu.venue.id) for listing in listings], np.uint64
        )

    def build_dish_table(
        self, listings: Sequence[Listing], extra_keys: Sequence[int] = ()
    ) -> DishTable:
        """Return a table of the dishes in `listings` and `extra_keys` that still exist."""
        assert self.venue_with_menu.menu
        keys = self.get_dish_keys(listings)
        overrides = dict(
            zip(keys.tolist(), (listing.display_overrides for listing in listings), strict=True)
        )
        keys = np.union1d(keys, np.array(extra_keys, np.uint64))
        menu_table = MenuDishTable(self.venue_with_menu.menu, self.rules)
        rows, is_own = menu_table.find_rows(keys)
        subsets = [DishSubset(menu_table, rows)]
        if catalog := self.rules.catalog:
            catalog_subset = DishSubset(catalog.dishes, catalog.dishes.find_rows(keys[~is_own])[0])
            subsets = [*subsets, catalog_subset] if len(rows) else [catalog_subset]
        return CompositeDishTable(subsets, overrides)

    def find_dish(self, dish_id: str) -> tuple[DishTable, int]:
        """Return a one-row table and the row of `dish_id`, or raise `NotFoundError`.

        The dish may be listed on any day, or be an own dish that was recently removed.
        """
        past_listing = Listing.model_construct(id=dish_id, is_own=True)
        listing = next(
            (listing for listing in self.listings if listing.id == dish_id), past_listing
        )
        if self.venue_with_menu.menu and len(dishes := self.build_dish_table([listing])):
            return dishes, 0
        raise NotFoundError(f"The venue's menu has no dish with the id {dish_id!r}.")

    @cached_property
    def _local_time(self) -> datetime:
        return self.venue_with_menu.venue.details.to_local_time(self.now)

    @cached_property
    def _service_day(self) -> date | None:
        """The date on which the current opening period began, or None while the venue is closed."""
        details = self.venue_with_menu.venue.details
        if self.preview:
            return self.preview if has_hours_on(details.hours, self.preview) else None
        return get_service_day(details.hours, self._local_time)
