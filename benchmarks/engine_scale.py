"""Measure how quiz step and recommendation times scale with catalog size, on one thread.

    OPENBLAS_NUM_THREADS=1 python benchmarks/engine_scale.py DIRECTORY 10000 100000 1000000

Catalogs are generated into DIRECTORY and reused by later runs. Each size is timed in a separate
process, as the median of calls to the use cases. The diner is a vegetarian with two goals. The
collaborative model ("crowd") has random factors of the default rank, and the "regular" diner has
the maximum number of feedback events that a request reads.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median

import numpy as np
from catalogs import publish_with_photo_vectors
from engine import GOALS, generate_quiz_states, run_palate_step

from palate.collaborative.head import ScoringHead
from palate.collaborative.model import CollaborativeModel
from palate.models.feedback import MAX_RECENT_EVENTS, FeedbackEvent
from palate.models.profile import Profile, Survey
from palate.preference.bayesian import BayesianEngine
from palate.recommender.query import RecommendationQuery
from palate.recommender.recommend import recommend_dishes
from palate.recommender.taste_profile import TasteProfile
from palate.services.dish_lookup import get_dishes

STRICT_PROFILE = GOALS.changed(Survey(diets=("vegetarian",)))


def measure_median_ms(call):
    def measure_call_ms():
        started = time.perf_counter()
        call()
        return 1000 * (time.perf_counter() - started)

    return median(measure_call_ms() for _ in range(9))


def build_synthetic_collaborative_model(dishes, random):
    def build_scoring_head(rank):
        rows = random.standard_normal((len(dishes), rank + 1), np.float32) / 5
        none, levels = dishes.keys[:0], np.ones((3, 9))
        return ScoringHead(
            rows, rows[:1], none, np.empty((0, 0)), levels * np.linspace(-2, 2, 9), levels
        )

    heads = {"liking": build_scoring_head(15), "choice": build_scoring_head(31)}
    return CollaborativeModel(dishes.keys, dishes.keys[:0], heads, True, dishes.keys[:0])


def prepare_catalog(size, directory):
    publish_with_photo_vectors(size, directory)


def measure_engine(size, directory):
    dishes, random = (
        get_dishes(publish_with_photo_vectors(size, directory)),
        np.random.default_rng(0),
    )
    steps = list(generate_quiz_states(dishes, 0))
    taste, query = (
        TasteProfile(BayesianEngine(), answers=steps[-1].answers),
        RecommendationQuery(count=10, jitter_seed=1),
    )
    times = {
        "bare scan": measure_median_ms(lambda: dishes.vectors @ dishes.vectors[0]),
        "quiz step": mean(
            measure_median_ms(partial(run_palate_step, dishes, q, STRICT_PROFILE)) for q in steps
        ),
        "ten dishes, no profile": measure_median_ms(
            lambda: recommend_dishes(dishes, Profile(), taste, query)
        ),
        "ten dishes": measure_median_ms(
            lambda: recommend_dishes(dishes, STRICT_PROFILE, taste, query)
        ),
        "ten dishes, goals alone": measure_median_ms(
            lambda: recommend_dishes(dishes, GOALS, taste, query)
        ),
    }
    crowd = build_synthetic_collaborative_model(dishes, random)
    rated = [
        FeedbackEvent(int(key), "rated", 1 + n % 5, n, {})
        for n, key in enumerate(dishes.keys[:999])
    ]
    for name, events in (("with a crowd", ()), ("and for a regular", rated[:MAX_RECENT_EVENTS])):
        known = replace(taste, events=events, collaborative_model=crowd)
        times[name] = max(
            measure_median_ms(partial(recommend_dishes, dishes, profile, known, query))
            for profile in (Profile(), GOALS, STRICT_PROFILE)
        )
    return times, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


if __name__ == "__main__":
    for size in map(int, sys.argv[2:]):
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as processes:
            directory = Path(sys.argv[1], str(size))
            processes.submit(prepare_catalog, size, directory).result()
            times, megabytes = processes.submit(measure_engine, size, directory).result()
        figures = ", ".join(f"{name} {milliseconds:.1f}" for name, milliseconds in times.items())
        print(f"{size:,} dishes, in ms: {figures}; {megabytes:,} MB at peak", flush=True)
