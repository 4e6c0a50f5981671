"""Advance a diner's picture quiz."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from palate.context import AppContext
from palate.models.diner import Diner
from palate.models.dish import Dish
from palate.models.quiz import Quiz
from palate.recommender.explain import explain_empty_result
from palate.recommender.quiz import (
    QuizController,
    drop_previous_if_finished,
)
from palate.services.dish_lookup import get_dishes
from palate.services.taste import build_taste_profile


class QuizProgress(NamedTuple):
    """A stored quiz, with the dishes of its open question."""

    quiz: Quiz
    question_count: int
    dishes: list[Dish]
    # Explains why there is no question, if the restrictions exclude every dish.
    notes: list[str]


def update_quiz(
    app_context: AppContext, diner: Diner, change: Callable[[Quiz], Quiz], pairs_only: bool
) -> QuizProgress:
    """Apply `change` to the diner's quiz, open the next question, and store the result."""
    dishes = get_dishes(app_context)
    controller: QuizController

    def apply_change(diner: Diner) -> Diner:
        nonlocal controller
        taste = build_taste_profile(app_context, diner, {})
        controller = QuizController(dishes, diner.profile, taste, pairs_only)
        quiz = controller.open_question(change(diner.quiz), app_context.clock())
        return replace(diner, quiz=drop_previous_if_finished(quiz))

    quiz = app_context.diners.update(diner, apply_change).quiz
    restriction_result = controller.restriction_result
    allowed = restriction_result.allowed
    return QuizProgress(
        quiz,
        controller.count_questions(quiz),
        [dishes.get_dish(row) for row in dishes.find_rows(quiz.open)[0]],
        [] if allowed.any() else [explain_empty_result(dishes, restriction_result, allowed)],
    )
