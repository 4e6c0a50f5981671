"""Tests for the vectorised engine against loop implementations of the paper's algorithms."""

import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from palate.catalog.dish_table import DishTable
from palate.common.arrays import normalize_rows
from palate.models.quiz import QuizAnswer
from palate.preference.engine import PreferenceSignals, QuestionRequest
from palate.preference.yum_me import YumMeEngine


def build_dishes_from_vectors(vectors):
    columns = {"keys": np.arange(len(vectors), dtype=np.uint64), "vectors": normalize_rows(vectors)}
    columns["departed_keys"] = columns["keys"][:0]
    return DishTable(columns.__getitem__, ())


def select_question_rows(engine, dishes, answers, size, candidates, random):
    return engine.select_question(
        dishes,
        PreferenceSignals(answers=answers),
        QuestionRequest(size, candidates, candidates, random),
    ).rows


def run_algorithm_2(vectors, answers, delta_squared):
    size = len(vectors)
    squared = ((vectors[:, None] - vectors[None]) ** 2).sum(axis=2)
    weights = np.where(squared <= delta_squared, np.exp(-squared / (2 * squared.mean())), 0)
    p = [1 / size] * size
    for answer in answers:
        unliked = [j for j in answer.shown if j not in answer.liked]
        for i in range(size):
            u = sum(weights[i, j] / len(answer.liked) for j in answer.liked)
            u -= sum(weights[i, j] / len(unliked) for j in unliked)
            p[i] *= math.exp(0.2 / size * u / p[i])
        p = [weight / sum(p) for weight in p]
    return np.array(p)


def test_preferences_are_the_papers():
    dishes = build_dishes_from_vectors(np.random.default_rng(0).normal(size=(60, 4)))
    answers = [
        QuizAnswer(tuple(range(10)), 0b101),
        QuizAnswer((20, 21), 0b10),
        QuizAnswer((30, 31), 0),
    ]
    engine = YumMeEngine()
    min_cosine = engine._get_kernel_parameters(dishes)[1]
    expected = run_algorithm_2(dishes.vectors, answers, 2 - 2 * min_cosine + 1e-6)
    np.testing.assert_allclose(
        engine.score_dishes(dishes, PreferenceSignals(answers=answers), np.arange(60)) / 60,
        expected,
        1e-4,
    )


def test_a_grid_spreads_over_the_clusters():
    random = np.random.default_rng(0)
    sizes = [400] + [5] * 9
    dishes = build_dishes_from_vectors(
        np.repeat(np.eye(10), sizes, axis=0) + random.normal(0, 0.003, (445, 10))
    )
    grid = select_question_rows(YumMeEngine(), dishes, [], 10, np.arange(445), random)
    assert len(set(dishes.vectors[grid].argmax(axis=1))) == 10


def test_a_pair_is_a_favourite_and_a_stranger():
    dishes = build_dishes_from_vectors(np.repeat(np.eye(20), 10, axis=0))
    answers = [QuizAnswer((0, 10, 20), 0b001), QuizAnswer((30, 40, 50), 0)]
    unseen = np.setdiff1d(np.arange(200), range(0, 60, 10))
    for seed in range(10):
        pair = select_question_rows(
            YumMeEngine(0.02), dishes, answers, 2, unseen, np.random.default_rng(seed)
        )
        assert min(pair) < 10
        assert max(pair) >= 60


@given(st.integers(0, 99), st.lists(st.integers(0, 3), min_size=40, max_size=40), st.booleans())
def test_preferences_stay_finite_whatever_is_answered(seed, picks, twins):
    random = np.random.default_rng(seed)
    dishes = build_dishes_from_vectors(np.ones((12, 3)) if twins else random.normal(size=(12, 3)))
    scores = YumMeEngine().score_dishes(
        dishes,
        PreferenceSignals(answers=[QuizAnswer((0, 1), liked_rows) for liked_rows in picks]),
        np.arange(12),
    )
    assert np.isfinite(scores).all()
    assert (scores >= 0).all()
    assert (
        len(set(select_question_rows(YumMeEngine(), dishes, [], 10, np.arange(12), random))) == 10
    )
