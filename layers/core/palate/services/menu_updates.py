"""Replace menus, mark dishes as sold out, and rebuild stale menus."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta

from palate.common.errors import NotFoundError
from palate.context import AppContext
from palate.models.dish import Dish
from palate.models.venue import Venue
from palate.services.dish_lookup import get_menu_rules
from palate.venues.listing import Listing, MenuDish
from palate.venues.menu import Menu
from palate.venues.menu_builder import build_menu, rebuild_menu
from palate.venues.venue_with_menu import SoldOutState

# When a sold-out dish becomes available again, in the venue's time zone.
_RESTOCK_TIME = time(4)
_MIN_SOLD_OUT_DURATION = timedelta(hours=1)


def set_menu(
    app_context: AppContext, venue_id: str, listings: Sequence[Listing], own_dishes: Sequence[Dish]
) -> bool:
    """Replace a venue's menu and its non-catalog `own_dishes`, and return whether it changed."""
    return app_context.venues.update_menu(
        venue_id,
        lambda venue, previous: (
            build_menu(venue, listings, own_dishes, previous, get_menu_rules(app_context)).menu
        ),
    )


def set_menu_dishes(app_context: AppContext, venue_id: str, dishes: Sequence[MenuDish]) -> None:
    """Replace a venue's menu. A dish with a title is the venue's own; others are the catalog's."""
    own_dishes = [dish.own_dish for dish in dishes if dish.title]
    set_menu(app_context, venue_id, [dish.listing for dish in dishes], own_dishes)


def set_sold_out(
    app_context: AppContext, venue_id: str, dish_id: str, is_sold_out: bool
) -> datetime | None:
    """Set a dish's sold-out state. Return when it is available again, or None if it is now."""
    venue, menu, _ = app_context.venues.require(venue_id, get_menu_rules(app_context))
    if not menu or all(listing.id != dish_id for listing in menu.listings):
        raise NotFoundError(f"The menu has no dish with the id {dish_id!r}.")
    now = venue.details.to_local_time(app_context.clock())
    restock_time = datetime.combine(now.date(), _RESTOCK_TIME, now.tzinfo)
    if restock_time <= now + _MIN_SOLD_OUT_DURATION:
        restock_time += timedelta(days=1)

    def apply_sold_out(previous: SoldOutState) -> SoldOutState:
        until = previous.until | {dish_id: int(restock_time.timestamp()) if is_sold_out else 0}
        return SoldOutState(
            until={listing_id: end for listing_id, end in until.items() if end > now.timestamp()}
        )

    app_context.venues.update_sold_out(venue_id, apply_sold_out)
    return restock_time if is_sold_out else None


def rebuild_menus(app_context: AppContext) -> int:
    """Recompute the verdicts of menus that were built with other rules, and return their count."""
    venues, rules = app_context.venues, get_menu_rules(app_context)

    def rebuild_if_stale(venue: Venue, menu: Menu | None) -> Menu | None:
        return rebuild_menu(venue.id, menu, rules) if menu and menu.rules != rules.stamp else menu

    return sum(venues.update_menu(entry.id, rebuild_if_stale) for entry in venues.list_entries())
