"""Converts quiz answers and feedback to the form that training and serving share."""

from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from palate.models.feedback import FeedbackEvent, sort_by_time
from palate.models.quiz import QuizAnswer

# An interaction's value is quantized to this many steps: the half stars from one to five.
MAX_RATING_STEP = 8


class InteractionScale(IntEnum):
    """The source of an interaction, which determines how its step is calibrated."""

    STARS = 0
    QUIZ = 1
    # The diner chose or dismissed the dish.
    DEED = 2


class Interaction(NamedTuple):
    """A diner's response to a dish, as a `step` from 0 (negative) to `MAX_RATING_STEP`."""

    dish: int
    scale: InteractionScale
    step: int
    context: Mapping[str, str]


def build_interactions(
    answers: Sequence[QuizAnswer], events: Sequence[FeedbackEvent]
) -> list[Interaction]:
    """Convert answers and events. A dish's latest rating in each context replaces the others."""
    ratings = {
        (event.dish, *sorted(event.context.items())): convert_event_to_interaction(event)
        for event in sort_by_time(events)
        if event.kind == "rated"
    }
    other_interactions = [
        convert_event_to_interaction(event) for event in events if event.kind != "rated"
    ]
    return [*_iter_quiz_interactions(answers), *ratings.values(), *other_interactions]


def convert_event_to_interaction(event: FeedbackEvent) -> Interaction:
    """Convert a rating, choice or dismissal to an interaction."""
    if event.rating is None:
        step = MAX_RATING_STEP if event.kind == "chose" else 0
        return Interaction(event.dish, InteractionScale.DEED, step, event.context)
    step = round((event.rating - 1) / 4 * MAX_RATING_STEP)
    if not event.is_favourable:  # An unfavourable rating must not round up to the middle step.
        step = min(step, MAX_RATING_STEP // 2 - 1)
    return Interaction(event.dish, InteractionScale.STARS, step, event.context)


def _iter_quiz_interactions(answers: Sequence[QuizAnswer]) -> Iterator[Interaction]:
    for answer in answers:
        liked_keys = answer.liked
        for key in answer.shown:
            yield Interaction(
                key, InteractionScale.QUIZ, MAX_RATING_STEP if key in liked_keys else 0, {}
            )
