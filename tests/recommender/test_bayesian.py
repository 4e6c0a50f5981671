"""Tests for the posterior against its definition, and for the quiz screens selected from it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from palate.models.feedback import FeedbackEvent
from palate.models.quiz import QuizAnswer
from palate.preference.bayesian import BayesianEngine
from palate.preference.engine import PreferenceSignals, QuestionRequest
from palate.preference.posterior import TastePosterior
from tests.recommender.test_yum_me import build_dishes_from_vectors, select_question_rows

ANSWERS = [QuizAnswer(tuple(range(10)), 0b101), QuizAnswer((20, 21), 0b10), QuizAnswer((30, 31), 0)]


def build_random_dishes(count, axes=6):
    return build_dishes_from_vectors(np.random.default_rng(0).normal(size=(count, axes)))


def test_the_posterior_is_the_gaussian_that_the_answers_define():
    dishes, one = build_random_dishes(60), np.eye(60)
    prior = np.expm1(dishes.vectors @ dishes.vectors.T) / np.expm1(1) + 0.3 * one + 1
    # Each row is a linear observation with value 1.5 and variance 1.5.
    observations = [one[row] if row in (0, 2) else -one[row] for row in (*range(10), 30, 31)]
    observations = np.array([*observations, one[21], (one[21] - one[20]) / np.sqrt(2)])
    gain = (
        prior
        @ observations.T
        @ np.linalg.inv(observations @ prior @ observations.T + 1.5 * np.eye(len(observations)))
    )

    posterior, unseen = (
        TastePosterior(dishes, PreferenceSignals(answers=ANSWERS)),
        np.arange(40, 60),
    )
    assert posterior.predict_likings(np.arange(60)) == pytest.approx(
        1.5 * gain.sum(axis=1), abs=1e-4
    )
    forecast, left = (
        posterior.predict_distribution(unseen),
        prior - gain @ observations @ prior - 0.3 * one,
    )
    assert forecast.compute_covariance(forecast) == pytest.approx(left[40:, 40:], abs=1e-4)
    assert forecast.variances == pytest.approx(left.diagonal()[40:], abs=1e-4)


def test_the_shortlist_finds_the_same_best_dishes():
    dishes, rows = build_random_dishes(20_000, 24), np.arange(20_000)
    exact = TastePosterior(dishes, PreferenceSignals(answers=ANSWERS)).predict_likings(rows)
    served = BayesianEngine().score_dishes(dishes, PreferenceSignals(answers=ANSWERS), rows)
    assert np.argsort(-served)[:50].tolist() == np.argsort(-exact)[:50].tolist()


def test_dishes_that_have_left_the_catalog_change_nothing():
    dishes, rows = build_random_dishes(60), np.arange(60)
    gone = PreferenceSignals(
        answers=[*ANSWERS, QuizAnswer((900, 901), 1)],
        events=[FeedbackEvent(902, "rated", 5, 0, {})],
    )
    scores = [
        BayesianEngine().score_dishes(dishes, clues, rows)
        for clues in (gone, PreferenceSignals(answers=ANSWERS))
    ]
    assert scores[0] == pytest.approx(scores[1])


def test_a_liked_photo_lifts_the_dishes_near_it():
    dishes = build_random_dishes(60)
    scores = BayesianEngine().score_dishes(
        dishes, PreferenceSignals(liked_photo_vectors=dishes.vectors[[17]]), np.arange(60)
    )
    assert scores.argmax() == 17


def test_a_screen_asks_about_what_could_be_offered():
    dishes = build_dishes_from_vectors(np.repeat(np.eye(20), 9, axis=0))
    offered, candidates = np.arange(18), np.arange(0, 180, 9) + 8
    offered = np.setdiff1d(offered, candidates)
    for seed in range(5):
        pair = BayesianEngine().select_question(
            dishes,
            PreferenceSignals(),
            QuestionRequest(2, candidates, offered, np.random.default_rng(seed)),
        )
        assert sorted(pair.rows) == [8, 17]


@given(
    st.integers(0, 99),
    st.lists(st.integers(0, 3), max_size=15),
    st.lists(st.sampled_from([1, 2.5, 5, None]), max_size=20),
    st.sampled_from([2, 10]),
    st.sampled_from(["apart", "twins", "blank"]),
)
def test_any_answers_give_finite_scores_and_a_whole_screen(seed, picks, ratings, size, kind):
    random = np.random.default_rng(seed)
    vectors = {"apart": random.normal(size=(12, 3)), "twins": np.ones((12, 3))}
    dishes = build_dishes_from_vectors(vectors.get(kind, np.zeros((12, 3))))
    answers = [
        QuizAnswer(tuple(random.choice(14, 2, replace=False).tolist()), liked_rows)
        for liked_rows in picks
    ]
    events = [
        FeedbackEvent(n % 3, "rated" if r else "chose", r, n, {}) for n, r in enumerate(ratings)
    ]
    assert np.isfinite(
        BayesianEngine().score_dishes(
            dishes, PreferenceSignals(answers=answers, events=events), np.arange(12)
        )
    ).all()
    assert (
        len(
            set(
                select_question_rows(BayesianEngine(), dishes, answers, size, np.arange(12), random)
            )
        )
        == size
    )
