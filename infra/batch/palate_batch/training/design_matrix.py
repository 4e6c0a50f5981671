"""Build the factorization machine's user, dish and context blocks from ratings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from palate.common.arrays import Floats, Keys, Rows, find_indices
from palate.models.meal_context import compute_context_keys
from palate_batch.training.fm.blocks import FeatureBlock, encode_one_hot
from palate_batch.training.fm.kernels import Cases
from palate_batch.training.ratings import RatingsDataset

Statistic = Literal["user mean", "user deviation", "dish mean", "dish deviation"]

# A context value with fewer users says little about dishes, and may identify those users.
MIN_USERS_PER_CONTEXT = 3
# With fewer raters, the feature leaks a training rating's own author, which it cannot do for a
# future rating.
_MIN_RATERS = 5
_INNER_FOLD_COUNT = 5
# Means are shrunk toward the global mean with the weight of this many ratings.
_SHRINKAGE = 5


@dataclass(frozen=True)
class FeatureConfig:
    """The features that the model uses besides the user and dish ids."""

    # Groups of features by name, each with a row a dish.
    traits: Mapping[str, sparse.csr_array] = field(default_factory=dict)
    statistics: Sequence[Statistic] = ()
    context: bool = True
    # Whether to use the set of a dish's raters, regardless of their ratings, as features.
    raters: bool = False


class ContextBlock(NamedTuple):
    """The feature block of the contexts, with the features' keys."""

    block: FeatureBlock
    # Each feature's key in a served model.
    keys: Keys


def build_design_matrix(
    train: RatingsDataset, test: RatingsDataset, feature_config: FeatureConfig
) -> tuple[list[FeatureBlock], Cases, Cases]:
    """Return the blocks and the cases of both sets. Only the answers in `train` are read."""
    entity_blocks = [
        _build_entity_block(
            train,
            train.users,
            test.users,
            [build_identity_matrix(train.user_count)],
            "user",
            feature_config,
        ),
        _build_entity_block(
            train,
            train.dishes,
            test.dishes,
            build_dish_features(train, feature_config),
            "dish",
            feature_config,
        ),
    ]
    if feature_config.context and (contexts := build_context_block(train)):
        entity_blocks.append((contexts.block, train.contexts, test.contexts))
    blocks, train_cases, test_cases = zip(*entity_blocks, strict=True)
    return list(blocks), train_cases, test_cases


def build_identity_matrix(count: int) -> sparse.csr_array:
    """Return a sparse identity matrix of size `count`."""
    return encode_one_hot(np.arange(count), count)


def build_dish_features(
    ratings: RatingsDataset, feature_config: FeatureConfig
) -> list[sparse.csr_array]:
    """Return the dish feature groups: ids, traits and, if configured, raters."""
    groups = [build_identity_matrix(ratings.dish_count), *feature_config.traits.values()]
    if feature_config.raters:
        raters = ratings.to_user_dish_matrix().T.tocsr()
        counts = np.diff(raters.indptr).astype(np.float32)
        weights = (counts >= _MIN_RATERS) / np.sqrt(counts.clip(min=1))
        groups.append(sparse.diags_array(weights) @ raters)
    return groups


def build_context_block(ratings: RatingsDataset) -> ContextBlock | None:
    """Build a feature group for each context name and one for whole contexts.

    Returns None if no context value has `MIN_USERS_PER_CONTEXT` users.
    """
    context_keys = [compute_context_keys(context) for context in ratings.distinct_contexts]
    names = sorted({name for keys in context_keys for name in keys})
    if not names:
        return None
    users = encode_one_hot(ratings.users, ratings.user_count).T @ encode_one_hot(
        ratings.contexts, len(context_keys)
    )
    groups, known_keys = [], []
    for name in names:
        keys = np.array([keys.get(name, 0) for keys in context_keys], np.uint64)
        values = np.unique(keys[keys > 0])
        columns, is_found = find_indices(values, keys)
        codes = np.full(len(keys), -1)
        codes[is_found] = columns
        group = encode_one_hot(codes, len(values))
        is_shared = np.diff((users @ group).tocsc().indptr) >= MIN_USERS_PER_CONTEXT
        groups.append(sparse.csr_array(group[:, is_shared]))
        known_keys.append(values[is_shared])
    return (
        ContextBlock(FeatureBlock.from_groups(groups), np.concatenate(known_keys))
        if any(map(len, known_keys))
        else None
    )


def _build_entity_block(
    train: RatingsDataset,
    train_rows: Rows,
    test_rows: Rows,
    groups: Sequence[sparse.csr_array],
    subject: str,
    feature_config: FeatureConfig,
) -> tuple[FeatureBlock, Rows, Rows]:
    count = groups[0].shape[0]
    is_selected = [
        f"{subject} {name}" in feature_config.statistics for name in ("mean", "deviation")
    ]
    if not any(is_selected):
        return FeatureBlock.from_groups(groups), train_rows, test_rows
    # A rating's own value must not be in its statistics. So each user or dish has a row for each
    # inner fold, with the statistics of the other folds, and a last one with those of all.
    folds = np.random.default_rng(0).integers(_INNER_FOLD_COUNT, size=len(train))
    statistics = np.vstack(
        [
            _compute_rating_statistics(
                train.answers[folds != fold], train_rows[folds != fold], count
            )
            for fold in range(_INNER_FOLD_COUNT + 1)
        ]
    )
    groups = [
        sparse.csr_array(sparse.vstack([group] * (_INNER_FOLD_COUNT + 1))) for group in groups
    ]
    block = FeatureBlock.from_groups([*groups, sparse.csr_array(statistics[:, is_selected])])
    return block, folds * count + train_rows, _INNER_FOLD_COUNT * count + test_rows


def _compute_rating_statistics(answers: Floats, rows: Rows, count: int) -> Floats:
    """Return each row's mean and standard deviation, relative to those of all answers."""
    standardized = (answers - answers.mean()) / (answers.std() or 1)
    counts = np.bincount(rows, minlength=count) + _SHRINKAGE
    means = np.bincount(rows, standardized, count) / counts
    squares = np.bincount(rows, (standardized - means[rows]) ** 2, count) + _SHRINKAGE
    return np.stack([means, np.sqrt(squares / counts) - 1], axis=1)
