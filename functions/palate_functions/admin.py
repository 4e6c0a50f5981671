"""Routes for an operator's backend or a venue: users, venues and menus."""

import io
from typing import Annotated

import segno
from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Query

from palate.models.venue import VenueDetails
from palate.services.accounts import find_or_create_diner
from palate.services.dish_lookup import get_menu_availability
from palate.services.menu_updates import set_menu_dishes, set_sold_out
from palate_functions.http.resolver import ApiResolver
from palate_functions.schemas.accounts import FindDinerRequest, FindDinerResponse
from palate_functions.schemas.dish_lists import IsoDate
from palate_functions.schemas.venues import (
    MenuView,
    PutMenuRequest,
    PutVenueRequest,
    SoldOutRequest,
    SoldOutResponse,
    VenueList,
    VenueSummary,
    VenueView,
    build_menu_items,
)

handler = ApiResolver(max_body_bytes=1024 * 1024)


@handler.post("/v1/admin/diners", summary="Find or create the diner for one of your own users")
def resolve_user_diner(body: FindDinerRequest) -> FindDinerResponse:
    """Find or create the diner for an operator's user id."""
    app_context = handler.app_context
    diner_id, created = find_or_create_diner(app_context.diners, body.user_id, app_context.clock())
    return FindDinerResponse(id=diner_id, created=created)


@handler.get("/v1/venues", summary="All venues")
def list_venues() -> VenueList:
    """List the id and name of every venue."""
    entries = handler.app_context.venues.list_entries()
    return VenueList(venues=[VenueSummary(id=entry.id, name=entry.name) for entry in entries])


@handler.put("/v1/venues/<venue_id>", summary="Create or replace a venue, keeping its menu")
def put_venue(venue_id: str, body: PutVenueRequest) -> VenueView:
    """Create or replace a venue's details, keeping its menu."""
    details = VenueDetails(**{name: getattr(body, name) for name in VenueDetails.model_fields})
    handler.app_context.venues.put(venue_id, details)
    return VenueView(**dict(details), id=venue_id, url=_build_venue_url(venue_id))


@handler.get("/v1/venues/<venue_id>", summary="A venue")
def get_venue(venue_id: str) -> VenueView:
    """Return a venue's details and link."""
    details = get_menu_availability(handler.app_context, venue_id).venue_with_menu.venue.details
    return VenueView(**dict(details), id=venue_id, url=_build_venue_url(venue_id))


@handler.delete(
    "/v1/venues/<venue_id>", summary="Remove a venue, its menu and its keys", status_code=204
)
def remove_venue(venue_id: str) -> Response[None]:
    """Delete a venue with its menu and keys."""
    handler.app_context.venues.remove(venue_id)
    return Response(204)


@handler.get("/v1/venues/<venue_id>/qr", summary="The venue's link as a QR code, in SVG")
def get_venue_qr_code(venue_id: str) -> Response[str]:
    """Render the venue's link as an SVG QR code."""
    svg_buffer = io.BytesIO()
    segno.make_qr(get_venue(venue_id).url, error="q").save(
        svg_buffer, "svg", scale=8, light="white"
    )
    return Response(200, "image/svg+xml", svg_buffer.getvalue().decode())


@handler.put("/v1/venues/<venue_id>/menu", summary="Replace the menu")
def put_menu(venue_id: str, body: PutMenuRequest) -> MenuView:
    """Replace the venue's menu, and return it."""
    set_menu_dishes(handler.app_context, venue_id, body.dishes)
    return get_menu(venue_id)


@handler.get("/v1/venues/<venue_id>/menu", summary="The menu, and what of it is served")
def get_menu(venue_id: str, day: Annotated[IsoDate | None, Query()] = None) -> MenuView:
    """Return the menu with its availability now, or on `day`."""
    availability = get_menu_availability(handler.app_context, venue_id, day)
    return MenuView(
        status=availability.status,
        dishes=build_menu_items(availability) if availability.listings else [],
    )


@handler.put("/v1/venues/<venue_id>/sold-out", summary="Switch a dish off, or on again")
def put_sold_out(venue_id: str, body: SoldOutRequest) -> SoldOutResponse:
    """Mark a dish as sold out until the next morning, or as available."""
    until = set_sold_out(handler.app_context, venue_id, body.dish, body.sold_out)
    return SoldOutResponse(**dict(body), until=until)


def _build_venue_url(venue_id: str) -> str:
    return f"{handler.origin}/#venue={venue_id}"
