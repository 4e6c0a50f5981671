"""Compare training speed and error with myFM, each on one thread.

    python benchmarks/fm.py RATINGS ITEMS

Fold 0, the Gaussian likelihood and 100 iterations. Times are CPU seconds to fit, the best of three,
from arrays in memory. myFM uses per-group priors, and relation blocks for ingredients.
"""

import os

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", TQDM_DISABLE="1")

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

# Use an empty cache, so that compilation time is measured.
os.environ["NUMBA_CACHE_DIR"] = (cache := TemporaryDirectory()).name

import myfm
import numpy as np
from scipy import sparse

from palate_batch.evaluation.folds import CrossValidator
from palate_batch.evaluation.items import read_item_features
from palate_batch.progress import ignore_progress
from palate_batch.ratings.options import RatingsReadOptions
from palate_batch.ratings.table import read_ratings
from palate_batch.training.design_matrix import FeatureConfig, build_design_matrix
from palate_batch.training.predict import FMConfig, predict_ratings

SWEEPS = 100


def measure_cpu_time(work, runs=3):
    times = []
    for _ in range(runs):
        started = time.process_time()
        result = work()
        times.append(time.process_time() - started)
    return result, min(times)


def run_palate_fm(train, test, mix, rank):
    """Run Palate's FM. The time includes prediction, which happens during training."""
    machine = FMConfig(rank, SWEEPS, "gaussian")
    return measure_cpu_time(lambda: predict_ratings(train, test, mix, machine, ignore_progress, ""))


def run_myfm(train, test, mix, rank):
    (users, dishes), *both = build_design_matrix(train, test, mix)

    def build_inputs(cases):
        if mix.traits:
            block = myfm.RelationBlock(cases[1], sparse.csr_matrix(dishes.features, dtype=float))
            return {"X": sparse.csr_matrix(users.features[cases[0]]), "X_rel": [block]}
        return {
            "X": sparse.csr_matrix(
                sparse.hstack([users.features[cases[0]], dishes.features[cases[1]]])
            )
        }

    fitting, testing = map(build_inputs, both)
    groups = [len(users.groups), *np.bincount(dishes.groups)]
    model, seconds = measure_cpu_time(
        lambda: myfm.MyFMRegressor(rank).compute_means(
            y=train.answers, n_iter=SWEEPS, group_shapes=groups, **fitting
        )
    )
    return model.predict(**testing).clip(train.answers.min(), train.answers.max()), seconds


if __name__ == "__main__":
    table = read_ratings(Path(sys.argv[1]), RatingsReadOptions())
    ingredients = read_item_features(Path(sys.argv[2]), table.dish_ids, "utf-8")["ingredients"]
    ((train, test),) = CrossValidator.from_table(
        table, np.ones(len(table.ratings), bool), 0, 0
    ).iter_splits()
    for rank in (5, 25):
        once = FMConfig(rank, 1, "gaussian")
        _, seconds = measure_cpu_time(
            lambda m=once: predict_ratings(train, test, FeatureConfig(), m, ignore_progress, ""),
            runs=1,
        )
        print(f"k={rank}: compiling takes {seconds:.1f} s, once")
        for name, traits in (("user + dish", {}), ("+ ingredients", {"ingredients": ingredients})):
            runs = [
                fit(train, test, FeatureConfig(traits, context=False), rank)
                for fit in (run_palate_fm, run_myfm)
            ]
            errors = [np.sqrt(np.mean((guesses - test.answers) ** 2)) for guesses, _ in runs]
            (_, own), (_, peer) = runs
            print(
                f"  {name:14} Palate {own:.2f} s, RMSE {errors[0]:.4f}; "
                f"myFM {peer:.2f} s, RMSE {errors[1]:.4f}; {peer / own:.1f}x"
            )
