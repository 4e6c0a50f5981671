"""Simulated diners, each with a latent utility for every dish, which they observe with noise."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from palate.common.arrays import Floats, Mask, Rows, normalize_rows
from palate.common.text import normalize_tag
from palate_batch.evaluation.quiz.evaluation_catalog import EvaluationCatalog

# Utilities have mean 0 and standard deviation 1, so that half of all dishes are liked, as in the
# paper's study. Each observation adds logistic noise of this scale, a deviation of about 0.5.
_NOISE_SCALE = 0.28
_MIN_DISHES_PER_TAG, _MIN_TAGS = 5, 10
_MAX_TERMS = 2000
_FAVOURITE_COUNT = _AVERSION_COUNT = 3
# An aversion is to a food that this share of the dishes have, and costs this much liking.
_AVERSION_FREQUENCY_RANGE, _AVERSION_PENALTY = (0.03, 0.2), 1.5

TasteModel = Callable[[np.random.Generator], Floats]


@dataclass(frozen=True)
class SimulatedDiner:
    """A diner with a standardised utility for each dish."""

    utilities: Floats

    @classmethod
    def from_taste_model(
        cls, model: TasteModel, meals: Rows, random: np.random.Generator
    ) -> "SimulatedDiner":
        """Sample utilities from `model`, and standardise them over `meals`."""
        raw = model(random)
        return cls((raw - raw[meals].mean()) / (raw[meals].std() or 1))

    def pick_dishes(self, rows: Rows, random: np.random.Generator) -> Mask:
        """Return a mask of the dishes with positive noisy utility; of a pair, only the higher."""
        noisy_utilities = self.utilities[rows] + random.logistic(0, _NOISE_SCALE, len(rows))
        picked: Mask = noisy_utilities > 0
        return picked & (noisy_utilities == noisy_utilities.max()) if len(rows) == 2 else picked

    def compute_acceptance(self, rows: Rows | list[int]) -> float:
        """Return the expected fraction of `rows` that the diner likes."""
        return _compute_mean_sigmoid(self.utilities[rows] / _NOISE_SCALE)

    def compute_preference_probability(self, first: Rows, second: Rows) -> float:
        """Return the probability of choosing a dish of `first` over one of `second`."""
        return _compute_mean_sigmoid(
            (self.utilities[first, None] - self.utilities[second]) / (_NOISE_SCALE * np.sqrt(2))
        )


def build_taste_models(evaluation_catalog: EvaluationCatalog, meals: Rows) -> dict[str, TasteModel]:
    """Return the taste models by name. `tags` is omitted if the catalog has too few tags."""
    tags = [
        {normalize_tag(tag) for tag in (*dish.tags, dish.cuisine) if tag}
        for dish in evaluation_catalog.source_dishes
    ]
    tag_matrix = normalize_rows(_build_term_matrix(tags, _MIN_DISHES_PER_TAG))
    models = {"cravings": _build_favourites_model(evaluation_catalog, meals)}
    if tag_matrix.shape[1] < _MIN_TAGS:
        return models
    return {
        "tags": lambda random: tag_matrix @ random.standard_normal(tag_matrix.shape[1]),
        **models,
    }


def _build_favourites_model(evaluation_catalog: EvaluationCatalog, meals: Rows) -> TasteModel:
    """Build a model of similarity to a few favourite dishes, with a penalty for disliked foods.

    This is the paper's model of taste: a few regions of the photo space, not an additive function.
    """
    dishes = evaluation_catalog.dishes
    foods = _build_term_matrix([dishes.get_evidence(row).foods for row in range(len(dishes))], 1)
    parts = [normalize_rows(foods * np.log(len(foods) / foods.sum(axis=0)))]
    if evaluation_catalog.photo_vectors is not None:
        parts.append(
            normalize_rows(
                evaluation_catalog.photo_vectors - evaluation_catalog.photo_vectors.mean(axis=0)
            )
        )
    embeddings = np.hstack(parts) if any(part.any() for part in parts) else dishes.vectors
    shares = foods[meals].mean(axis=0)
    common = np.flatnonzero(
        (shares > _AVERSION_FREQUENCY_RANGE[0]) & (shares < _AVERSION_FREQUENCY_RANGE[1])
    )
    normal_quantiles = np.array(
        [NormalDist().inv_cdf((n + 0.5) / len(foods)) for n in range(len(foods))]
    )

    def sample_utilities(random: np.random.Generator) -> Floats:
        similarities = (embeddings @ embeddings[random.choice(meals, _FAVOURITE_COUNT)].T).max(
            axis=1
        )
        has_aversion = foods[:, random.permutation(common)[:_AVERSION_COUNT]].any(axis=1)
        return np.asarray(
            normal_quantiles[np.argsort(np.argsort(similarities))]
            - _AVERSION_PENALTY * has_aversion
        )

    return sample_utilities


def _build_term_matrix(terms: Sequence[Collection[str]], min_dish_count: int) -> Floats:
    """Return a row per dish, and a column for each term in at least `min_dish_count` dishes."""
    counts = Counter(term for dish_terms in terms for term in sorted(dish_terms)).most_common(
        _MAX_TERMS
    )
    columns = {term: index for index, (term, count) in enumerate(counts) if count >= min_dish_count}
    matrix = np.zeros((len(terms), len(columns)), np.float32)
    for row, dish_terms in enumerate(terms):
        matrix[row, [columns[term] for term in dish_terms if term in columns]] = 1
    return matrix


def _compute_mean_sigmoid(logits: Floats) -> float:
    return float(np.mean(0.5 + 0.5 * np.tanh(logits / 2)))
