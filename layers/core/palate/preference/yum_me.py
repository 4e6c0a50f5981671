"""The quiz of "Yum-me: A Personalized Nutrient-Based Meal Recommender System", Algorithms 1-4."""

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.collaborative.interactions import build_interactions
from palate.common.arrays import Floats, Mask, Rows, find_smallest_indices
from palate.models.feedback import sort_by_time
from palate.models.quiz import QuizAnswer, list_shown_keys
from palate.nutrition.goals import compute_percentiles
from palate.preference.engine import PreferenceSignals, Question, QuestionRequest

# The authors' 0.2 / N. Preferences are kept as multiples of 1 / N, so N drops out.
_BETA = 0.2
# Equation 2 divides by the preference, so without a bound a disliked dish could overflow.
_MAX_EXPONENT = 1.0
_TOP_FRACTION = 0.01
_SCALE_SAMPLE_SIZE = 256
_MAX_REPLAYED_EVENTS = 30
NEIGHBOR_FRACTION = 0.1


class YumMeEngine:
    """The paper's LE+EE method. Its baselines override `replay`, `select_question` or both."""

    def __init__(self, neighbour_share: float = NEIGHBOR_FRACTION) -> None:
        """Set δ, which the paper omits, so that `neighbour_share` of all pairs lie within it."""
        self._neighbour_share = neighbour_share
        self._scales: WeakKeyDictionary[DishTable, tuple[float, float]] = WeakKeyDictionary()

    def select_question(
        self, dishes: DishTable, signals: PreferenceSignals, request: QuestionRequest
    ) -> Question:
        """Select a grid by k-means++, or a pair by exploitation and exploration (Algorithm 4)."""
        size, candidates, _, rng = request
        if not size:
            return Question(candidates[:0])
        if size > 2:
            return Question(
                candidates[_select_kmeans_pp_seeds(dishes.vectors[candidates], size, rng)]
            )
        preferences, explored = self.replay(dishes, candidates, signals.answers)
        top = find_smallest_indices(-preferences, 1 + int(len(candidates) * _TOP_FRACTION))
        exploit_index = rng.choice(np.flatnonzero(preferences >= preferences[top[-1]]))
        other_mask = np.arange(len(candidates)) != exploit_index
        # On a small menu, every dish may already be explored.
        unexplored = other_mask & ~explored
        explore_index = rng.choice(np.flatnonzero(unexplored if unexplored.any() else other_mask))
        return Question(rng.permutation(candidates[[exploit_index, explore_index]]))

    def score_dishes(
        self, dishes: DishTable, signals: PreferenceSignals, candidates: Rows
    ) -> Floats:
        """Score `candidates` by replayed preference, plus the collaborative score if any."""
        answers = [*signals.answers, *_iter_synthetic_answers(dishes, signals)]
        preferences = self.replay(dishes, candidates, answers)[0]
        if signals.collaborative_model is None:
            return preferences
        prior = signals.collaborative_model.score_dishes(
            dishes, build_interactions(signals.answers, signals.events), signals.context
        )
        # The two scores have different units, so standardize both.
        return _standardize_scores(prior[candidates]) + _standardize_scores(preferences)

    def predict_like_probabilities(
        self, dishes: DishTable, signals: PreferenceSignals, candidates: Rows
    ) -> Floats:
        """Return score percentiles as a substitute, since the paper defines no probability."""
        return compute_percentiles(self.score_dishes(dishes, signals, candidates))

    def replay(
        self, dishes: DishTable, candidates: Rows, answers: Sequence[QuizAnswer]
    ) -> tuple[Floats, Mask]:
        """Apply Algorithm 2 to each answer, and return the preferences and the explored mask."""
        preferences = np.ones(len(candidates), np.float32)
        shown_vectors, known = dishes.get_vectors(list_shown_keys(answers))
        if not known.any() or not len(candidates):
            return preferences, np.zeros(len(candidates), bool)
        alpha_squared, min_cosine = self._get_kernel_parameters(dishes)
        # Between unit vectors, the squared distance is 2 - 2 cos.
        weights = shown_vectors[known] @ dishes.vectors.take(candidates, axis=0).T
        neighbor_mask = weights >= min_cosine
        weights -= 1
        weights /= alpha_squared
        np.exp(weights, out=weights)
        weights *= neighbor_mask  # Equation 5
        for update in _BETA * _build_label_matrix(answers)[:, known] @ weights:
            exponent = update / preferences
            preferences *= np.exp(exponent.clip(-_MAX_EXPONENT, _MAX_EXPONENT))
            preferences /= preferences.mean()
        return preferences, np.logical_or.reduce(neighbor_mask)

    def _get_kernel_parameters(self, dishes: DishTable) -> tuple[float, float]:
        """Return α², and δ as a cosine, estimated from a sample of the catalog and cached."""
        if dishes not in self._scales:
            sample = dishes.vectors[:_SCALE_SAMPLE_SIZE]
            cosines = sample @ sample.T
            alpha_squared = max(float(2 - 2 * cosines.mean()), 0.01)
            pairs = np.sort(cosines[np.triu_indices(len(sample), 1)])
            min_cosine = pairs[int(len(pairs) * (1 - self._neighbour_share))] if len(pairs) else 1
            # Cap the threshold, so that a dish is its own neighbour despite rounding errors.
            self._scales[dishes] = alpha_squared, min(float(min_cosine), 0.999)
        return self._scales[dishes]


def _iter_synthetic_answers(dishes: DishTable, signals: PreferenceSignals) -> Iterator[QuizAnswer]:
    """Yield feedback and liked photos as quiz answers, the only input that the paper defines."""
    # A personalized collaborative model uses the events better than this engine can.
    if signals.events and not (
        signals.collaborative_model and signals.collaborative_model.is_personalized
    ):
        recent_events = sort_by_time(signals.events)[-_MAX_REPLAYED_EVENTS:]
        picks = sum(event.is_favourable << index for index, event in enumerate(recent_events))
        yield QuizAnswer(tuple(event.dish for event in recent_events), picks)
    if signals.liked_photo_vectors is not None and len(signals.liked_photo_vectors):
        nearest = dishes.keys[(dishes.vectors @ signals.liked_photo_vectors.T).argmax(axis=0)]
        yield QuizAnswer(tuple(nearest.tolist()), 2 ** len(nearest) - 1)


def _standardize_scores(scores: Floats) -> Floats:
    deviation = scores.std() if len(scores) else 0
    return (scores - scores.mean()) / deviation if deviation > 1e-6 else np.zeros_like(scores)


def _build_label_matrix(answers: Sequence[QuizAnswer]) -> Floats:
    """Return the labels of Equation 3, with one row per answer and one column per shown dish.

    As in the authors' code, a question's positive labels sum to 1 and its negative labels to -1.
    """
    labels = np.zeros((len(answers), sum(len(answer.shown) for answer in answers)), np.float32)
    start = 0
    for row, answer in enumerate(answers):
        size, liked_count = len(answer.shown), answer.picks.bit_count()
        labels[row, start : start + size] = [
            1 / liked_count if answer.picks >> index & 1 else -1 / (size - liked_count)
            for index in range(size)
        ]
        start += size
    return labels


def _select_kmeans_pp_seeds(vectors: Floats, count: int, rng: np.random.Generator) -> list[int]:
    """Select `count` indices of `vectors` by k-means++ seeding (Algorithm 3)."""
    selected = [int(rng.integers(len(vectors)))]
    distances = np.full(len(vectors), np.inf)
    while len(selected) < count:
        # The lower bound keeps duplicates of a selected dish available if no other dish remains.
        latest_distances = 2 - 2 * (vectors @ vectors[selected[-1]])
        distances = np.minimum(distances, latest_distances.clip(min=1e-6))
        distances[selected[-1]] = 0
        cumulative_distances = np.cumsum(distances)
        selected.append(
            int(
                np.searchsorted(
                    cumulative_distances, rng.random() * cumulative_distances[-1], "right"
                )
            )
        )
    return selected
