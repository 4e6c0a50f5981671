"""The paper's engine in each form that the evaluation runs, with the baselines of Section 6.1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.common.arrays import Floats, Mask, Rows
from palate.models.quiz import QuizAnswer
from palate.preference.engine import PreferenceEngine, PreferenceSignals, Question, QuestionRequest
from palate.preference.yum_me import YumMeEngine
from palate_batch.evaluation.quiz.evaluation_catalog import EvaluationCatalog

# The values of δ that are tried, as the share of all pairs of dishes that lie within it.
NEIGHBOUR_SHARES = (0.01, 0.03, 0.06, 0.1, 0.2, 0.4, 0.7)


class PerceptronEngine(YumMeEngine):
    """The paper's engine with OP in place of LE. δ still determines exploration."""

    def replay(
        self, dishes: DishTable, candidates: Rows, answers: Sequence[QuizAnswer]
    ) -> tuple[Floats, Mask]:
        """Return the candidates' perceptron scores, and the base engine's exploration mask."""
        weights = np.zeros(dishes.vectors.shape[1], np.float32)
        for answer in answers:
            for vector, key in zip(
                dishes.vectors[dishes.find_rows(answer.shown)[0]], answer.shown, strict=True
            ):
                label = 1 if key in answer.liked else -1
                if label * (weights @ vector) <= 0:
                    weights += label * vector
        return dishes.vectors[candidates] @ weights, super().replay(dishes, candidates, answers)[1]


@dataclass(frozen=True)
class AblationEngine:
    """An engine with substituted vectors, or random questions (RS) in place of its own."""

    engine: PreferenceEngine
    dishes_override: DishTable | None = None
    uses_random_questions: bool = False

    def select_question(
        self, dishes: DishTable, signals: PreferenceSignals, request: QuestionRequest
    ) -> Question:
        """Select a question at random, or with the wrapped engine."""
        if self.uses_random_questions:
            return Question(request.random.choice(request.candidates, request.size, replace=False))
        return self.engine.select_question(self.dishes_override or dishes, signals, request)

    def score_dishes(
        self, dishes: DishTable, signals: PreferenceSignals, candidates: Rows
    ) -> Floats:
        """Score `candidates` with the wrapped engine."""
        return self.engine.score_dishes(self.dishes_override or dishes, signals, candidates)

    def predict_like_probabilities(
        self, dishes: DishTable, signals: PreferenceSignals, candidates: Rows
    ) -> Floats:
        """Predict like probabilities with the wrapped engine."""
        return self.engine.predict_like_probabilities(
            self.dishes_override or dishes, signals, candidates
        )


def build_paper_engine_factories(
    evaluation_catalog: EvaluationCatalog,
) -> dict[str, Callable[[float], PreferenceEngine]]:
    """Return LE+EE factories that take δ: as served, and on photos alone as published."""
    if (photos := evaluation_catalog.photo_vectors) is None:
        return {"paper": YumMeEngine}
    columns = {
        "keys": evaluation_catalog.dishes.keys,
        "vectors": photos,
        "departed_keys": evaluation_catalog.dishes.keys[:0],
    }
    photo_table = DishTable(columns.__getitem__, ())
    return {
        "paper": YumMeEngine,
        "paper_on_photos": lambda share: AblationEngine(YumMeEngine(share), photo_table),
    }


def build_baseline_engines(share: float) -> dict[str, PreferenceEngine]:
    """Return the LE+RS, OP+EE and OP+RS baselines for the neighbour fraction `share`."""
    return {
        "le_rs": AblationEngine(YumMeEngine(share), uses_random_questions=True),
        "op_ee": PerceptronEngine(share),
        "op_rs": AblationEngine(PerceptronEngine(share), uses_random_questions=True),
    }
