"""The quiz's state transitions, independent of the engine that selects its questions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from palate.catalog.dish_table import DishTable, compute_dish_key
from palate.common.arrays import Mask, Rows, find_first_rows
from palate.common.errors import ConflictError, InvalidInputError
from palate.models.dish import Course
from palate.models.profile import Profile
from palate.models.quiz import Quiz, QuizAnswer, list_shown_keys
from palate.nutrition.goals import choose_pool
from palate.preference.engine import QUESTION_SIZES, QuestionRequest
from palate.recommender.restrictions import RestrictionResult, apply_restrictions
from palate.recommender.taste_profile import TasteProfile

# Questions are drawn from a random sample of this size, which bounds the cost of a step.
MAX_CANDIDATES = 4096
_MAX_POOL_SAMPLE_SIZE = 2048
# The quiz is settled once the remaining questions' expected confidence gain is below this.
_MIN_CONFIDENCE_GAIN = 0.03
_MIN_ANSWERS = 4
# A longer response time means that the diner was away, and is recorded as 0 (unknown).
_MAX_ANSWER_DECISECONDS = 6000


@dataclass(frozen=True)
class QuizController:
    """Selects one diner's quiz questions from the dishes that they may be shown."""

    dishes: DishTable
    profile: Profile
    taste: TasteProfile
    # Ask only two-dish questions, for a display that is too small for a grid.
    pairs_only: bool = False

    @cached_property
    def restriction_result(self) -> RestrictionResult:
        """The diner's restrictions applied to the catalog."""
        return apply_restrictions(self.dishes, self.profile.restrictions)

    @cached_property
    def _eligible_mask(self) -> Mask:
        return self.restriction_result.allowed & self.taste.get_eligible_mask(self.dishes)

    def open_question(self, quiz: Quiz, now: float) -> Quiz:
        """Return `quiz` with an open question, keeping the current one if it is still valid.

        No question is open once the quiz is finished or has run out of dishes. `now` is the Unix
        time recorded as the opening time of a new question.
        """
        if quiz.open and not (self.pairs_only and len(quiz.open) > 2):
            rows, found = self.dishes.find_rows(quiz.open)
            if found.all() and self._eligible_mask[rows].all():
                return quiz
        unseen_mask = self._get_unseen_mask(quiz)
        remaining_sizes = () if quiz.stopped else self._question_sizes[len(quiz.answers) :]
        candidates = self._select_candidates(unseen_mask, sum(remaining_sizes))
        size = (
            min(remaining_sizes[0], len(candidates))
            if remaining_sizes and len(candidates) > 1
            else 0
        )
        if not size and (quiz.confidence is not None or not self._eligible_mask.any()):
            return quiz.model_copy(update={"open": ()})
        pool_rows = self._sample_recommendation_pool(
            unseen_mask if unseen_mask.any() else self._eligible_mask
        )
        request = QuestionRequest(
            size, candidates, pool_rows, np.random.default_rng([quiz.seed, quiz.step])
        )
        taste = replace(self.taste, answers=quiz.answers)
        rows, confidence, gain = taste.engine.select_question(self.dishes, taste, request)
        is_gain_small = gain is not None and gain * len(remaining_sizes) < _MIN_CONFIDENCE_GAIN
        return quiz.model_copy(
            update={
                "open": tuple(self.dishes.keys[rows].tolist()),
                "opened": _to_deciseconds(now) if size else quiz.opened,
                "confidence": confidence and round(confidence, 2),
                "settled": quiz.settled or (is_gain_small and len(quiz.answers) >= _MIN_ANSWERS),
            }
        )

    def count_questions(self, quiz: Quiz) -> int:
        """Return the total number of questions, which is lower if there are too few dishes."""
        question_count = len(quiz.answers)
        if quiz.open:
            unseen_count = int(np.count_nonzero(self._get_unseen_mask(quiz)))
            for size in self._question_sizes[question_count:]:
                question_count += unseen_count >= 2
                unseen_count -= size
        return question_count

    @property
    def _question_sizes(self) -> tuple[int, ...]:
        return (2,) * len(QUESTION_SIZES) if self.pairs_only else QUESTION_SIZES

    def _get_unseen_mask(self, quiz: Quiz) -> Mask:
        return self._eligible_mask & ~self.dishes.get_key_mask(list_shown_keys(quiz.answers))

    @cached_property
    def _meal_mask(self) -> Mask:
        return self.dishes.get_course_mask(Course.MEAL)

    def _select_candidates(self, unseen_mask: Mask, min_count: int) -> Rows:
        # Prefer meals, which are what is recommended, and dishes with photos, because diners pick a
        # photo over a placeholder image.
        for preferred in (self._meal_mask, self.dishes.has_photo):
            if np.count_nonzero(narrowed_mask := unseen_mask & preferred) >= min_count:
                unseen_mask = narrowed_mask
        return find_first_rows(unseen_mask, MAX_CANDIDATES)

    def _sample_recommendation_pool(self, allowed: Mask) -> Rows:
        """Sample the recommendable dishes, ignoring serving dates because taste outlasts a menu."""
        rows = find_first_rows(allowed & self._meal_mask, _MAX_POOL_SAMPLE_SIZE)
        rows = rows if len(rows) else find_first_rows(allowed, _MAX_POOL_SAMPLE_SIZE)
        pool = choose_pool(self.dishes.percentiles, rows, self.profile.goals).rows
        return pool if len(pool) else rows


def apply_answer(quiz: Quiz, step: int, liked_ids: Sequence[str], now: float) -> Quiz:
    """Return `quiz` with `liked_ids` recorded as the answer to the open question.

    Repeating the latest answer changes nothing.

    Raises:
        ConflictError: `step` is not the open question's step.
        InvalidInputError: An id in `liked_ids` is not in the open question.
    """
    keys = {compute_dish_key(dish_id): dish_id for dish_id in liked_ids}
    if quiz.answers and step == quiz.step - 1 and keys.keys() == set(quiz.answers[-1].liked):
        return quiz
    if step < quiz.step:
        raise ConflictError(f"Step {step} is already answered. Get the quiz for the open screen.")
    if not quiz.open:
        raise ConflictError(
            "No screen is open: the quiz is over or has not begun. Get the quiz first."
        )
    if step > quiz.step:
        raise ConflictError(f"Step {step} is not open yet; the open screen is step {quiz.step}.")
    if unknown_ids := [dish_id for key, dish_id in keys.items() if key not in quiz.open]:
        raise InvalidInputError(
            f"Not on the screen of step {step}: {', '.join(map(repr, unknown_ids))}."
        )
    picks = sum(1 << index for index, key in enumerate(quiz.open) if key in keys)
    elapsed_deciseconds = max(_to_deciseconds(now) - quiz.opened, 1)
    answer = QuizAnswer(
        quiz.open,
        picks,
        elapsed_deciseconds if elapsed_deciseconds <= _MAX_ANSWER_DECISECONDS else 0,
    )
    return quiz.model_copy(
        update={"answers": (*quiz.answers, answer), "open": (), "confidence": None}
    )


def remove_last_answer(quiz: Quiz, step: int, now: float) -> Quiz:
    """Return `quiz` with its latest answered question, `step`, reopened. Idempotent."""
    if step == quiz.step:
        return quiz
    if step != quiz.step - 1:
        raise ConflictError(
            f"Only the latest answer can be undone, and the open step is {quiz.step}."
        )
    *earlier, latest = quiz.answers
    return Quiz(
        seed=quiz.seed,
        answers=tuple(earlier),
        open=latest.shown,
        opened=_to_deciseconds(now),
        previous=quiz.previous,
    )


def stop_quiz(quiz: Quiz) -> Quiz:
    """End the quiz. A retake without answers reverts to the previous quiz."""
    return quiz.effective.model_copy(update={"open": (), "stopped": True})


def clear_answers(quiz: Quiz) -> Quiz:
    """Return an empty quiz with a new seed.

    A quiz that has not begun is returned unchanged, so retries are idempotent.
    """
    return Quiz(seed=quiz.seed + 1) if quiz.answers or quiz.stopped or quiz.previous else quiz


def start_retake(quiz: Quiz) -> Quiz:
    """Start a new quiz that keeps `quiz` as its `previous`. A retry changes nothing."""
    if not quiz.answers:
        return quiz if quiz.previous else clear_answers(quiz)
    return Quiz(seed=quiz.seed + 1, previous=quiz.model_copy(update={"previous": None}))


def drop_previous_if_finished(quiz: Quiz) -> Quiz:
    """Discard the previous quiz once its retake is finished."""
    return quiz.model_copy(update={"previous": None}) if quiz.is_finished else quiz


def _to_deciseconds(seconds: float) -> int:
    return round(10 * seconds)
