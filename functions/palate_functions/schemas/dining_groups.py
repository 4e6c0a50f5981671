"""Dining groups, which the API calls tables."""

from datetime import datetime

from pydantic import Field

from palate.common.base_models import FrozenModel
from palate.models.venue import VenueId
from palate.recommender.query import CourseChoice
from palate.venues.availability import AvailabilityStatus
from palate_functions.http.qr import QrRows
from palate_functions.schemas.dish_lists import IsoDate
from palate_functions.schemas.dishes import RecommendedDishView


class JoinDiningGroupRequest(FrozenModel):
    """A request to join a table."""

    code: str = Field(max_length=40, description="The table's invitation code.")


class DiningGroupView(FrozenModel):
    """A table: diners who get recommendations together."""

    id: str = Field(description="The table's id.")
    members: int = Field(description="The number of diners at the table.")
    expires_at: datetime = Field(description="When the table closes.")
    code: str | None = Field(description="The invitation code, or null once it has expired.")
    code_expires_at: datetime = Field(description="When the invitation code expires.")
    url: str | None = Field(
        description="A link that joins the table, or null once the code has expired."
    )
    qr: QrRows | None = Field(
        description="The QR code of `url`, or null once the code has expired."
    )
    warning: str = Field(description="What the other members may infer about a diner.")


class DiningGroupList(FrozenModel):
    """The tables at which a diner sits."""

    tables: list[DiningGroupView] = Field(description="At most one table.")
    warning: str = Field(
        description="A privacy warning. Show it before the diner opens or joins a table."
    )


class GroupRecommendationParameters(FrozenModel):
    """The query parameters of a table's recommendations."""

    venue: VenueId | None = Field(
        None, description="The venue's id. Without one, dishes come from the catalog."
    )
    limit: int = Field(10, ge=1, le=100, description="The maximum number of dishes in each list.")
    course: CourseChoice = Field(None, description="The course to recommend. The default is meals.")
    day: IsoDate | None = Field(
        None, description="The date on which the dishes are to be served. The default is today."
    )


class GroupRecommendationsView(FrozenModel):
    """Recommendations for a table. All reasons and notes concern only the caller."""

    shared: list[RecommendedDishView] = Field(description="The best dishes for the table to share.")
    yours: list[RecommendedDishView] = Field(description="The best dishes for the caller alone.")
    status: AvailabilityStatus = Field(
        description='Whether the venue is serving; "open" for the catalog.'
    )
    held_back: int = Field(
        description="The number of dishes that the caller's own restrictions hide."
    )
    notes: list[str] = Field(
        description="Why a list is empty, and how the caller's restrictions were applied."
    )
    checked: str = Field(
        description="What Palate's checks do and do not cover. Show it with the dishes."
    )
