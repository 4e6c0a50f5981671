"""Recommendations, feedback, the taste map and favourites."""

from typing import Literal

from pydantic import Field

from palate.common.base_models import FrozenModel
from palate.recommender.favourites import NutrientComparison
from palate_functions.schemas.dishes import DishList, DishPreview


class RecommendationPage(DishList):
    """One page of recommendations."""

    next: str | None = Field(description="The `cursor` of the following page, or null on the last.")


class FeedbackResponse(FrozenModel):
    """The result of submitting feedback."""

    counted: bool = Field(description="Whether the event was stored. False for a retry.")
    events: int = Field(description="The number of events that the diner now has.")


class TasteMapCellView(DishPreview):
    """A cell of the taste map, and the dish that it shows."""

    x: int = Field(description="The cell's column.")
    y: int = Field(description="The cell's row.")
    chance: float = Field(description="The probability that the diner likes the dish.")
    verdict: Literal["liked", "disliked"] | None = Field(
        description="The diner's own verdict on the dish, if any."
    )


class TasteMapView(FrozenModel):
    """A square grid on which similar dishes lie close together."""

    side: int = Field(description="The number of cells along each side.")
    cells: list[TasteMapCellView] = Field(description="The cells that have a dish.")
    notes: list[str] = Field(description="Why the map is empty.")


class FavouriteList(DishList):
    """The dishes that a diner liked."""

    ids: list[str] = Field(
        description="The ids of all liked dishes that pass the restrictions, regardless of `limit`."
    )
    hidden: int = Field(description="The number of liked dishes that the restrictions exclude.")
    comparison: list[NutrientComparison] = Field(
        description="The favourites' nutrition, compared with today's ten recommendations."
    )
