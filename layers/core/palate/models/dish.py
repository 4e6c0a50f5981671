"""The one dish model that every file format, snapshot and menu maps onto."""

import re
from datetime import date
from enum import StrEnum
from typing import Annotated, Literal, get_args

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, StringConstraints

from palate.common.base_models import FrozenModel
from palate.models.nutrients import Nutrition

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]
ShortText = Annotated[str, StringConstraints(max_length=300)]
LongText = Annotated[str, StringConstraints(max_length=20_000)]
ShortTexts = Annotated[tuple[ShortText, ...], Field(max_length=300)]
LongTexts = Annotated[tuple[LongText, ...], Field(max_length=500)]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)
# How a line refers to another recipe: in Markdown (name, address) or in HTML (address, name).
RECIPE_LINK = re.compile(
    r"\[([^\[\]]{1,200})\]\(([^()\s]{0,500})[^()]{0,200}\)"
    r"|<a\s[^<>]{0,200}?href=[\"']([^\"'<>]{0,500})[^<>]{0,200}>([^<>]{0,200})</a>"
)


class Course(StrEnum):
    """The part of a meal that a dish is."""

    MEAL = "meal"
    STARTER = "starter"
    SIDE = "side"
    SNACK = "snack"
    DESSERT = "dessert"
    DRINK = "drink"
    CONDIMENT = "condiment"


class Declaration(FrozenModel):
    """What the source declares about a dish, besides its ingredients."""

    # Allergens or foods, in English: "tree_nut", "spelt", "pork".
    contains: ShortTexts = ()
    may_contain: ShortTexts = ()
    # Labels such as "vegan", "not vegan" or "nut-free". Tags are read as claims too.
    claims: ShortTexts = ()
    # Words and codes that nobody could read. They leave the dish unknown.
    unread: ShortTexts = ()
    # The operator vouches that this entry names every allergen in the dish.
    complete: bool = False


class Dish(FrozenModel):
    """A recipe or menu item, as its source describes it."""

    id: Name
    title: Name
    description: LongText = ""
    ingredients: LongTexts = ()
    directions: LongTexts = ()
    tags: ShortTexts = ()
    cuisine: ShortText = ""
    # The source's own word for the course ("Main Dish"); `palate.catalog.course` interprets it.
    course: ShortText = ""
    nutrition: Nutrition = Nutrition()
    declaration: Declaration = Declaration()
    # The content hash of a stored photo, set at import.
    photo: str | None = None
    url: Annotated[str, StringConstraints(max_length=2_000)] | None = None
    # What a diner should know about this dish's data, such as why a value was set aside.
    notes: LongTexts = ()
    # From the start of preparation to the table.
    minutes: PositiveInt | None = None
    # How many servings the ingredients make. Nutrition is never for more than one.
    servings: PositiveFloat | None = None
    # What anybody pays, and what a "student", "pupil" or "employee" pays instead.
    price: NonNegativeFloat | None = None
    role_prices: dict[Name, NonNegativeFloat] = Field(default_factory=dict)
    # An ISO 4217 code, or the sign as written where several currencies share it ("$").
    currency: ShortText = ""
    # The dish is served on these dates and on these weekdays; with neither, on any day.
    days: tuple[date, ...] = ()
    weekdays: tuple[Weekday, ...] = ()
    # And only from the first of these days to the last, where either is given.
    available_from: date | None = None
    available_until: date | None = None

    @property
    def plain_ingredients(self) -> tuple[str, ...]:
        """The ingredient lines, with each link to a recipe replaced by its text."""
        return tuple(RECIPE_LINK.sub(r"\1\4", line) for line in self.ingredients)
