"""The preference engine interface. Engines recompute taste from the signals on every call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.collaborative.model import CollaborativeModel
from palate.common.arrays import Floats, Rows
from palate.models.feedback import FeedbackEvent, FeedbackSummary
from palate.models.quiz import QuizAnswer

# The number of dishes in each question of a complete quiz.
QUESTION_SIZES = (10, 10, *[2] * 13)


@dataclass(frozen=True, kw_only=True)
class PreferenceSignals:
    """The inputs from which an engine infers one diner's current preferences."""

    answers: Sequence[QuizAnswer] = ()
    events: Sequence[FeedbackEvent] = ()
    collaborative_model: CollaborativeModel | None = None
    context: Mapping[str, str] = field(default_factory=dict)
    # One taste vector per uploaded photo that the diner liked.
    liked_photo_vectors: Floats | None = None
    # A summary of the feedback that is older than `events`.
    past_summary: FeedbackSummary = field(default_factory=FeedbackSummary)


class QuestionRequest(NamedTuple):
    """A request for a question of `size` candidates. `size` is 0 once the quiz is finished."""

    size: int
    candidates: Rows
    # A sample of the dishes that could be recommended to the diner.
    pool_rows: Rows
    random: np.random.Generator


class Question(NamedTuple):
    """The dishes of the next question, and the quiz's progress if the engine estimates it."""

    rows: Rows
    # The mean probability that the diner likes their top ten dishes, before this question.
    confidence: float | None = None
    # The expected increase in `confidence` from the answer.
    gain: float | None = None


class PreferenceEngine(Protocol):
    """Selects quiz questions and scores dishes, without keeping per-diner state."""

    def select_question(
        self, dishes: DishTable, signals: PreferenceSignals, request: QuestionRequest
    ) -> Question:
        """Return the next question, with `request.size` of `request.candidates`."""

    def score_dishes(
        self, dishes: DishTable, signals: PreferenceSignals, candidates: Rows
    ) -> Floats:
        """Return one score per candidate; higher means that the diner is likelier to want it."""

    def predict_like_probabilities(
        self, dishes: DishTable, signals: PreferenceSignals, candidates: Rows
    ) -> Floats:
        """Return the like probability of a few `candidates`, comparable between diners."""
