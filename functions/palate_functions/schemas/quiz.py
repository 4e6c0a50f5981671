"""The picture quiz."""

from typing import Literal

from pydantic import Field, StrictInt

from palate.common.base_models import FrozenModel
from palate_functions.schemas.dish_lists import DishId
from palate_functions.schemas.dishes import DishPreview


class QuizQuestionView(FrozenModel):
    """The open question of a quiz, and the quiz's progress."""

    step: int = Field(description="The question's number, from 1 to `steps`.")
    steps: int = Field(description="The number of questions.")
    kind: Literal["grid", "pair"] = Field(
        description="Whether the question shows a grid or a pair of dishes."
    )
    dishes: list[DishPreview] = Field(
        description="The dishes to choose from. Empty once the quiz is `done`."
    )
    done: bool = Field(description="Whether no question is left.")
    ready: bool = Field(description="Whether more answers would change the results only a little.")
    confidence: float | None = Field(
        description="The probability that the diner likes a dish among their best ten. Null "
        "with the paper's engine."
    )
    uses_previous: bool = Field(
        description="Whether a retake has no answer yet, so that the previous quiz counts."
    )
    notes: list[str] = Field(
        description="Why there is no question, if the restrictions exclude every dish."
    )


class QuizAnswerRequest(FrozenModel):
    """The answer to a quiz question."""

    step: StrictInt = Field(ge=1, description="The `step` of the question.")
    liked: list[DishId] = Field(
        max_length=50, description='The ids of the dishes that look good; none for "neither".'
    )


class UndoAnswerRequest(FrozenModel):
    """A request to withdraw the latest answer."""

    step: StrictInt = Field(
        ge=1, description="The step to open again: the latest that was answered."
    )
