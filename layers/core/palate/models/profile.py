"""What a diner must not eat, and what they aim for."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from palate.common.base_models import FrozenModel, StoredModel
from palate.common.text import tokenize_words
from palate.models.goals import Goals
from palate.models.meal_context import TimeZone
from palate.models.nutrient_limits import NutrientLimit
from palate.models.nutrients import Nutrient
from palate.models.verdicts import Allergen, Diet

MAX_PHRASES = 100

ActorKind = Literal["diner", "dietitian", "operator"]


class DietPolicy(StrEnum):
    """Which dishes count as fitting a diet. Allergies have no such choice."""

    STANDARD = "standard"
    ALLOW_MAYBE = "allow_maybe"
    DECLARED_ONLY = "declared_only"


def _validate_has_words(phrase: str) -> str:
    if not tokenize_words(phrase):
        raise ValueError("It holds no letter or digit")
    return phrase


def _reject_string(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError(f'Give a list, such as ["{value[:40]}"]')
    return value


T = TypeVar("T")
UniqueTuple = Annotated[
    tuple[T, ...],
    Field(max_length=MAX_PHRASES),
    BeforeValidator(_reject_string),
    AfterValidator(lambda items: tuple(dict.fromkeys(items))),
]
RestrictionPhrase = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=80),
    AfterValidator(_validate_has_words),
]


class Restrictions(FrozenModel):
    """Hard rules, which are never traded for taste or goals."""

    diets: UniqueTuple[Diet] = Field(default=(), description="Diets that every dish must fit.")
    diet_policy: DietPolicy = Field(
        default=DietPolicy.STANDARD, description="Which diet verdicts are accepted."
    )
    allergens: UniqueTuple[Allergen] = Field(
        default=(), description="Allergens that no dish may contain."
    )
    avoid: UniqueTuple[RestrictionPhrase] = Field(
        default=(), description="Other foods that no dish may contain."
    )
    limits: dict[Nutrient, NutrientLimit] = Field(default={}, description="For one serving.")
    daily_limits: dict[Nutrient, NutrientLimit] = Field(
        default={}, description="For a day of a meal plan."
    )
    required_tags: UniqueTuple[RestrictionPhrase] = Field(
        default=(), description="Tags that every dish must have."
    )

    @property
    def rules(self) -> dict[str, Any]:
        """The restriction fields by name, without those that a subclass adds."""
        return {name: getattr(self, name) for name in Restrictions.model_fields}

    @property
    def origin(self) -> str | None:
        """A phrase that says who set the restrictions, or None if the diner did."""
        return None


class Survey(Restrictions):
    """A diner's own restrictions and goals. In an update, an omitted field is unchanged."""

    goals: Goals = Field(default={}, description="The direction wanted for each nutrient.")
    time_zone: TimeZone | None = Field(default=None, description="The diner's IANA time zone.")


class RestrictionSet(Restrictions):
    """Restrictions with their author. A survey changes only the diner's own set."""

    author: Literal["diner", "dietitian", "record"] = Field(
        default="diner", description="Where the set came from."
    )
    id: str = Field(default="", description="The set's id; empty for the diner's own.")
    set_by: ActorKind = Field(default="diner", description="The kind of caller who stored it.")
    dietitian: str | None = Field(
        default=None, description="The id of the dietitian who set it, if one did."
    )
    name: str = Field(default="", description="That dietitian's name.")
    note: str = Field(default="", description="The author's note to the diner.")
    at: int = Field(default=0, description="When it was set, in seconds since the epoch.")

    @property
    def origin(self) -> str | None:
        """A phrase that says who set the restrictions, or None if the diner did."""
        if self.author == "record":
            return "from the medical record"
        return None if self.author == "diner" else f"set by {self.name or 'the operator'}"


class Profile(StoredModel):
    """A diner's restriction sets and goals. A dish has to pass every set."""

    format: int = 2
    restrictions: tuple[RestrictionSet, ...] = Field(
        default=(RestrictionSet(),), description="The restriction sets, the diner's own first."
    )
    goals: Goals = Field(default={}, description="The direction wanted for each nutrient.")
    time_zone: str | None = Field(default=None, description="The diner's IANA time zone.")

    @property
    def survey(self) -> Survey:
        """The part that the diner can edit."""
        return Survey(**self.restrictions[0].rules, goals=self.goals, time_zone=self.time_zone)

    @property
    def imposed(self) -> tuple[RestrictionSet, ...]:
        """The sets from dietitians and medical records."""
        return self.restrictions[1:]

    def with_imposed_sets(self, sets: Iterable[RestrictionSet]) -> Self:
        """Return a copy in which `sets` replace all but the diner's own set."""
        return self.model_copy(update={"restrictions": (self.restrictions[0], *sets)})

    def apply_survey(self, change: Survey) -> Self:
        """Return a copy with the fields that `change` sets explicitly."""
        given = {name: getattr(change, name) for name in change.model_fields_set}
        preferences = {
            name: given.pop(name) for name in given.keys() - Restrictions.model_fields.keys()
        }
        own, *others = self.restrictions
        restrictions = (own.model_copy(update=given), *others)
        return self.model_copy(update={"restrictions": restrictions, **preferences})
