"""Means over users, with 95% bootstrap intervals."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from palate.common.arrays import Floats

_BOOTSTRAP_RESAMPLES = 2000


def compare_rankers(outcomes: Mapping[str, Floats], base: str) -> dict[str, Any]:
    """Return each ranker's mean acceptance, intervals and gain ratios.

    Each array in `outcomes` has a row per user and a column per question count. The headline
    figures are the last column's. A gain is the acceptance minus that of `base`.
    """
    user_count = len(outcomes[base])
    resample_counts = np.random.default_rng(0).multinomial(
        user_count, np.full(user_count, 1 / user_count), _BOOTSTRAP_RESAMPLES
    )
    means = {name: values.mean(axis=0) for name, values in outcomes.items()}
    resampled = {name: resample_counts @ values / user_count for name, values in outcomes.items()}
    intervals = {name: _compute_confidence_interval(values).T for name, values in resampled.items()}

    def compute_gain_ratio(ranker: str, baseline: str) -> dict[str, Any] | None:
        gains = {name: (resampled[name] - resampled[base])[:, -1] for name in (ranker, baseline)}
        if _compute_confidence_interval(gains[baseline])[0] <= 0:
            return None  # The ratio is undefined if the baseline's gain may be zero.
        ranker_gain, baseline_gain = (
            (means[name] - means[base])[-1] for name in (ranker, baseline)
        )
        return {
            "ratio": round_for_report(ranker_gain / baseline_gain),
            "interval": round_for_report(
                _compute_confidence_interval(gains[ranker] / gains[baseline])
            ),
        }

    return {
        "acceptance": {name: round_for_report(values[-1]) for name, values in means.items()},
        "intervals": {name: round_for_report(values[-1]) for name, values in intervals.items()},
        "gain_ratios": {
            ranker: {
                baseline: compute_gain_ratio(ranker, baseline)
                for baseline in outcomes
                if _is_comparable_baseline(ranker, baseline)
            }
            for ranker in outcomes
            if ranker.startswith("palate")
        },
        "curves": {
            name: {
                "acceptance": round_for_report(means[name]),
                "intervals": round_for_report(intervals[name]),
            }
            for name in outcomes
        },
    }


def _is_comparable_baseline(ranker: str, baseline: str) -> bool:
    """Return whether `baseline` is the paper's engine, and both or neither use a crowd model."""
    return baseline.startswith("paper") and ("crowd" in ranker) == ("crowd" in baseline)


def round_for_report(values: Any) -> Any:
    """Round `values` to four decimals, as plain Python numbers."""
    return np.round(np.asarray(values, float), 4).tolist()


def _compute_confidence_interval(resampled: Floats) -> Floats:
    bounds: Floats = np.quantile(resampled, (0.025, 0.975), axis=0)
    return bounds
