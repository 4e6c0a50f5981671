"""A venue together with its menu and sold-out dishes."""

from typing import NamedTuple

from palate.common.base_models import StoredModel
from palate.models.venue import Venue
from palate.venues.menu import Menu


class SoldOutState(StoredModel):
    """The dishes that are sold out at a venue."""

    # By dish id, the Unix time at which the dish is available again.
    until: dict[str, int] = {}


class VenueWithMenu(NamedTuple):
    """A venue, its menu if it has one, and its sold-out dishes."""

    venue: Venue
    menu: Menu | None
    sold_out: SoldOutState
