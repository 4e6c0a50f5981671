from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import norm

from palate_batch.progress import ignore_progress
from palate_batch.training.design_matrix import (
    FeatureConfig,
    build_design_matrix,
    build_identity_matrix,
)
from palate_batch.training.fm.blocks import FeatureBlock
from palate_batch.training.fm.likelihoods import GaussianLikelihood, OrderedProbitLikelihood
from palate_batch.training.fm.products import LowRankMeanProduct
from palate_batch.training.fm.sampler import GibbsSampler
from palate_batch.training.predict import FMConfig, predict_baselines, predict_ratings
from palate_batch.training.ratings import RatingsDataset

USERS, DISHES, TRAITS, CASES = 150, 120, 12, 12_000
WEATHER = [{"weather": name} for name in ("sun", "rain", "snow")]


def generate_planted_ratings(seed=0):
    """Generate ratings whose answers are noise-free FM scores, and the dishes' features."""
    random = np.random.default_rng(seed)
    users, dishes, contexts = (random.integers(n, size=CASES) for n in (USERS, DISHES, 3))
    traits = random.random((DISHES, TRAITS)) < 0.25
    tastes, weathers = random.normal(0, 0.7, (USERS, 2)), random.normal(0, 0.7, (3, 2))
    flavours, quirks = random.normal(0, 0.5, (TRAITS, 2)), random.normal(0, 0.1, (DISHES, 2))
    factors = [tastes[users], weathers[contexts], quirks[dishes]]
    factors += [traits[dishes, trait, None] * flavours[trait] for trait in range(TRAITS)]
    scores = random.normal(0, 0.5, USERS)[users]
    scores += sum((one * other).sum(axis=1) for one, other in combinations(factors, 2))
    scales = np.zeros(CASES, np.uint8)
    ratings = RatingsDataset(users, dishes, contexts, scores, scales, USERS, DISHES, WEATHER)
    return ratings, {"traits": sparse.csr_array(traits.astype(np.float32))}


def replace_answers(ratings, answers):
    return RatingsDataset(**vars(ratings) | {"answers": answers})


def add_noise(ratings, deviation):
    return ratings.answers + np.random.default_rng(1).normal(0, deviation, len(ratings))


def predict_held_out(ratings, held, mix, **settings):
    machine = FMConfig(**settings)
    return predict_ratings(
        ratings.select(~held), ratings.select(held), mix, machine, ignore_progress, ""
    )


def compute_rmse(guesses, truths):
    return np.sqrt(np.mean((guesses - truths) ** 2))


HELD_OUT_MASK = np.arange(CASES) % 5 == 0


# 23 factors fill vectors whose length is not a power of two.
@pytest.mark.parametrize("rank", [0, 5, 23])
def test_scores_are_the_papers_equation_1_after_any_number_of_sweeps(rank):
    ratings, traits = generate_planted_ratings()
    ratings = ratings.select(np.arange(300))
    random = np.random.default_rng(0)
    amounts = sparse.csr_array(random.normal(size=(DISHES, 2)))
    blocks = [
        FeatureBlock.from_groups([build_identity_matrix(USERS)]),
        FeatureBlock.from_groups([build_identity_matrix(DISHES), traits["traits"], amounts]),
    ]
    sampler = GibbsSampler(
        blocks, (ratings.users, ratings.dishes), rank, GaussianLikelihood.prior, random
    )
    for _ in range(5):
        sampler.run_sweep(GaussianLikelihood(ratings.answers))

    parameters = np.vstack([side.parameters for side in sampler.block_samplers])
    w, v = parameters[:, 0], parameters[:, 1:]
    rows = sparse.hstack([blocks[0].features[ratings.users], blocks[1].features[ratings.dishes]])
    expected = [
        sampler.bias
        + w @ x
        + sum(x[i] * x[j] * v[i] @ v[j] for i, j in combinations(x.nonzero()[0], 2))
        for x in rows.toarray()
    ]
    assert sampler.predict_scores() == pytest.approx(expected, abs=1e-4)


def test_a_planted_model_is_recovered_through_the_noise():
    truth, traits = generate_planted_ratings()
    guesses = predict_held_out(
        replace_answers(truth, add_noise(truth, 0.5)), HELD_OUT_MASK, FeatureConfig(traits)
    )
    assert truth.answers.std() > 1
    # With the true rank and priors, noise of 0.5 would leave an RMSE of about 0.15.
    assert compute_rmse(guesses, truth.answers[HELD_OUT_MASK]) < 0.19


def test_structure_is_found_in_sparse_ratings():
    random = np.random.default_rng(0)
    users, dishes = random.integers(1500, size=(2, 50_000))
    tastes, styles = random.normal(0, 0.5, (2, 1500, 4))
    felt = (tastes[users] * styles[dishes]).sum(axis=1) + random.normal(0, 0.4, len(users))
    none = np.zeros(len(users), np.uint8)
    ratings = RatingsDataset(users, dishes, none, felt.round().clip(-2, 1), none, 1500, 1500, [{}])
    held = np.arange(len(users)) < 4000
    assert (
        compute_rmse(predict_held_out(ratings, held, FeatureConfig()), ratings.answers[held])
        < 0.9 * ratings.answers.std()
    )


def test_leaving_out_a_planted_context_costs_accuracy():
    truth, traits = generate_planted_ratings()
    guesses = predict_held_out(
        replace_answers(truth, add_noise(truth, 0.5)),
        HELD_OUT_MASK,
        FeatureConfig(traits, context=False),
    )
    assert compute_rmse(guesses, truth.answers[HELD_OUT_MASK]) > 0.3


def test_dishes_that_nobody_rated_are_scored_from_their_features():
    truth, traits = generate_planted_ratings()
    ratings, held = replace_answers(truth, add_noise(truth, 0.5)), truth.dishes < 20
    blind, with_context = (
        predict_held_out(ratings, held, mix) for mix in (FeatureConfig(), FeatureConfig(traits))
    )
    assert compute_rmse(with_context, truth.answers[held]) < 0.5 * compute_rmse(
        blind, truth.answers[held]
    )


@pytest.mark.parametrize("cuts", [[0.3], [-2.5, -2, -1.2, -0.2]], ids=["yes or no", "skewed stars"])
def test_the_ordinal_likelihood_recovers_the_chances_of_planted_grades(cuts):
    truth, traits = generate_planted_ratings()
    grades = replace_answers(truth, np.digitize(add_noise(truth, 1), cuts).astype(float))
    expected = norm.cdf(truth.answers[HELD_OUT_MASK, None] - cuts).sum(axis=1)
    simple = predict_baselines(grades.select(~HELD_OUT_MASK), grades.select(HELD_OUT_MASK))[
        "regularised biases"
    ]
    assert compute_rmse(
        predict_held_out(grades, HELD_OUT_MASK, FeatureConfig(traits)), expected
    ) < 0.45 * compute_rmse(simple, expected)


def test_each_scale_finds_its_own_cutpoints():
    random = np.random.default_rng(0)
    scores, scales = random.normal(0, 1, 20_000).astype(np.float32), np.arange(20_000) % 2
    felt = scores + random.normal(size=len(scores))
    answers = np.where(scales, felt > 1, np.digitize(felt, [-2, 0]))
    likelihood = OrderedProbitLikelihood(answers, scales)
    for _ in range(60):
        targets, _ = likelihood.draw(scores, random)
    at_zero = likelihood.predict_mean(np.zeros(2, np.float32), np.arange(2))
    assert at_zero == pytest.approx([norm.cdf(2) + 0.5, norm.cdf(-1)], abs=0.02)
    assert (targets - scores).std() == pytest.approx(1, abs=0.02)


def test_a_seed_reproduces_a_run():
    ratings, traits = generate_planted_ratings()
    first, again, other = (
        predict_held_out(ratings, HELD_OUT_MASK, FeatureConfig(traits), sweeps=5, seed=s)
        for s in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_ratings_own_value_is_not_in_its_statistics():
    ratings, _ = generate_planted_ratings()
    mix = FeatureConfig(statistics=["dish mean", "dish deviation"])
    changed = ratings.answers.copy()
    changed[0] += 3

    def compute_statistics(answers):
        blocks, cases, _ = build_design_matrix(
            replace_answers(ratings, answers), ratings.select([0]), mix
        )
        return blocks[1].features[cases[1]].toarray()[:, -2:]

    moved = abs(compute_statistics(changed) - compute_statistics(ratings.answers)).sum(axis=1)
    assert moved[0] == 0
    assert moved[ratings.dishes == ratings.dishes[0]].max() > 0.01


def test_products_are_averaged_though_their_factors_rotate():
    random = np.random.default_rng(0)
    left, right = random.normal(size=(30, 3)), random.normal(size=(8, 3))
    square, oblong = LowRankMeanProduct(4), LowRankMeanProduct(4)
    for _ in range(20):
        turn = np.linalg.qr(random.normal(size=(3, 3))).Q
        square.add(left @ turn)
        oblong.add(left @ turn, right @ turn)
    for product, expected in ((square, left @ left.T), (oblong, left @ right.T)):
        one, other = product.compute_factors(30)
        assert one @ other.T == pytest.approx(expected, abs=1e-6)
