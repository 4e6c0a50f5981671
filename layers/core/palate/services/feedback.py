"""Validate and record a diner's feedback on a dish."""

from dataclasses import replace
from typing import Annotated, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from palate.common.errors import InvalidInputError, NotFoundError
from palate.context import AppContext
from palate.models.diner import Diner
from palate.models.feedback import EventKind, FeedbackEvent
from palate.models.meal_context import MealContext
from palate.models.venue import VenueId
from palate.services.dish_lookup import locate_dish

# A time without a zone may be this far ahead of UTC.
_MAX_FUTURE_SECONDS = 24 * 3600


class FeedbackRequest(MealContext):
    """A `rating`, or the `event` "chose" or "dismissed"."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    dish: Annotated[str, StringConstraints(max_length=300)] = Field(description="The dish's id.")
    venue: VenueId | None = Field(None, description="The venue on whose menu the dish is.")
    event: EventKind = Field("rated", description="The kind of feedback.")
    rating: float | None = Field(
        None,
        ge=1,
        le=5,
        strict=True,
        description='The rating from 1 to 5. Give it only with the event "rated".',
    )
    id: Annotated[str, StringConstraints(pattern=r"^[ -~]{1,64}$")] | None = Field(
        None, description="Your own id for the event, which makes retries idempotent."
    )

    @model_validator(mode="after")
    def _validate_rating_or_event(self) -> Self:
        if (self.event == "rated") != (self.rating is not None):
            raise ValueError(
                'Give either a rating from 1 to 5, or the event "chose" or "dismissed"'
            )
        return self


def record_feedback(
    app_context: AppContext, diner: Diner, request: FeedbackRequest
) -> tuple[Diner, bool]:
    """Store the event, and return the updated diner and whether the event was new."""
    now, time_zone, venue_context = app_context.clock(), diner.profile.time_zone, {}
    try:
        dishes, row, venue = locate_dish(app_context, request.dish, request.venue)
    except NotFoundError as error:
        hint = "" if request.venue else " For a venue's own dish, give the venue."
        raise InvalidInputError(f"{error}{hint}") from None
    if venue:
        time_zone, venue_context = (
            venue.details.time_zone or time_zone,
            {"venue": venue.id.casefold()},
        )
    key, (timestamp, context) = int(dishes.keys[row]), request.resolve(time_zone, now)
    if timestamp > now + _MAX_FUTURE_SECONDS:
        raise InvalidInputError("at is in the future.")
    event = FeedbackEvent(
        key, request.event, request.rating, timestamp, context | venue_context, request.id
    )
    counted = False

    def add_event(diner: Diner) -> Diner:
        nonlocal counted
        # A retry may come after many other events. Only an id identifies it that late.
        past_events = app_context.diners.load_past_events(diner) if request.id else []
        feedback = diner.feedback.with_event(event, request.context, bool(request.at), past_events)
        counted = feedback is not diner.feedback
        return replace(diner, feedback=feedback)

    return app_context.diners.update(diner, add_event), counted
