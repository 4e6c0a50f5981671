"""Cross-validation of rating predictions."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from palate.common.arrays import Floats, Mask, Rows
from palate.common.errors import InvalidInputError
from palate_batch.ratings.table import RatingsTable
from palate_batch.training.ratings import RatingsDataset

_DEFAULT_FOLD_COUNT = 5
_MAX_FOLDS = 20
_MIN_RATINGS = 20
# Users are grouped by how many ratings they have in training.
_ACTIVITY_BIN_EDGES = (0, 10, 30, 100, 300, np.inf)

Predictor = Callable[[RatingsDataset, RatingsDataset], Mapping[str, Floats]]


@dataclass(frozen=True)
class CrossValidator:
    """Ratings with their assignment to folds."""

    ratings: RatingsDataset
    # By a fold's name, the ratings that it holds out.
    held_out: dict[str, Mask]

    @classmethod
    def from_table(
        cls, table: RatingsTable, row_mask: Mask, only_fold: int | None, seed: int
    ) -> "CrossValidator":
        """Assign folds from the `fold` column, or else the `split` column, or else at random."""
        if "rating" not in table.columns.values():
            raise InvalidInputError(
                f'{table.label} has no rating column; pass --map "Column=rating".'
            )
        row_mask = row_mask & ~np.isnan(table.ratings.answers)
        if np.count_nonzero(row_mask) < _MIN_RATINGS:
            raise InvalidInputError(f"{table.label} has fewer than {_MIN_RATINGS} usable ratings.")
        _reject_outliers(table)
        names, codes = _assign_folds(table, seed)
        folds = sorted(set(names) - {""})
        if not 0 < len(folds) <= _MAX_FOLDS:
            raise InvalidInputError(
                f'{table.label} must have 1 to {_MAX_FOLDS} folds, or a "test" split.'
            )
        if only_fold is not None and str(only_fold) not in folds:
            raise InvalidInputError(
                f"There is no fold {only_fold}. The folds are {', '.join(folds)}."
            )
        held_out = {
            fold: (np.array(names) == fold)[codes[row_mask]]
            for fold in (folds if only_fold is None else [str(only_fold)])
        }
        if any(is_test.all() or not is_test.any() for is_test in held_out.values()):
            raise InvalidInputError(f"A fold of {table.label} holds all of the ratings, or none.")
        return cls(table.ratings if row_mask.all() else table.ratings.select(row_mask), held_out)

    def evaluate(self, predictor: Predictor) -> dict[str, dict[str, Any]]:
        """Return the errors of each named prediction: overall, by fold and by user activity."""
        errors: dict[str, list[Floats]] = {}
        activity = []
        for train, test in self.iter_splits():
            activity.append(np.bincount(train.users, minlength=train.user_count)[test.users])
            for name, predictions in predictor(train, test).items():
                errors.setdefault(name, []).append(predictions - test.answers)
        return {
            name: self._summarize_errors(fold_errors, np.hstack(activity))
            for name, fold_errors in errors.items()
        }

    def iter_splits(self) -> Iterator[tuple[RatingsDataset, RatingsDataset]]:
        """Yield the training and test sets of each fold."""
        for is_test in self.held_out.values():
            yield self.ratings.select(~is_test), self.ratings.select(is_test)

    def _summarize_errors(self, errors: list[Floats], activity: Floats) -> dict[str, Any]:
        folds, pooled = list(map(_compute_error_metrics, errors)), np.hstack(errors)
        groups = {
            f"{lower}-{upper - 1}" if upper < np.inf else f"{lower}+": (activity >= lower)
            & (activity < upper)
            for lower, upper in pairwise(_ACTIVITY_BIN_EDGES)
        }
        return {
            **{name: float(np.mean([fold[name] for fold in folds])) for name in ("rmse", "mae")},
            "folds": dict(zip(self.held_out, folds, strict=True)),
            "by_user_ratings": {
                group_name: _compute_error_metrics(pooled[group_mask])
                for group_name, group_mask in groups.items()
                if group_mask.any()
            },
        }


def _assign_folds(table: RatingsTable, seed: int) -> tuple[list[str], Rows]:
    if "fold" in table.partitions:
        return table.partitions["fold"]
    if "split" in table.partitions:
        names, codes = table.partitions["split"]
        return ["0" if name.casefold() == "test" else "" for name in names], codes
    codes = np.random.default_rng(seed).permutation(len(table.ratings)) % _DEFAULT_FOLD_COUNT
    return list(map(str, range(_DEFAULT_FOLD_COUNT))), codes


def _reject_outliers(table: RatingsTable) -> None:
    """Reject a rating far off the scale, such as 55 stars, which would dominate the error."""
    magnitudes = abs(table.ratings.answers)
    typical_magnitude = max(float(np.nanquantile(magnitudes, 0.95, method="lower")), 1)
    for index in np.flatnonzero(magnitudes > 5 * typical_magnitude):
        rating, row = table.ratings.answers[index], table.rows[index]
        raise InvalidInputError(
            f"{table.label}, row {row}: {rating:g} is far off the others' scale."
        )


def _compute_error_metrics(errors: Floats) -> dict[str, float]:
    rmse, mae = np.sqrt(np.mean(errors**2)), np.abs(errors).mean()
    return {"rmse": float(rmse), "mae": float(mae), "ratings": len(errors)}
