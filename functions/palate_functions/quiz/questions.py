"""The picture quiz."""

from collections.abc import Callable
from typing import Annotated, Literal

from aws_lambda_powertools.event_handler.openapi.params import Query
from aws_lambda_powertools.metrics import MetricUnit

from palate.models.quiz import Quiz
from palate.recommender.quiz import (
    apply_answer,
    clear_answers,
    remove_last_answer,
    start_retake,
    stop_quiz,
)
from palate.services.quiz import update_quiz
from palate_functions.http.telemetry import emit_count_metric, metrics
from palate_functions.quiz.function import handler
from palate_functions.schemas.dishes import DishPreview
from palate_functions.schemas.quiz import QuizAnswerRequest, QuizQuestionView, UndoAnswerRequest

PairsParameter = Annotated[bool, Query(description="Show pairs only, as on a watch.")]


@handler.get("/v1/diners/<diner_id>/quiz", summary="The open screen, the same until answered")
def get_quiz(diner_id: str, pairs: PairsParameter = False) -> QuizQuestionView:
    """Return the open question, opening one if necessary."""
    return _update_quiz(lambda quiz: quiz, pairs)


@handler.post("/v1/diners/<diner_id>/quiz/answers", summary="Answer the screen and get the next")
def submit_quiz_answer(
    diner_id: str, body: QuizAnswerRequest, pairs: PairsParameter = False
) -> QuizQuestionView:
    """Record an answer, and return the next question."""
    now = handler.app_context.clock()
    return _update_quiz(lambda quiz: apply_answer(quiz, body.step, body.liked, now), pairs)


@handler.post("/v1/diners/<diner_id>/quiz/finish", summary="Stop early, keeping the answers")
def finish_quiz(diner_id: str, pairs: PairsParameter = False) -> QuizQuestionView:
    """Stop the quiz, keeping its answers."""
    return _update_quiz(stop_quiz, pairs)


@handler.post("/v1/diners/<diner_id>/quiz/restart", summary="Forget the answers and start again")
def restart_quiz(diner_id: str, pairs: PairsParameter = False) -> QuizQuestionView:
    """Delete the answers, and return the first question."""
    return _update_quiz(clear_answers, pairs)


@handler.post(
    "/v1/diners/<diner_id>/quiz/retake",
    summary="Start again, keeping the old answers until the new quiz has one",
)
def start_quiz_retake(diner_id: str, pairs: PairsParameter = False) -> QuizQuestionView:
    """Start a new quiz. The previous answers count until it has one."""
    return _update_quiz(start_retake, pairs)


@handler.post("/v1/diners/<diner_id>/quiz/undo", summary="Take back the latest answer")
def undo_answer(
    diner_id: str, body: UndoAnswerRequest, pairs: PairsParameter = False
) -> QuizQuestionView:
    """Remove the latest answer, and reopen its question."""
    now = handler.app_context.clock()
    return _update_quiz(lambda quiz: remove_last_answer(quiz, body.step, now), pairs)


def _update_quiz(change: Callable[[Quiz], Quiz], pairs: bool) -> QuizQuestionView:
    quiz, question_count, dishes, notes = update_quiz(
        handler.app_context, handler.diner, change, pairs
    )
    _emit_quiz_metrics(handler.diner.quiz, quiz)
    return QuizQuestionView(
        step=quiz.step,
        steps=question_count,
        kind=_get_question_kind(quiz),
        dishes=list(map(DishPreview.from_dish, dishes)),
        done=not quiz.open,
        ready=quiz.settled or not quiz.open,
        confidence=quiz.confidence,
        uses_previous=quiz.effective is not quiz,
        notes=notes,
    )


def _get_question_kind(quiz: Quiz) -> Literal["grid", "pair"]:
    return "grid" if len(quiz.open) > 2 else "pair"


def _emit_quiz_metrics(before: Quiz, after: Quiz) -> None:
    if after.seed != before.seed:  # The quiz was restarted.
        return
    if before.open and after.is_finished:
        emit_count_metric("QuizzesFinished")
    if after.step > before.step and (tenths := after.answers[-1].tenths):
        metrics.add_metric(
            f"{_get_question_kind(before).title()}Seconds", MetricUnit.Seconds, tenths / 10
        )
