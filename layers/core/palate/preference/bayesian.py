"""The default engine: a posterior over the diner's taste, and the most informative questions."""

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.collaborative.interactions import build_interactions
from palate.collaborative.model import LIKING_WEIGHT, compute_log_probit
from palate.common.arrays import Floats, Rows, find_smallest_indices
from palate.models.quiz import list_shown_keys
from palate.preference.engine import PreferenceSignals, Question, QuestionRequest
from palate.preference.posterior import TastePosterior, compute_like_probability
from palate.preference.questions import compute_confidence, select_best_question

# A question is selected from `_CANDIDATE_COUNT` dishes by its information about the top
# `_TOP_DISH_COUNT` dishes in a sample of the recommendation pool.
_CANDIDATE_COUNT, _POOL_SAMPLE_SIZE, _TOP_DISH_COUNT = 128, 448, 64
# The number of dishes scored exactly. The others keep an approximate score.
_SHORTLIST_SIZE = 1024
_MAX_LIKING_WEIGHT = 5


class BayesianEngine:
    """A `PreferenceEngine` that models taste as a Gaussian process."""

    def select_question(
        self, dishes: DishTable, signals: PreferenceSignals, request: QuestionRequest
    ) -> Question:
        """Return the question that is most informative about the diner's top dishes."""
        size, candidates, pool_rows, rng = request
        posterior = TastePosterior(dishes, signals)
        # Before the first answer, the whole sample counts as top dishes.
        sample_size = _POOL_SAMPLE_SIZE if signals.answers else 2 * _CANDIDATE_COUNT
        top_dishes = posterior.predict_distribution(
            _sample_rows(pool_rows, sample_size, rng), _TOP_DISH_COUNT
        )
        if not size:
            return Question(candidates[:0], compute_confidence(top_dishes))
        candidates = _sample_rows(candidates, _CANDIDATE_COUNT, rng)
        shown_rows, _ = dishes.find_rows(list_shown_keys(signals.answers))
        question = select_best_question(
            posterior.predict_distribution(candidates),
            top_dishes,
            dishes.vectors[shown_rows],
            size,
            rng,
        )
        return question._replace(rows=rng.permutation(question.rows))

    def score_dishes(
        self, dishes: DishTable, signals: PreferenceSignals, candidates: Rows
    ) -> Floats:
        """Score `candidates` by predicted liking and, if available, by choice probability."""
        posterior, choice_log_probabilities = (
            TastePosterior(dishes, signals),
            _compute_choice_log_probabilities(dishes, signals),
        )
        weight = _compute_liking_weight(signals)

        def combine_scores(rows: Rows, likings: Floats) -> Floats:
            return (
                likings
                if choice_log_probabilities is None
                else choice_log_probabilities[rows] + weight * compute_log_probit(likings)
            )

        if len(candidates) <= _SHORTLIST_SIZE:
            return combine_scores(candidates, posterior.predict_likings(candidates))
        scores = combine_scores(candidates, posterior.estimate_all_likings()[candidates])
        shortlist = find_smallest_indices(-scores, _SHORTLIST_SIZE)
        exact_scores = combine_scores(
            candidates[shortlist], posterior.predict_likings(candidates[shortlist])
        )
        # The two scales differ slightly, so align them at the end of the shortlist.
        scores += np.median(
            exact_scores[-_SHORTLIST_SIZE // 8 :] - scores[shortlist[-_SHORTLIST_SIZE // 8 :]]
        )
        scores[shortlist] = exact_scores
        return scores

    def predict_like_probabilities(
        self, dishes: DishTable, signals: PreferenceSignals, candidates: Rows
    ) -> Floats:
        """Return the posterior probability that the diner likes each of `candidates`."""
        posterior = TastePosterior(dishes, signals)
        return compute_like_probability(
            posterior.predict_likings(candidates),
            posterior.predict_distribution(candidates).variances,
        )


def _compute_choice_log_probabilities(
    dishes: DishTable, signals: PreferenceSignals
) -> Floats | None:
    """Return each dish's log probability of being chosen in this context, if it is modelled."""
    if signals.collaborative_model is None or signals.collaborative_model.heads.keys() == {
        "liking"
    }:
        return None
    interactions = build_interactions(signals.answers, signals.events)
    return signals.collaborative_model.score_dishes(
        dishes, interactions, signals.context, ("choice", "occasion")
    )


def _compute_liking_weight(signals: PreferenceSignals) -> float:
    """Return the weight of the liking term relative to the choice log probability.

    A personalized collaborative model already captures most of the feedback events but little of
    the quiz or photos, so the weight falls as the share of events grows.
    """
    if not (signals.collaborative_model and signals.collaborative_model.is_personalized):
        return _MAX_LIKING_WEIGHT
    signal_count = 1 + sum(len(answer.shown) for answer in signals.answers)
    signal_count += 0 if signals.liked_photo_vectors is None else len(signals.liked_photo_vectors)
    return (
        LIKING_WEIGHT
        + (_MAX_LIKING_WEIGHT - LIKING_WEIGHT)
        * (signal_count / (signal_count + len(signals.events))) ** 2
    )


def _sample_rows(rows: Rows, count: int, rng: np.random.Generator) -> Rows:
    """Return up to `count` consecutive rows, a random sample because rows are in hash order."""
    if len(rows) <= count:
        return rows
    start = rng.integers(len(rows))
    return rows.take(np.arange(start, start + count), mode="wrap")
