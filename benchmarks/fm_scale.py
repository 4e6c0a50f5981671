"""Measure time per rating and peak memory at k=25, on generated data sets of the paper's sizes.

    python benchmarks/fm_scale.py

The large set has the ratings, users and dishes of the paper's Kochbar data, and the small one
those of our Food.com sample. Each goes through `palate evaluate fm`, from a CSV file.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

PALATE = Path(sys.executable).with_name("palate")
# Counts of training ratings, users and dishes. The first run only triggers compilation.
SHAPES = ((1000, 50, 50), (164_000, 3565, 5606), (7_658_229, 8798, 344_341))


def write_ratings(path, count, users, dishes):
    random = np.random.default_rng(0)
    tastes, styles = random.normal(0, 0.5, (users, 4)), random.normal(0, 0.5, (dishes, 4))
    activity, fame = (random.lognormal(0, 1, size) for size in (users, dishes))
    with path.open("w") as file:
        print("user,item,rating,split", file=file)
        for split, size in (("train", count), ("test", count // 20)):
            for part in np.diff([*range(0, size, 100_000), size]):
                who, what = (random.choice(len(p), part, p=p / p.sum()) for p in (activity, fame))
                felt = 4 + (tastes[who] * styles[what]).sum(axis=1) + random.normal(0, 0.5, part)
                rows = zip(who, what, felt.round().clip(1, 5).astype(int), strict=True)
                file.writelines(f"{user},{dish},{stars},{split}\n" for user, dish, stars in rows)


def run_evaluation(path):
    settings = ["--rank", "25", "--iterations", "100", "--likelihood", "gaussian", "--json"]
    started, command = time.perf_counter(), [PALATE, "evaluate", "fm", path, *settings]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as job:
        result = json.load(job.stdout)
        usage = os.wait4(job.pid, 0)[2]
    return result, time.perf_counter() - started, usage.ru_maxrss / 1024


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for shape in SHAPES:
        with TemporaryDirectory() as directory:
            write_ratings(path := Path(directory, "ratings.csv"), *shape)
            result, seconds, megabytes = run_evaluation(path)
        if shape != SHAPES[0]:
            print(
                f"{shape[0]:,} ratings: training {result['seconds']:.1f} s, "
                f"{1e6 * result['seconds'] / shape[0]:.1f} µs a rating; the whole command "
                f"{seconds:.0f} s and {megabytes:.0f} MB; RMSE {result['rmse']:.3f}, "
                f"biases {result['baselines']['regularised biases']['rmse']:.3f}"
            )
