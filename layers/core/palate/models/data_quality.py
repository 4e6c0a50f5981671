"""The data quality issues that an import found, kept in the snapshot as they are slow to find."""

from pydantic import Field

from palate.common.base_models import FrozenModel, StoredModel
from palate.models.nutrients import Nutrient

# For each kind of issue. Dishes beyond this number are only counted.
MAX_LISTED_EXAMPLES = 100


class DishReference(FrozenModel):
    """A dish's id and title."""

    id: str = Field(description="The dish's id.")
    title: str = Field(description="The dish's title.")


class DishIssue(DishReference):
    """A dish that has a data quality issue."""

    reason: str = Field(description="Details of the issue, or empty.")


class IssueSummary(FrozenModel):
    """The dishes that have one kind of issue."""

    dishes: int = Field(description="The number of dishes with the issue.")
    first: tuple[DishIssue, ...] = Field(description="The first hundred of them.")


class UnrecognisedPhrase(FrozenModel):
    """A phrase that hides dishes from diners with an allergy or a diet."""

    phrase: str = Field(description="The words that the vocabulary lacks.")
    dishes: int = Field(description="The number of dishes that have the phrase.")
    example: DishReference = Field(description="One of those dishes.")


class UnrecognisedPhraseSummary(FrozenModel):
    """The phrases of a catalog that the vocabulary lacks."""

    dishes: int = Field(description="The number of dishes with any such phrase.")
    phrases: int = Field(description="The number of distinct phrases.")
    commonest: tuple[UnrecognisedPhrase, ...] = Field(
        description="The hundred phrases that occur in the most dishes."
    )


class DataQualityReport(StoredModel):
    """The issues of a catalog's data, by kind."""

    unrecognised: UnrecognisedPhraseSummary = Field(
        description="Phrases that the vocabulary lacks."
    )
    without_ingredients: IssueSummary = Field(description="Dishes that list no ingredients.")
    contradicted_claims: IssueSummary = Field(
        description="Dishes whose contents contradict a label."
    )
    without_nutrition: IssueSummary = Field(description="Dishes with no nutrient values.")
    implausible_nutrition: IssueSummary = Field(description="Dishes with an implausible value.")
    believable: dict[Nutrient, int] = Field(description="The dishes with a believable amount.")
    rejected_photos: IssueSummary | None = Field(
        description="Null if a release that did not record them imported the dishes."
    )
