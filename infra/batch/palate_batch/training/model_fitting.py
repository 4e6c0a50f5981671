"""Fit the collaborative model. Each head is first validated on held-out answers."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from palate.collaborative.head import ScoringHead
from palate.collaborative.model import CollaborativeModel, HeadName
from palate.collaborative.training_report import HeadEvaluation
from palate.common.arrays import Floats, Keys, Rows
from palate_batch.progress import ProgressTracker
from palate_batch.training import heads, history, validation
from palate_batch.training.design_matrix import FeatureConfig
from palate_batch.training.popularity import find_popular_keys
from palate_batch.training.predict import FMConfig, predict_baselines, predict_ratings
from palate_batch.training.ratings import RatingsDataset
from palate_batch.training.traits import TraitMatrix


@dataclass(frozen=True)
class _HeadTrainingTask:
    """One head's ratings, reindexed to omit unused users and dishes, and its settings."""

    ratings: RatingsDataset
    feature_config: FeatureConfig
    fm_config: FMConfig
    track: ProgressTracker

    def split(self) -> tuple[RatingsDataset, RatingsDataset]:
        """Split the ratings into training and test sets, determined by the seed."""
        return validation.split_train_test(self.ratings, np.random.default_rng(self.fm_config.seed))

    @property
    def validation_config(self) -> FMConfig:
        """The sampler settings for validation, with half the sweeps."""
        return replace(self.fm_config, sweeps=self.fm_config.sweeps // 2)


def fit_collaborative_model(
    ratings: RatingsDataset,
    dish_keys: Keys,
    traits: TraitMatrix,
    fm_config: FMConfig,
    track: ProgressTracker,
) -> tuple[CollaborativeModel | None, dict[HeadName, HeadEvaluation]]:
    """Return the model, or None if no head passes validation, and each head's evaluation."""
    trainers: dict[HeadName, tuple[Callable[[RatingsDataset], RatingsDataset], _HeadTrainer]] = {
        "liking": (history.select_liking_ratings, _train_liking_head),
        "choice": (
            lambda ratings: history.deduplicate_pairs(history.select_choices(ratings)),
            _train_choice_head,
        ),
        "occasion": (
            lambda ratings: history.select_ratings_with_context(history.select_choices(ratings)),
            _train_context_head,
        ),
    }
    accepted_heads: dict[HeadName, ScoringHead] = {}
    evaluations: dict[HeadName, HeadEvaluation] = {}
    for name, (select, fit) in trainers.items():
        head_ratings, dishes = _to_contiguous_indices(select(ratings))
        if rejection := validation.reject_insufficient_data(head_ratings):
            evaluations[name] = rejection
            continue
        evaluations[name], head = fit(
            _HeadTrainingTask(
                head_ratings, FeatureConfig(traits.group_by_kind(dishes)), fm_config, track
            )
        )
        if head:
            accepted_heads[name] = _extend_head_to_all_dishes(head, dishes, traits)
    if not accepted_heads:
        return None, evaluations
    is_personalized = validation.is_better_than_dish_baseline(
        evaluations["liking"]
    ) or validation.is_better_than_dish_baseline(evaluations["choice"])
    return CollaborativeModel(
        dish_keys,
        traits.keys,
        accepted_heads,
        is_personalized,
        find_popular_keys(ratings, dish_keys),
    ), evaluations


_HeadTrainer = Callable[[_HeadTrainingTask], tuple[HeadEvaluation, ScoringHead | None]]


def _train_liking_head(task: _HeadTrainingTask) -> tuple[HeadEvaluation, ScoringHead | None]:
    train, test = task.split()
    feature_config = replace(task.feature_config, raters=True)
    model_predictions = predict_ratings(
        train, test, feature_config, task.validation_config, task.track, "Trying liking"
    )
    # With all dishes merged into one, the model learns only each diner's bias.
    single_dish_sets = [
        replace(dataset, dishes=np.zeros_like(dataset.dishes), dish_count=1)
        for dataset in (train, test)
    ]
    baseline_config = replace(task.fm_config, rank=0, sweeps=task.fm_config.sweeps // 4)
    user_baseline = predict_ratings(
        single_dish_sets[0],
        single_dish_sets[1],
        FeatureConfig(),
        baseline_config,
        task.track,
        "Trying a baseline",
    )
    baselines = {"each diner's usual answer": user_baseline, **predict_baselines(train, test)}
    errors = {name: (predictions - test.answers) ** 2 for name, predictions in baselines.items()}
    evaluation = validation.compare_with_baselines(
        len(task.ratings), "squared error", (model_predictions - test.answers) ** 2, errors
    )
    if not evaluation.passed:
        return evaluation, None
    return evaluation, heads.fit_liking_head(
        task.ratings, feature_config, task.fm_config, task.track
    )


def _train_choice_head(task: _HeadTrainingTask) -> tuple[HeadEvaluation, ScoringHead | None]:
    train, test = task.split()
    errors: dict[int, Floats] = {}
    for candidate_precision in heads.CHOICE_PRECISIONS:
        head = heads.fit_choice_head(
            train, candidate_precision, task.feature_config, task.validation_config, task.track
        )
        errors[candidate_precision], baselines = validation.compute_ranking_errors(
            head, train, test
        )
        precision = min(errors, key=lambda candidate: errors[candidate].mean())
        if precision != candidate_precision:
            break
    evaluation = validation.compare_with_baselines(
        len(task.ratings), "share ranked above a choice", errors[precision], baselines
    )
    if not evaluation.passed:
        return evaluation, None
    # The top-ten order is still sensitive to sampling noise after the RMSE has converged.
    long_chain_config = replace(task.fm_config, sweeps=3 * task.fm_config.sweeps)
    return evaluation, heads.fit_choice_head(
        task.ratings, precision, task.feature_config, long_chain_config, task.track
    )


def _train_context_head(task: _HeadTrainingTask) -> tuple[HeadEvaluation, ScoringHead | None]:
    random = np.random.default_rng(task.fm_config.seed)
    train, test = task.split()
    head = heads.fit_context_head(
        history.build_context_contrasts(train, random),
        task.feature_config,
        task.validation_config,
        task.track,
    )
    if head is None:
        return HeadEvaluation(
            len(task.ratings), False, "no context is shared by several diners"
        ), None
    errors = validation.compute_context_errors(head, train, test, random)
    evaluation = validation.compare_with_baselines(len(task.ratings), "squared error", *errors)
    if not evaluation.passed:
        return evaluation, None
    contrasts = history.build_context_contrasts(task.ratings, random)
    return evaluation, heads.fit_context_head(
        contrasts, task.feature_config, task.fm_config, task.track
    )


def _to_contiguous_indices(ratings: RatingsDataset) -> tuple[RatingsDataset, Rows]:
    """Return the reindexed ratings and the original index of each dish."""

    def compress_indices(rows: Rows) -> tuple[Rows, Rows]:
        present = np.bincount(rows) > 0
        return np.flatnonzero(present), (np.cumsum(present, dtype=np.int32) - 1)[rows]

    (users, new_users), (dishes, new_dishes) = (
        compress_indices(ratings.users),
        compress_indices(ratings.dishes),
    )
    ratings = replace(ratings, users=new_users, user_count=len(users))
    return replace(ratings, dishes=new_dishes, dish_count=len(dishes)), dishes


def _extend_head_to_all_dishes(
    head: ScoringHead, known_rows: Rows, traits: TraitMatrix
) -> ScoringHead:
    trait_coefficients = traits.fit_ridge_coefficients(known_rows, head.dishes)
    dishes = np.asarray(
        traits.matrix @ trait_coefficients[:-1] + trait_coefficients[-1], np.float32
    )
    dishes[known_rows] = head.dishes
    return head._replace(dishes=dishes, traits=trait_coefficients)
