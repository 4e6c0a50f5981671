"""The parameters that filter and paginate a list of dishes."""

import re
from datetime import date
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, field_validator

from palate.common.base_models import FrozenModel
from palate.models.meal_context import VALID_YEARS, MealContext
from palate.recommender.query import CourseChoice, RecommendationQuery
from palate_functions.schemas.dishes import MAX_DISHES

MAX_OFFSET = 100_000
DishId = Annotated[str, StringConstraints(max_length=300)]
_MAX_DISH_IDS = 1000


def _validate_date_format(value: Any) -> Any:
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", text := str(value)) or int(text[:4]) not in VALID_YEARS:
        raise ValueError("Write a date of our time, as in 2027-01-31")
    return value


IsoDate = Annotated[date, BeforeValidator(_validate_date_format)]


class DishListParameters(FrozenModel):
    """The filters and pagination of a list of dishes."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    limit: int = Field(10, ge=1, le=MAX_DISHES, description="The maximum number of dishes.")
    offset: int = Field(0, ge=0, le=MAX_OFFSET, description="The number of dishes to skip.")
    cursor: str | None = Field(
        None,
        pattern=r"^\d{1,6}-\d{1,10}-\d{1,5}$",
        description="The `next` of the page before, with the rest of that request unchanged.",
    )
    course: CourseChoice = Field(None, description="The course to recommend. The default is meals.")
    new: bool = Field(False, description="Leave out what was lately rated or chosen.")
    among: list[DishId] | None = Field(
        None, max_length=_MAX_DISH_IDS, description="Rank only the dishes with these ids."
    )
    exclude: list[DishId] = Field([], max_length=_MAX_DISH_IDS, description="Leave out these ids.")
    tags: list[DishId] = Field([], max_length=20, description="A dish must have all of them.")
    search: str = Field("", max_length=200, description="A dish must have all of these words.")
    max_price: float | None = Field(
        None, ge=0, description="Leave out dishes that cost more than this."
    )
    max_minutes: int | None = Field(
        None, ge=0, le=1_000_000, description="Leave out dishes that take longer than this to make."
    )
    day: IsoDate | None = Field(
        None, description="When the dishes are to be served; today by default."
    )

    def to_query(self, offset: int) -> RecommendationQuery:
        """Build the recommender's query for the page that starts at `offset`."""
        filter_names = {"course", "among", "exclude", "tags", "max_price", "max_minutes", "day"}
        filters = {name: getattr(self, name) for name in filter_names}
        if search := self.search.strip():
            filters |= {"search": search, "course": self.course or "any"}
        return RecommendationQuery(count=self.limit, skip=offset, only_new=self.new, **filters)


class DishListQueryParameters(DishListParameters):
    """The same filters in a query string, where lists may be comma-separated."""

    @field_validator("among", "exclude", "tags", mode="before")
    @classmethod
    def _split_comma_separated(cls, value: Any) -> Any:
        texts = [value] if isinstance(value, str) else value
        return texts and [
            item.strip() for text in texts for item in text.split(",") if item.strip()
        ]


class SimilarDishParameters(DishListQueryParameters):
    """The filters, and the dish to which the results should be similar."""

    dish: DishId = Field(description="The id of the dish that the others should be like.")


class RecommendationRequest(DishListParameters, MealContext):
    """The filters and the meal's context.

    They are in a body, because a context may say where a diner is or how they feel.
    """


class PageCursor(NamedTuple):
    """A page's offset, and the time and feedback event count at the list's first page."""

    offset: int
    now: int
    event_count: int

    def __str__(self) -> str:
        return "-".join(map(str, self))

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse the text that `str(cursor)` returns."""
        return cls(*map(int, text.split("-")))
