"""Routes for sightings from a diner's own app, the inbox and location consent."""

from datetime import UTC, datetime

from palate.models.meal_context import MealContext
from palate.recommender.explain import CHECK_SCOPE_DISCLAIMER
from palate.recommender.query import RecommendationQuery
from palate.services.notifications import (
    create_tracker_secret,
    handle_sighting,
    load_inbox,
    set_location_sharing,
)
from palate_functions.beacon.function import handler
from palate_functions.http.telemetry import emit_count_metric
from palate_functions.schemas.sightings import (
    InboxItem,
    InboxView,
    LocationSharingConsent,
    OwnTracksCredentials,
    SightingRequest,
    SightingResponse,
    VenueRecommendationsView,
)


@handler.post("/v1/diners/<diner_id>/sightings", summary="The dishes of the venues that are near")
def report_sighting(diner_id: str, body: SightingRequest) -> SightingResponse:
    """Recommend dishes at the venues near the diner."""
    result = handle_sighting(
        handler.app_context,
        handler.diner,
        body.to_sighting(body.within_m),
        RecommendationQuery(count=body.limit, course=body.course),
        MealContext(context=body.context),
        preview=body.day,
        is_background=body.background,
        required_venue_id=None if body.beacons or body.location else body.venue,
    )
    emit_count_metric("Sightings")
    return SightingResponse(
        venues=list(map(VenueRecommendationsView.from_venue_result, result.venues)),
        table=result.group_id,
        notify=result.is_notified,
        checked=CHECK_SCOPE_DISCLAIMER,
    )


@handler.get("/v1/diners/<diner_id>/inbox", summary="The venues that this diner lately passed")
def get_inbox(diner_id: str) -> InboxView:
    """List the venues of the diner's unexpired notifications."""
    inbox = load_inbox(handler.app_context, handler.diner)
    items = [
        InboxItem(
            **dict(VenueRecommendationsView.from_venue_result(result)),
            at=datetime.fromtimestamp(notification.at, UTC),
            expires_at=datetime.fromtimestamp(notification.expires, UTC),
        )
        for notification, result in inbox.items
    ]
    return InboxView(venues=items, table=inbox.group_id, checked=CHECK_SCOPE_DISCLAIMER)


@handler.get("/v1/diners/<diner_id>/location-sharing", summary="Whether the diner has opted in")
def get_location_sharing(diner_id: str) -> LocationSharingConsent:
    """Return whether other services may report the diner's position."""
    return LocationSharingConsent(enabled=handler.diner.sharing.enabled)


@handler.put("/v1/diners/<diner_id>/location-sharing", summary="Opt in, or out and empty the inbox")
def update_location_sharing(
    diner_id: str, consent: LocationSharingConsent
) -> LocationSharingConsent:
    """Set the diner's consent to location events."""
    set_location_sharing(handler.app_context, handler.diner, consent.enabled)
    return consent


@handler.post(
    "/v1/diners/<diner_id>/location-sharing/owntracks",
    summary="A password with which OwnTracks can report this diner's position, and nothing else",
    status_code=201,
)
def create_owntracks_credentials(diner_id: str) -> OwnTracksCredentials:
    """Create an OwnTracks password, replacing any earlier one."""
    secret = create_tracker_secret(handler.app_context.diners, handler.diner)
    url = f"{handler.origin}/v1/webhooks/owntracks"
    return OwnTracksCredentials(url=url, username="palate", password=secret.text)
