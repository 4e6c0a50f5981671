"""Get the dishes that a request works on: the catalog's, or a venue's."""

from collections.abc import Sequence
from datetime import date

from palate.catalog.dish_table import DishTable
from palate.common.errors import UnavailableError
from palate.context import AppContext
from palate.models.feedback import FeedbackEvent
from palate.models.venue import Venue
from palate.venues.availability import MenuAvailability
from palate.venues.menu import MenuDishTable, MenuRules

_MAX_HISTORY_MENUS = 30


def get_menu_rules(app_context: AppContext) -> MenuRules:
    """Return the vocabulary and catalog against which menus are classified."""
    return MenuRules(app_context.catalog.get())


def get_dishes_if_any(app_context: AppContext) -> DishTable | None:
    """Return the catalog's dishes, or else those of the first menus, or None."""
    catalog = app_context.catalog.get()
    return catalog.dishes if catalog else app_context.fallback_catalog.get()


def get_dishes(app_context: AppContext) -> DishTable:
    """Return the dishes to filter and rank, or raise an error if nothing is published."""
    if catalog := app_context.catalog.get():
        return catalog.prefetched_dishes
    if (dishes := app_context.fallback_catalog.get()) is None:
        raise UnavailableError("No catalog is published yet. Run `palate catalog import FILE`.")
    return dishes


def get_menu_availability(
    app_context: AppContext, venue_id: str, preview: date | None = None
) -> MenuAvailability:
    """Return what a venue serves now, or on the `preview` date."""
    rules = get_menu_rules(app_context)
    return MenuAvailability(
        app_context.venues.require(venue_id, rules), rules, app_context.clock(), preview
    )


def locate_dish(
    app_context: AppContext, dish_id: str, venue_id: str | None
) -> tuple[DishTable, int, Venue | None]:
    """Return the table and row of a dish on that venue's menu or in the catalog, and the venue."""
    if venue_id:
        availability = get_menu_availability(app_context, venue_id)
        return *availability.find_dish(dish_id), availability.venue_with_menu.venue
    dishes = get_dishes(app_context)
    return dishes, dishes.require_row(dish_id), None


def load_dish_sources(app_context: AppContext, events: Sequence[FeedbackEvent]) -> list[DishTable]:
    """Return the tables that may name a diner's dishes.

    These are the catalog, the fallback catalog's menus, and the menus of the latest venues in
    `events`.
    """
    visited_ids = (event.context.get("venue", "") for event in reversed(events))
    venue_ids = list(
        dict.fromkeys([*app_context.venues.get_fallback_index().revisions, *visited_ids])
    )
    rules = get_menu_rules(app_context)
    venues_with_menus = app_context.venues.load(venue_ids[:_MAX_HISTORY_MENUS], rules)
    menus = [MenuDishTable(venue.menu, rules) for venue in venues_with_menus if venue.menu]
    return [*filter(None, [get_dishes_if_any(app_context)]), *menus]
