"""A menu's entry for a dish: its price, and when it is served."""

import re
from datetime import date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, NonNegativeFloat, StringConstraints, model_validator

from palate.catalog.calendar import is_served
from palate.catalog.dish_table import compute_dish_key
from palate.common.base_models import FrozenModel
from palate.models.dish import Declaration, Dish, LongText, LongTexts, Name, ShortText, ShortTexts
from palate.models.nutrients import Nutrient, Nutrition
from palate.models.opening_hours import Hours, Weekdays, get_service_day, has_hours_on

MAX_MENU_DISHES = 500
MenuDishId = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=230)]
# Matches allergen codes in a title, such as "Soup (Er,3)", which only the venue's legend defines.
# It does not match diet marks.
_ALLERGEN_CODE_PATTERN = re.compile(
    r"[(\[]\w{1,3}(?:, ?\w{1,3})+[)\]]|[⁰¹²³⁴-⁹]+"
    r"|(?<= )[(\[](?!(?i:vg?|ve|[gd]f|x?[sml])[)\]])\w\w?[)\]]"
)
_NUTRIENTS_BY_NAME = {
    name: nutrient for nutrient in Nutrient for name in (nutrient.stem, nutrient.value)
}


class ListingBase(FrozenModel):
    """A dish's price and serving times.

    Without days or hours, it is served whenever the venue is open.
    """

    id: MenuDishId = Field(description="The dish's id, unique within the menu.")
    price: NonNegativeFloat | None = Field(default=None, description="The standard price.")
    role_prices: dict[Name, NonNegativeFloat] = Field(
        {},
        max_length=10,
        description="The prices for groups such as students or staff, by group name.",
    )
    currency: ShortText = Field(default="", description="The currency of the prices.")
    days: tuple[date, ...] = Field(
        (), max_length=400, description="The individual dates on which the dish is served."
    )
    weekdays: Weekdays = Field(default=(), description="The weekdays on which the dish is served.")
    available_from: date | None = Field(
        default=None, description="The first date on which the dish is served."
    )
    available_until: date | None = Field(
        default=None, description="The last date on which the dish is served."
    )
    hours: Hours = Field(default=(), description="The serving periods, in the venue's time zone.")


class Listing(ListingBase):
    """A stored menu entry, which refers to a catalog dish or to one of the venue's own."""

    # If false, `id` refers to a catalog dish.
    is_own: bool = False
    # An own dish with the id and title of a catalog dish. It shares that dish's taste vector and
    # ratings, but its ingredients and verdicts come only from the venue.
    is_twin: bool = False

    def get_global_id(self, venue_id: str) -> str:
        """Return the dish's id across venues: qualified for an own dish that is not a twin."""
        return (
            format_qualified_id(self.id, venue_id) if self.is_own and not self.is_twin else self.id
        )

    def get_dish_key(self, venue_id: str) -> int:
        """Return the key of the dish's global id."""
        return compute_dish_key(self.get_global_id(venue_id))

    def is_served(self, day: date, moment: datetime | None) -> bool:
        """Return whether the dish is served on `day` at `moment`, or at any time if None."""
        in_hours = get_service_day(self.hours, moment) if moment else has_hours_on(self.hours, day)
        return bool(in_hours) and is_served(self, day)

    def has_ended(self, day: date) -> bool:
        """Return whether the last serving date is before `day`."""
        end_dates = [self.available_until, max(self.days, default=None)]
        return any(end_date and end_date < day for end_date in end_dates)

    @property
    def display_overrides(self) -> dict[str, Any]:
        """The fields of `Dish` that this listing overrides."""
        if self.price is None:
            return {"id": self.id}
        currency = {"currency": self.currency} if self.currency else {}
        return {"id": self.id, "price": self.price, "role_prices": self.role_prices, **currency}


def format_qualified_id(dish_id: str, venue_id: str) -> str:
    """Return the id that a venue's own dish has outside its menu."""
    return f"{dish_id}@{venue_id}"


class MenuDish(ListingBase):
    """A menu entry: the venue's own dish if it has a `title`, or else the catalog dish with `id`.

    Nutrients may also be top-level fields, such as `calories`, `protein` or `sodium_mg`.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True)

    title: Name | None = Field(
        default=None, description="The title of an own dish. Omit it to list a catalog dish."
    )
    description: LongText = Field(default="", description="A description of the dish.")
    ingredients: LongTexts = Field(default=(), description="The ingredient lines.")
    tags: ShortTexts = Field(
        default=(), description="Free-form tags. They are also read as claims."
    )
    cuisine: ShortText = Field(default="", description="The cuisine.")
    course: ShortText = Field(
        default="", description="The course. If empty, it is inferred from the other fields."
    )
    url: Annotated[str, StringConstraints(max_length=2_000, pattern="^https?://")] | None = Field(
        default=None, description="The address of a web page about the dish."
    )
    nutrition: dict[Nutrient, NonNegativeFloat | None] = Field(
        default={}, description="The amounts by nutrient. Null means unknown."
    )
    nutrition_per: Literal["serving", "100g"] = Field(
        default="serving", description="The quantity that the amounts refer to."
    )
    nutrition_quality: Literal["stated", "estimated", "incomplete"] = Field(
        default="stated",
        description="How reliable the amounts are. Only stated amounts can satisfy a nutrient "
        "limit.",
    )
    allergens: ShortTexts = Field(
        default=(), description="The allergens or foods that the dish contains."
    )
    may_contain: ShortTexts = Field(
        default=(), description="The allergens or foods that the dish may contain."
    )
    claims: ShortTexts = Field(default=(), description='Labels such as "vegan" or "nut-free".')
    declarations_complete: bool = Field(
        default=False,
        description="Whether the operator confirms that this entry names every allergen in the "
        "dish.",
    )

    @model_validator(mode="before")
    @classmethod
    def _collect_nutrients(cls, data: Any) -> Any:
        """Move top-level nutrient fields into `nutrition`."""
        if not isinstance(data, dict) or not isinstance(data.get("nutrition", {}), dict):
            return data
        other_fields = {
            name: value for name, value in data.items() if name not in _NUTRIENTS_BY_NAME
        }
        amounts = {name: data[name] for name in data.keys() - other_fields} | data.get(
            "nutrition", {}
        )
        amounts_by_nutrient = {
            _NUTRIENTS_BY_NAME.get(name, name): amount for name, amount in amounts.items()
        }
        return (
            other_fields | {"nutrition": amounts_by_nutrient}
            if amounts_by_nutrient
            else other_fields
        )

    @model_validator(mode="after")
    def _validate_title_and_dates(self) -> Self:
        own_dish_fields = self.model_fields_set - ListingBase.model_fields.keys() - {"title"}
        if self.title is None and own_dish_fields:
            raise ValueError(f"A dish with {', '.join(sorted(own_dish_fields))} needs a title")
        if self.available_until and self.available_until < (self.available_from or date.min):
            raise ValueError("available_until is before available_from")
        return self

    @property
    def listing(self) -> Listing:
        """The entry's price and serving times, as they are stored."""
        return Listing(**self._get_shared_fields(ListingBase), is_own=self.title is not None)

    @property
    def own_dish(self) -> Dish:
        """The entry as a `Dish`. It requires `title`."""
        amounts = {name: amount for name, amount in self.nutrition.items() if amount is not None}
        return Dish(
            **self._get_shared_fields(Dish)
            | {
                "nutrition": Nutrition(
                    amounts=amounts, per=self.nutrition_per, quality=self.nutrition_quality
                ),
                "declaration": Declaration(
                    contains=self._list_contained_foods(),
                    unread=tuple(_ALLERGEN_CODE_PATTERN.findall(self.title or "")),
                    may_contain=self.may_contain,
                    claims=self.claims,
                    complete=self.declarations_complete,
                ),
            }
        )

    def _list_contained_foods(self) -> tuple[str, ...]:
        """List the declared allergens, then the foods that a German title or description names."""
        # Imported on use, so that functions which only read menus do not load the parsers.
        from palate.ingredients.german_foods import find_prose_foods

        texts = (self.title or "", self.description)
        named = {food for text in texts for food in find_prose_foods(text, bool(self.ingredients))}
        declared = [name for name in self.allergens if name.lower() != "none"]
        return (*declared, *sorted(named.difference(declared)))

    def _get_shared_fields(self, model: type[FrozenModel]) -> dict[str, Any]:
        return {name: value for name, value in self if name in model.model_fields}
