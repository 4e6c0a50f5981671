"""Dishes in responses."""

from typing import Annotated, Literal, Self

from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import Field

from palate.catalog.photos import get_thumbnail_key
from palate.common.base_models import FrozenModel
from palate.models.dish import Course, Dish
from palate.models.nutrients import Nutrient
from palate.placeholders import build_placeholder_code
from palate.recommender.explain import CHECK_SCOPE_DISCLAIMER
from palate.recommender.query import CourseChoice
from palate.recommender.recommend import RecommendationResult, RecommendedDish

MAX_DISHES = 500
LimitParameter = Annotated[
    int, Query(ge=1, le=MAX_DISHES, description="The maximum number of dishes.")
]
CourseParameter = Annotated[
    CourseChoice, Query(description="The course to list. The default is meals.")
]


class EmptyBody(FrozenModel):
    """An empty body."""


class DishPreview(FrozenModel):
    """A dish's name and picture."""

    id: str = Field(description="The dish's id.")
    title: str = Field(description="The dish's name.")
    image: str = Field(description="The path of the dish's photo, or of a drawn placeholder.")

    @classmethod
    def from_dish(cls, dish: Dish) -> "DishPreview":
        """Build the preview of `dish`, with a placeholder image if it has no photo."""
        image = (
            f"/v1/{get_thumbnail_key(dish.photo)}"
            if dish.photo
            else f"/v1/cards/{build_placeholder_code(dish)}.svg"
        )
        return DishPreview(id=dish.id, title=dish.title, image=image)


class RecommendedDishView(DishPreview):
    """A dish, with the reasons for recommending it."""

    description: str = Field(description="The dish's description, which may be empty.")
    cuisine: str = Field(description="The dish's cuisine, which may be empty.")
    course: Course = Field(description="The dish's course.")
    ingredients: tuple[str, ...] = Field(description="The ingredient lines, as plain text.")
    nutrition: dict[Nutrient, float | None] = Field(
        description="The amount of each nutrient, or null where it is not known."
    )
    nutrition_per: Literal["serving", "100g"] = Field(
        description="The quantity of food to which `nutrition` refers."
    )
    nutrition_quality: Literal["stated", "estimated", "incomplete"] = Field(
        description="Whether `nutrition` was stated by the source, estimated or is incomplete."
    )
    url: str | None = Field(description="The address of the dish's source, if known.")
    minutes: int | None = Field(description="The time that the dish takes to make, if known.")
    servings: float | None = Field(
        description="The number of servings that the recipe makes, if known."
    )
    price: float | None = Field(description="The price in `currency`, if known.")
    role_prices: dict[str, float] = Field(
        description="Prices by customer role, such as student or staff."
    )
    currency: str = Field(description="The currency of the prices, which may be empty.")
    reasons: list[str] = Field(description="Why the dish is recommended to this diner.")
    notes: list[str] = Field(description="What this diner should know about the dish.")

    @classmethod
    def from_recommended_dish(cls, recommended: RecommendedDish) -> Self:
        """Build the view of one result of the recommender."""
        dish = recommended.dish
        return cls(
            **dict(DishPreview.from_dish(dish)),
            description=dish.description,
            cuisine=dish.cuisine,
            course=recommended.course,
            ingredients=dish.plain_ingredients,
            nutrition=dish.nutrition.display_amounts,
            nutrition_per=dish.nutrition.per,
            nutrition_quality=dish.nutrition.quality,
            url=dish.url,
            minutes=dish.minutes,
            servings=dish.servings,
            price=dish.price,
            role_prices=dish.role_prices,
            currency=dish.currency,
            reasons=recommended.reasons,
            notes=recommended.notes,
        )


class DishList(FrozenModel):
    """A ranked list of dishes."""

    dishes: list[RecommendedDishView] = Field(description="The dishes, in rank order.")
    notes: list[str] = Field(
        description="Why the list is empty, and how restrictions and goals were applied."
    )
    checked: str = Field(
        description="What Palate's checks do and do not cover. Show it with the dishes."
    )

    @classmethod
    def from_recommendation(cls, recommendation: RecommendationResult) -> "DishList":
        """Build the view of the recommender's results."""
        dishes = list(map(RecommendedDishView.from_recommended_dish, recommendation.offers))
        return DishList(dishes=dishes, notes=recommendation.notes, checked=CHECK_SCOPE_DISCLAIMER)
