"""Participation in the study."""

from pydantic import Field, StrictBool

from palate.common.base_models import FrozenModel
from palate.services.study import (
    ParticipationState,
)
from palate_functions.schemas.dish_lists import DishId
from palate_functions.schemas.dishes import DishPreview


class StudyProgressView(FrozenModel):
    """A diner's progress in the study."""

    state: ParticipationState = Field(description="The stage that the diner has reached.")
    dish: DishPreview | None = Field(
        description='The next dish to judge, while `state` is "judging".'
    )
    judged: int = Field(description="The number of dishes judged.")
    total: int = Field(description="The number of dishes drawn for the diner.")


class StudyConsentRequest(FrozenModel):
    """A diner's answer to the invitation."""

    consent: StrictBool = Field(
        description="True to take part. False declines, or withdraws and deletes the verdicts."
    )


class StudyVerdictRequest(FrozenModel):
    """A diner's verdict on a dish of the study."""

    dish: DishId = Field(description="The dish's id.")
    yummy: StrictBool = Field(description="Whether the diner would like to eat the dish.")


class StudyStatusRequest(FrozenModel):
    """A request to open or close the study."""

    open: StrictBool = Field(description="Whether diners can take part.")
