"""Handle sightings, location events and location consent, and rate-limit notifications."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from math import inf
from typing import NamedTuple

from palate.common.base_models import StoredModel
from palate.common.errors import ConflictError, NotFoundError
from palate.context import AppContext
from palate.models.credentials import Secret, generate_id
from palate.models.diner import Diner
from palate.models.location import LocationSharing, LocationState, VenueNotification
from palate.models.meal_context import MealContext
from palate.recommender.query import RecommendationQuery
from palate.repositories.diners import DinerRepository
from palate.repositories.storage_keys import get_processed_event_key
from palate.repositories.webhooks import WebhookDelivery, load_webhook_settings
from palate.services.dish_lookup import get_menu_rules
from palate.services.venue_recommendations import (
    VenueRecommendations,
    load_group_members,
    locate_venues,
    recommend_at_venues,
)
from palate.storage.documents import Document
from palate.venues.observations import LocationObservation, NearbyVenue

# After this long, the diner has probably left. A sender's clock may be ahead by half of it.
MAX_EVENT_AGE_SECONDS = 600
# The limit within one cooldown, for a diner who passes many venues.
MAX_NOTIFICATIONS = 10


class LocationEvent(NamedTuple):
    """A location report from any external service."""

    # The sender's id for the event, which is the same in a redelivery.
    id: str
    at: float
    sighting: LocationObservation
    is_exit: bool = False


def handle_location_event(
    app_context: AppContext, diner: Diner | None, event: LocationEvent
) -> bool:
    """Process a fresh entry event once, if the diner consented. Return whether it notified them."""
    now, documents = app_context.clock(), app_context.documents
    is_fresh = -MAX_EVENT_AGE_SECONDS / 2 <= now - event.at <= MAX_EVENT_AGE_SECONDS
    if diner is None or event.is_exit or not is_fresh:
        return False
    dedup_marker = Document(
        *get_processed_event_key(diner.id, event.id),
        StoredModel().model_dump_json(),
        expires=int(now) + 2 * MAX_EVENT_AGE_SECONDS,
    )
    # An event from before the diner's consent is also ignored when it is redelivered.
    if event.at < (diner.sharing.since or inf) or documents.get(dedup_marker.pk, dedup_marker.sk):
        return False
    nearby = locate_venues(app_context.venues, get_menu_rules(app_context), event.sighting)
    if not nearby:
        return False
    members, _ = load_group_members(app_context, diner)
    # The id derives from the event, so that a redelivery after a failure finds the existing
    # notification and queues its webhook.
    notification_id = hashlib.sha256(f"{dedup_marker.pk} {event.at}".encode()).hexdigest()[:24]
    try:
        results = recommend_at_venues(
            app_context, members, nearby, RecommendationQuery(count=1), MealContext()
        )
        notification = notify_diner(
            app_context, diner, results, needs_consent=True, notification_id=notification_id
        )
    except NotFoundError:  # The diner was erased concurrently.
        return False
    if notification and load_webhook_settings(documents).target:
        with suppress(ConflictError):
            app_context.outbox.add(WebhookDelivery(diner=diner.id, notice=notification.id))
    with suppress(ConflictError):
        documents.commit(dedup_marker)
    return notification is not None


def notify_diner(
    app_context: AppContext,
    diner: Diner,
    results: Sequence[VenueRecommendations],
    needs_consent: bool,
    notification_id: str = "",
) -> VenueNotification | None:
    """Add the best venue of `results` to the inbox, and return the notification or None.

    Nothing is added if any of these venues is already in the inbox, so a diner within range of
    several venues is notified once. With `needs_consent`, location sharing must be enabled.
    """
    now = app_context.clock()
    best = next((result for result in results if result.recommendations.own), None)
    if best is None:
        return None
    nearby_venue_ids = {result.nearby.venue_with_menu.venue.id for result in results}
    notification = VenueNotification(
        id=notification_id or generate_id(), venue=best.nearby.venue_with_menu.venue.id, at=int(now)
    )

    def add_notification(diner: Diner) -> Diner:
        location_state = diner.outing.drop_expired(now)
        is_suppressed = len(location_state.notices) >= MAX_NOTIFICATIONS or any(
            earlier.venue in nearby_venue_ids or earlier.id == notification.id
            for earlier in location_state.notices
        )
        if is_suppressed or (needs_consent and not diner.sharing.enabled):
            return diner
        return replace(
            diner,
            outing=LocationState(
                notices=(*location_state.notices, notification), seat=location_state.seat
            ),
        )

    notifications = app_context.diners.update(diner, add_notification).outing.notices
    return next((stored for stored in notifications if stored.id == notification.id), None)


def set_location_sharing(app_context: AppContext, diner: Diner, enabled: bool) -> None:
    """Set the diner's consent. Opting out empties the inbox and discards pending webhooks."""
    now = int(app_context.clock())

    def apply_sharing(diner: Diner) -> Diner:
        since = (diner.sharing.since or now) if enabled else None
        sharing = LocationSharing(since=since, tracker=diner.sharing.tracker)
        location_state = diner.outing if enabled else LocationState(seat=diner.outing.seat)
        return replace(diner, sharing=sharing, outing=location_state)

    app_context.diners.update(diner, apply_sharing)
    if not enabled:
        app_context.outbox.discard([notification.id for notification in diner.outing.notices])


def create_tracker_secret(diners: DinerRepository, diner: Diner) -> Secret:
    """Create the diner's OwnTracks password, replacing any earlier one."""
    secret = Secret.generate("tracker", diner.id)

    def set_tracker_credential(diner: Diner) -> Diner:
        sharing = LocationSharing(since=diner.sharing.since, tracker=secret.to_credential())
        return replace(diner, sharing=sharing)

    diners.update(diner, set_tracker_credential)
    return secret


class SightingResult(NamedTuple):
    """The recommendations for a sighting that the diner's own app reported."""

    venues: list[VenueRecommendations]
    group_id: str | None
    is_notified: bool


class Inbox(NamedTuple):
    """Unexpired notifications, newest first, each with the venue's current recommendations."""

    items: list[tuple[VenueNotification, VenueRecommendations]]
    group_id: str | None


def handle_sighting(
    app_context: AppContext,
    diner: Diner,
    observation: LocationObservation,
    query: RecommendationQuery,
    meal_context: MealContext,
    *,
    preview: date | None,
    is_background: bool,
    required_venue_id: str | None,
) -> SightingResult:
    """Recommend dishes at the venues near `observation`.

    A background sighting also adds a notification, unless it asks for a `preview` date's menu.
    With `required_venue_id`, finding no venue raises `NotFoundError`.
    """
    members, group_id = load_group_members(app_context, diner)
    nearby = locate_venues(app_context.venues, get_menu_rules(app_context), observation)
    if required_venue_id and not nearby:
        raise NotFoundError(f"There is no venue with the id {required_venue_id!r}.")
    results = recommend_at_venues(app_context, members, nearby, query, meal_context, preview)
    notification = None
    if is_background and not preview:
        notification = notify_diner(app_context, members[0], results, needs_consent=False)
    return SightingResult(results, group_id, notification is not None)


def load_inbox(app_context: AppContext, diner: Diner) -> Inbox:
    """Return the diner's inbox, omitting venues that have been removed."""
    members, group_id = load_group_members(app_context, diner)
    newest_first = diner.outing.drop_expired(app_context.clock()).notices[::-1]
    notifications = {notification.venue: notification for notification in newest_first}
    query, items = RecommendationQuery(count=10), []
    for venue_with_menu in app_context.venues.load(
        list(notifications), get_menu_rules(app_context)
    ):
        nearby = [NearbyVenue(venue_with_menu)]
        (result,) = recommend_at_venues(app_context, members, nearby, query, MealContext())
        items.append((notifications[venue_with_menu.venue.id], result))
    return Inbox(items, group_id)
