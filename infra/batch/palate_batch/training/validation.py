"""Validate a head: it is served only if it beats simple baselines on held-out answers."""

import numpy as np
from scipy.special import ndtr

from palate.collaborative.head import ScoringHead
from palate.collaborative.interactions import MAX_RATING_STEP, Interaction, InteractionScale
from palate.collaborative.training_report import HeadEvaluation
from palate.common.arrays import Floats, Rows
from palate_batch.training.ratings import RatingsDataset

MIN_ANSWERS = 200
MIN_DINERS = 5
_HOLDOUT_FRACTION = 0.25
# In standard errors. Chance seldom reaches this, even as the best of a few attempts.
_MIN_Z_SCORE = 3
# A baseline ties if it leads by less than this fraction of the model's gain.
_TIE_TOLERANCE = 0.05
_MAX_HOLDOUT_SIZE = 200_000
_MAX_RANKED_DINERS = 1000
_NEGATIVE_CONTEXT_COUNT = 10


def is_better_than_dish_baseline(evaluation: HeadEvaluation) -> bool:
    """Return whether the head beats the last baseline, which models each dish's quality."""
    if not (evaluation.passed and evaluation.errors):
        return False
    model_error, first_error, *_, last_error = evaluation.errors.values()
    return last_error - model_error > _TIE_TOLERANCE * (first_error - model_error)


def reject_insufficient_data(ratings: RatingsDataset) -> HeadEvaluation | None:
    """Return a failed evaluation if there are too few answers or diners, and otherwise None."""
    diner_count = len(np.unique(ratings.users))
    if len(ratings) >= MIN_ANSWERS and diner_count >= MIN_DINERS:
        return None
    verdict = f"too little data; it takes {MIN_ANSWERS} answers from {MIN_DINERS} diners"
    return HeadEvaluation(len(ratings), False, verdict)


def split_train_test(
    ratings: RatingsDataset, random: np.random.Generator
) -> tuple[RatingsDataset, RatingsDataset]:
    """Split `ratings` at random into training and test sets."""
    is_test = random.permutation(len(ratings)) < min(
        _HOLDOUT_FRACTION * len(ratings), _MAX_HOLDOUT_SIZE
    )
    return ratings.select(~is_test), ratings.select(is_test)


def compare_with_baselines(
    answer_count: int, measure: str, model_errors: Floats, baselines: dict[str, Floats]
) -> HeadEvaluation:
    """Evaluate a head from its own and the baselines' errors on each held-out answer.

    The first baseline ignores dishes, and must be beaten significantly. A tie with the others is
    enough: where dishes differ only in quality, no model can do better.
    """
    errors = {
        name: float(answer_errors.mean())
        for name, answer_errors in {"model": model_errors, **baselines}.items()
    }
    first_baseline = next(iter(baselines))
    tolerance = _TIE_TOLERANCE * (errors[first_baseline] - errors["model"])
    better_baselines = [name for name in baselines if errors["model"] - errors[name] > tolerance]
    gains = baselines[first_baseline] - model_errors
    if gains.mean() <= _MIN_Z_SCORE * gains.std() / np.sqrt(len(gains)):
        return HeadEvaluation(
            answer_count, False, f"no better than {first_baseline}", measure, errors
        )
    if better_baselines:
        return HeadEvaluation(
            answer_count, False, f"worse than {' and '.join(better_baselines)}", measure, errors
        )
    tied_baselines = [name for name in baselines if errors[name] <= errors["model"]]
    verdict = (
        f"draws with {' and '.join(tied_baselines)}" if tied_baselines else "beats the baselines"
    )
    return HeadEvaluation(answer_count, True, verdict, measure, errors)


def compute_ranking_errors(
    head: ScoringHead, train: RatingsDataset, test: RatingsDataset
) -> tuple[Floats, dict[str, Floats]]:
    """Return, for each held-out choice, the fraction of unchosen dishes ranked above it."""
    train_matrix, test_matrix = train.to_user_dish_matrix(), test.to_user_dish_matrix()
    popularity = np.bincount(train.dishes, minlength=train.dish_count)
    errors = []
    for user in np.flatnonzero(np.diff(test_matrix.indptr))[:_MAX_RANKED_DINERS]:
        train_dishes, test_dishes = (
            matrix.indices[matrix.indptr[user] : matrix.indptr[user + 1]]
            for matrix in (train_matrix, test_matrix)
        )
        chosen = [Interaction(0, InteractionScale.DEED, MAX_RATING_STEP, {})] * len(train_dishes)
        user_errors = []
        for scores in (head.score_dishes(train_dishes, chosen, {}), popularity):
            other_scores = np.sort(np.delete(scores, np.append(train_dishes, test_dishes)))
            below = sum(
                np.searchsorted(other_scores, scores[test_dishes], end) for end in ("left", "right")
            )
            user_errors.append(1 - (below + 1) / (2 * len(other_scores) + 2))
        errors.append(user_errors)
    model_errors, popularity_errors = np.hstack(errors)
    return model_errors, {
        "a random order": np.full(len(model_errors), 0.5),
        "popularity": popularity_errors,
    }


def compute_context_errors(
    head: ScoringHead, train: RatingsDataset, test: RatingsDataset, random: np.random.Generator
) -> tuple[Floats, dict[str, Floats]]:
    """Return each held-out choice's squared error in telling its context from random ones."""

    def predict_probabilities(contexts: Rows) -> Floats:
        scores = head.compute_context_scores(test.dishes, test.distinct_contexts, contexts)
        return np.asarray(ndtr(scores))

    negative_contexts = random.choice(train.contexts, (_NEGATIVE_CONTEXT_COUNT, len(test)))
    negative_errors = np.mean(
        [predict_probabilities(contexts) ** 2 for contexts in negative_contexts], axis=0
    )
    model_errors = ((1 - predict_probabilities(test.contexts)) ** 2 + negative_errors) / 2
    return model_errors, {"no context": np.full(len(test), 0.25)}
