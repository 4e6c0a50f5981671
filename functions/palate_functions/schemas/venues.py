"""Venues and their menus, as an operator manages them."""

from datetime import datetime

from pydantic import Field, StrictBool

from palate.catalog.dish_table import DishTable
from palate.common.base_models import FrozenModel
from palate.models.venue import VenueDetails
from palate.models.verdicts import Allergen, AllergenVerdict
from palate.venues.availability import AvailabilityStatus, MenuAvailability
from palate.venues.listing import ListingBase, MenuDish, MenuDishId


class VenueSummary(FrozenModel):
    """A venue's id and name."""

    id: str = Field(description="The venue's id.")
    name: str = Field(description="The venue's name.")


class VenueList(FrozenModel):
    """All venues."""

    venues: list[VenueSummary] = Field(description="The id and name of each venue.")


class VenueView(VenueDetails):
    """A venue."""

    id: str = Field(description="The venue's id.")
    url: str = Field(
        description="A link that opens the page at this venue, for phones without a beacon app."
    )


class PutVenueRequest(VenueDetails):
    """A venue's details. A venue that was read can be sent back unchanged."""

    id: str | None = Field(None, description="Ignored.")
    url: str | None = Field(None, description="Ignored.")


class PutMenuRequest(FrozenModel):
    """A venue's whole menu."""

    dishes: list[MenuDish] = Field(description="The dishes, which replace the present ones.")


class MenuItemView(ListingBase):
    """A dish on a menu, and its availability."""

    title: str | None = Field(
        description="The dish's name. Null if it has left the catalog, and is therefore not "
        "offered."
    )
    from_catalog: bool = Field(
        description="Whether the dish is the catalog's rather than the venue's own."
    )
    served: bool = Field(description="Whether the dish is served now, or on the requested day.")
    sold_out: bool = Field(description="Whether the dish is sold out.")
    known: bool = Field(
        description="Whether every allergen verdict is known. If not, the dish is held back "
        "from diners with an allergy."
    )
    because: list[str] = Field(description="Why an allergen verdict is unknown.")


class MenuView(FrozenModel):
    """A venue's menu."""

    status: AvailabilityStatus = Field(
        description="Whether the venue is serving now, or on the requested day."
    )
    dishes: list[MenuItemView] = Field(description="All dishes on the menu.")


class SoldOutRequest(FrozenModel):
    """A request to mark a dish as sold out, or as available."""

    dish: MenuDishId = Field(coerce_numbers_to_str=True, description="The dish's id.")
    sold_out: StrictBool = Field(description="Whether the dish is sold out.")


class SoldOutResponse(SoldOutRequest):
    """A dish's sold-out state."""

    until: datetime | None = Field(
        description="When the dish becomes available again automatically, early the next morning."
    )


def build_menu_items(availability: MenuAvailability) -> list[MenuItemView]:
    """Build the view of every listing, including those that are not served now."""
    dishes, served_ids = (
        availability.build_dish_table(availability.listings),
        {listing.id for listing in availability.served_listings},
    )
    rows = map(dishes.find_row, availability.get_dish_keys(availability.listings).tolist())
    allergens_known = dishes.allergens_known
    return [
        MenuItemView(
            **listing.model_dump(include=set(ListingBase.model_fields)),
            title=None if row is None else dishes.get_dish(row).title,
            from_catalog=not listing.is_own,
            served=listing.id in served_ids and row is not None,
            sold_out=availability.is_sold_out(listing),
            known=row is not None and bool(allergens_known[row]),
            because=[]
            if row is None or allergens_known[row]
            else _get_unknown_allergen_reasons(dishes, row),
        )
        for listing, row in zip(availability.listings, rows, strict=True)
    ]


def _get_unknown_allergen_reasons(dishes: DishTable, row: int) -> list[str]:
    unknown_allergens = (
        allergen
        for allergen in Allergen
        if dishes.get_allergen_verdict(allergen, row) is AllergenVerdict.UNKNOWN
    )
    return list(dishes.get_evidence(row).because.get(next(unknown_allergens), ()))
