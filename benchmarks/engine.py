"""Time a quiz step's computation against the paper's algorithm, on one thread.

    OPENBLAS_NUM_THREADS=1 python benchmarks/engine.py [SIZE]

Every engine starts each step from the same stored answers. Times are mean CPU times over whole
quizzes, and ratios are relative to Palate's time.

"LE+EE, as served" is the like-for-like baseline: the paper's engine in Palate's pipeline, with the
same vectors, restriction filter and sample of candidates. The "LE+EE, all dishes" rows are
Algorithms 2-4 alone, in vectorised float32 numpy over the whole catalog: on Palate's vectors, and
on 768-dimensional ones, like SigLIP 2's. Those two rows differ only in the vector length.
"""

import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np
from catalogs import publish_with_photo_vectors

from palate.common.arrays import normalize_rows
from palate.models.profile import Profile
from palate.models.quiz import Quiz
from palate.preference.bayesian import BayesianEngine
from palate.preference.yum_me import YumMeEngine
from palate.recommender.quiz import QuizController, apply_answer
from palate.recommender.taste_profile import TasteProfile
from palate.services.dish_lookup import get_dishes

QUIZ_COUNT = 30
GOALS = Profile.model_validate({"goals": {"calories": "reduce", "protein": "increase"}})


def generate_quiz_states(dishes, seed):
    """Yield the quiz state before each step, for a diner who likes dishes similar to one dish."""
    quiz, liked = Quiz(seed=seed), dishes.vectors @ dishes.vectors[seed] > 0
    while (opened := run_palate_step(dishes, quiz)).open:
        yield quiz
        rows = dishes.find_rows(opened.open)[0]
        picks = rows[liked[rows]][: 1 if len(rows) == 2 else None]
        quiz = apply_answer(opened, quiz.step, [dishes.get_dish(row).id for row in picks], 0)


def run_palate_step(dishes, quiz, profile=Profile(), engine=BayesianEngine(), crowd=None):  # noqa: B008
    return QuizController(
        dishes, profile, TasteProfile(engine, collaborative_model=crowd)
    ).open_question(quiz, 0)


def run_paper_step(dishes, quiz, vectors, min_cosine):
    random, size = np.random.default_rng(quiz.seed), len(vectors)
    if quiz.step <= 2:
        shown, distances = [random.integers(size)], np.inf
        while len(shown) < 10:
            distances = np.minimum(distances, (2 - 2 * (vectors @ vectors[shown[-1]])).clip(0))
            shown.append(np.searchsorted(np.cumsum(distances), random.random() * distances.sum()))
        return shown
    rows = dishes.find_rows([key for answer in quiz.answers for key in answer.shown])[0]
    cosines = vectors[rows] @ vectors.T
    near = cosines >= min_cosine
    weights, p, start = np.exp((cosines - 1) / 2) * near, np.full(size, 1 / size, np.float32), 0
    for shown, picks, _ in quiz.answers:
        labels = np.where(picks >> np.arange(len(shown)) & 1, np.float32(1), np.float32(-1))
        p *= np.exp((0.2 / size * (labels @ weights[start : start + len(shown)]) / p).clip(-1, 1))
        p /= p.sum()
        start += len(shown)
    top, strange = np.argpartition(-p, size // 100)[: size // 100], np.flatnonzero(~near.any(0))
    return [random.choice(top), random.choice(strange if len(strange) else size)]


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 8000
    with TemporaryDirectory() as name:
        dishes = get_dishes(publish_with_photo_vectors(size, Path(name)))
        projection = np.random.default_rng(0).normal(size=(dishes.vectors.shape[1], 768))
        served = YumMeEngine()
        contestants = {
            "Palate": lambda quiz: run_palate_step(dishes, quiz),
            "Palate, with goals": lambda quiz: run_palate_step(dishes, quiz, GOALS),
            "LE+EE, as served": lambda quiz: run_palate_step(dishes, quiz, engine=served),
        }
        for vectors in (dishes.vectors, normalize_rows(dishes.vectors @ projection)):
            min_cosine = float(np.quantile(vectors[:256] @ vectors[:256].T, 0.9))
            contestants[f"LE+EE, all dishes, {vectors.shape[1]} dimensions"] = partial(
                run_paper_step, dishes, vectors=vectors, min_cosine=min_cosine
            )
        times, longest = defaultdict(list), 0
        for seed in range(QUIZ_COUNT):
            steps = list(generate_quiz_states(dishes, seed))
            longest = max(longest, len(run_palate_step(dishes, steps[-1]).model_dump_json()))
            for contestant, step in contestants.items():
                started = time.process_time()
                for quiz in steps:
                    step(quiz)
                times[contestant].append(1000 * (time.process_time() - started) / len(steps))
    for contestant, samples in times.items():
        print(
            f"{contestant:36}{mean(samples):6.2f} ms {mean(samples) / mean(times['Palate']):5.1f}x"
        )
    print(f"The longest stored quiz has {longest} bytes.")
