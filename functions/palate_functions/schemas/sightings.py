"""Sightings, the recommendations at nearby venues, and location consent."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Self

from pydantic import Field, StrictBool, field_validator, model_validator

from palate.common.base_models import FrozenModel
from palate.models.meal_context import ContextValues
from palate.models.venue import MAX_RADIUS_METRES, VenueId
from palate.recommender.query import CourseChoice
from palate.recommender.recommend import RecommendedDish
from palate.services.venue_recommendations import (
    VenueRecommendations,
)
from palate.venues.availability import AvailabilityStatus
from palate.venues.observations import (
    BeaconSignal,
    LocationObservation,
    PositionFix,
    parse_beacon_signals,
)
from palate_functions.schemas.dish_lists import IsoDate
from palate_functions.schemas.dishes import RecommendedDishView


class VenueRecommendationsView(FrozenModel):
    """A venue and the dishes that it offers this diner."""

    id: str = Field(description="The venue's id.")
    name: str = Field(description="The venue's name.")
    status: AvailabilityStatus = Field(description="Whether the venue is serving.")
    distance_m: int | None = Field(
        description="The distance in metres, if the venue was found by position."
    )
    dishes: list[RecommendedDishView] = Field(
        description="At a table, the dishes to share. Otherwise the same as `yours`."
    )
    yours: list[RecommendedDishView] = Field(description="The best dishes for this diner alone.")
    held_back: int = Field(
        description="The number of dishes that this diner's own restrictions hide."
    )
    notes: list[str] = Field(description="Why a list is empty, and how restrictions were applied.")

    @classmethod
    def from_venue_result(cls, result: VenueRecommendations) -> "VenueRecommendationsView":
        """Build the view of one venue's recommendations."""
        (venue_with_menu, metres), status, recommendations = result
        own_dishes = build_dish_views(recommendations.own)
        return VenueRecommendationsView(
            id=venue_with_menu.venue.id,
            name=venue_with_menu.venue.details.name,
            status=status,
            distance_m=None if metres is None else round(metres),
            dishes=own_dishes
            if recommendations.shared is recommendations.own
            else build_dish_views(recommendations.shared),
            yours=own_dishes,
            held_back=recommendations.hidden_count,
            notes=recommendations.notes,
        )


def build_dish_views(dishes: Sequence[RecommendedDish]) -> list[RecommendedDishView]:
    """Build the view of each of `dishes`."""
    return list(map(RecommendedDishView.from_recommended_dish, dishes))


class SightingPayload(FrozenModel):
    """A link's venue, beacons or a position. Of several, the first to find a venue counts."""

    venue: VenueId | None = Field(None, description="The venue's id, as in a venue's link.")
    beacons: list[BeaconSignal] | None = Field(
        None, max_length=100, description="The beacons in range."
    )
    location: PositionFix | None = Field(None, description="The device's position.")
    accuracy_m: float | None = Field(
        None, ge=0, description="The position's accuracy in metres, as in `location`."
    )

    @field_validator("beacons", mode="before")
    @classmethod
    def _drop_invalid_beacons(cls, value: Any) -> Any:
        """Keep the input if no beacon is valid, so that validation reports the client's error."""
        return (isinstance(value, list) and parse_beacon_signals(value)) or value

    @model_validator(mode="after")
    def _require_location_source(self) -> Self:
        if self.venue is None and self.beacons is None and self.location is None:
            raise ValueError("Give beacons, a location or a venue")
        return self

    def to_sighting(self, within_m: float | None = None) -> LocationObservation:
        """Convert to an observation. `within_m` is a search radius around the position."""
        fix = self.location
        if fix and self.accuracy_m:
            fix = fix.model_copy(update={"accuracy_m": self.accuracy_m})
        return LocationObservation(
            [self.venue] if self.venue else [], self.beacons or (), fix, within_m
        )


class SightingRequest(SightingPayload):
    """A sighting from the diner's own app, and the dishes to return for it."""

    limit: int = Field(10, ge=1, le=100, description="The maximum number of dishes for each venue.")
    course: CourseChoice = Field(None, description="Meals first, unless this says otherwise.")
    context: ContextValues = Field({}, description="The context of the meal, as names and values.")
    day: IsoDate | None = Field(None, description="Preview this date's menu.")
    within_m: float | None = Field(
        None, gt=0, le=MAX_RADIUS_METRES, description="Search this far around the location."
    )
    background: bool = Field(False, description="The diner did not ask: see `notify`.")


class SightingResponse(FrozenModel):
    """The venues near a diner."""

    venues: list[VenueRecommendationsView] = Field(
        description="The venues where every member has something to eat come first, and then "
        "the nearest."
    )
    table: str | None = Field(description="The table's id, if the diner shares one.")
    notify: bool = Field(
        description="Whether a `background` sighting warrants a notification. False during the "
        "cooldown."
    )
    checked: str = Field(
        description="What Palate's checks do and do not cover. Show it with the dishes."
    )


class InboxItem(VenueRecommendationsView):
    """A venue that the diner recently passed."""

    at: datetime = Field(description="When the notification was created.")
    expires_at: datetime = Field(description="When it leaves the inbox.")


class InboxView(FrozenModel):
    """The venues that a diner recently passed."""

    venues: list[InboxItem] = Field(
        description="The newest first, with what each venue offers now."
    )
    table: str | None = Field(description="The table's id, if the diner shares one.")
    checked: str = Field(
        description="What Palate's checks do and do not cover. Show it with the dishes."
    )


class LocationSharingConsent(FrozenModel):
    """A diner's consent to location events."""

    enabled: StrictBool = Field(
        description="Whether other services may report this diner's position."
    )


class OwnTracksCredentials(FrozenModel):
    """The settings that OwnTracks needs in HTTP mode."""

    url: str = Field(description="The address to which OwnTracks posts.")
    username: str = Field(description="The user name for Basic authentication.")
    password: str = Field(
        description="The password. It is shown once, and replaces any earlier one."
    )
