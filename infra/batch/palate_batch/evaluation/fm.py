"""Evaluate one model, or repeat the experiment of "Context-Aware Food Recommendation System"."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import numpy as np
from scipy import sparse

from palate.common.errors import InvalidInputError
from palate_batch.evaluation.folds import CrossValidator
from palate_batch.progress import ProgressTracker, ignore_progress
from palate_batch.ratings.roles import normalize_column_name
from palate_batch.ratings.table import RatingsTable
from palate_batch.training.design_matrix import FeatureConfig, Statistic
from palate_batch.training.predict import FMConfig, predict_baselines, predict_ratings

ItemFeatures = Mapping[str, sparse.csr_array]

_MIN_RATINGS = 4
_PAPER_RANKS = (5, 25)
_PAPER_SWEEPS = 100
_MEAN_FEATURES = ("dish mean", "user mean")
# The rows of the paper's Table III.
_PAPER_FEATURES: tuple[tuple[str, ...], ...] = (
    (),
    ("cuisine",),
    ("diet",),
    ("user mean",),
    ("user deviation",),
    ("dish mean",),
    ("dish deviation",),
    ("user mean", "user deviation"),
    _MEAN_FEATURES,
    ("cuisine", *_MEAN_FEATURES),
    ("diet", *_MEAN_FEATURES),
    ("ingredients",),
    ("ingredients", "cuisine"),
    ("ingredients", "cuisine", "diet"),
    ("ingredients", *_MEAN_FEATURES),
    ("ingredients", "cuisine", *_MEAN_FEATURES),
    ("ingredients", "cuisine", "diet", *_MEAN_FEATURES),
)
# The first of these that the items have stands for the paper's feature.
_PAPER_COLUMNS = {
    "ingredients": ("ingredients", "main ingredients"),
    "cuisine": ("cuisine", "cuisines", "cuisine types"),
    "diet": ("diet", "diets", "diet groups", "dietary groups", "tags", "meal tags"),
}


def build_feature_config(
    features: Sequence[str], items: ItemFeatures, context: bool
) -> FeatureConfig:
    """Resolve feature names to item columns, rating statistics and raters."""
    names = list(map(normalize_column_name, features))
    choices = [*items, *get_args(Statistic), "raters"]
    for name in names:
        if name not in choices:
            raise InvalidInputError(
                f"There is no feature {name!r}. Choose from: {', '.join(choices)}."
            )
    statistics = [statistic for statistic in get_args(Statistic) if statistic in names]
    traits = {name: items[name] for name in items if name in names}
    return FeatureConfig(traits, statistics, context, raters="raters" in names)


def evaluate_fm(
    table: RatingsTable,
    feature_config: FeatureConfig,
    fm_config: FMConfig,
    fold: int | None,
    track: ProgressTracker = ignore_progress,
) -> dict[str, Any]:
    """Cross-validate one model and the baselines, on one `fold` or on all."""
    validator = CrossValidator.from_table(
        table, np.ones(len(table.ratings), bool), fold, fm_config.seed
    )
    return _run_cross_validation(validator, feature_config, fm_config, track) | {
        "baselines": validator.evaluate(predict_baselines)
    }


def run_paper_experiment(
    table: RatingsTable,
    items: ItemFeatures,
    fold: int | None,
    seed: int,
    track: ProgressTracker = ignore_progress,
) -> dict[str, Any]:
    """Cross-validate the paper's configurations, and return the best with all the results."""
    ratings = table.ratings
    active = [np.bincount(rows)[rows] >= _MIN_RATINGS for rows in (ratings.users, ratings.dishes)]
    validator = CrossValidator.from_table(table, active[0] & active[1], fold, seed)
    columns = {
        feature: column
        for feature, names in _PAPER_COLUMNS.items()
        if (column := next(filter(items.__contains__, names), None))
    }
    missing = _PAPER_COLUMNS.keys() - columns.keys()
    runs = [
        (feature_names, rank)
        for feature_names in _PAPER_FEATURES
        if missing.isdisjoint(feature_names)
        for rank in _PAPER_RANKS
    ]
    models = [
        _run_cross_validation(
            validator,
            build_feature_config(
                [columns.get(name, name) for name in features], items, context=False
            ),
            FMConfig(rank, _PAPER_SWEEPS, "gaussian", seed),
            ignore_progress,
        )
        for features, rank in track(runs, len(runs), "Models")
    ]
    best = min(models, key=lambda model: model["rmse"])
    summary = {
        "models": models,
        "baselines": validator.evaluate(predict_baselines),
        "missing": sorted(missing),
    }
    return best | summary


def _run_cross_validation(
    validator: CrossValidator,
    feature_config: FeatureConfig,
    fm_config: FMConfig,
    track: ProgressTracker,
) -> dict[str, Any]:
    start_time = time.perf_counter()
    scores = validator.evaluate(
        lambda train, test: {
            "": predict_ratings(train, test, feature_config, fm_config, track, "Sampling")
        }
    )
    contexts = {name for context in validator.ratings.distinct_contexts for name in context}
    features = [*feature_config.traits, *feature_config.statistics]
    if feature_config.raters:
        features.append("raters")
    return scores[""] | {
        "ratings": len(validator.ratings),
        "rank": fm_config.rank,
        "iterations": fm_config.sweeps,
        "likelihood": fm_config.resolve_likelihood_name(validator.ratings),
        "features": features,
        "context": sorted(contexts) if feature_config.context else [],
        "seconds": round(time.perf_counter() - start_time, 2),
    }
