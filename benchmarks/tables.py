"""Measure how many of a dining group's ten shared dishes its least satisfied member likes.

    python benchmarks/tables.py CATALOG RATINGS [GROUPS] [FOLD ...]

Users are split into ten folds, as in `palate evaluate quiz`. Groups of four are sampled within a
fold, and ranked with a collaborative model trained on the other nine. Each member has rated their
own random 30 dishes, all dishes are candidates, and 4 or 5 stars count as liked. The mean baseline
uses the same probabilities as Palate, and popularity uses the other folds' like rate. Every ranking
is measured with all courses together, and with meals first, which is a venue's default.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from palate.models.dish import Course
from palate.models.profile import Profile
from palate.preference.bayesian import BayesianEngine
from palate.recommender.group_ranking import GroupMember, recommend_shared_dishes
from palate.recommender.query import RecommendationQuery
from palate.recommender.taste_profile import TasteProfile
from palate_batch.evaluation.quiz.evaluation_catalog import build_evaluation_catalog
from palate_batch.evaluation.quiz.replay import (
    FOLD_COUNT,
    fit_model_excluding_users,
    sample_eligible_users,
)
from palate_batch.importers import ReadOptions, read_catalog
from palate_batch.photos.model import SiglipModel
from palate_batch.progress import ignore_progress
from palate_batch.ratings.load import build_user_histories
from palate_batch.ratings.options import RatingsReadOptions
from palate_batch.ratings.table import read_ratings


def iter_top_ten_rankings(dishes, members, popularity):
    rows = np.arange(len(dishes))
    chances = np.array(
        [member.taste.predict_like_probabilities(dishes, rows) for member in members]
    )
    simple = {"least misery": chances.min(0), "the mean": chances.mean(0), "popularity": popularity}
    all_dishes = np.ones(len(dishes), bool)
    for ordering, query, is_first_tier in (
        ("all courses", RecommendationQuery(count=10, course="any"), all_dishes),
        (
            "meals first",
            RecommendationQuery(count=10, within=all_dishes),
            dishes.get_course_mask(Course.MEAL),
        ),
    ):
        offers = recommend_shared_dishes(dishes, members, query).offers
        yield f"{ordering}: Palate", [dishes.require_row(offer.dish.id) for offer in offers]
        for name, scores in simple.items():
            yield f"{ordering}: {name}", np.lexsort((-scores, ~is_first_tier))[:10]


def measure_min_satisfaction(dishes, histories, groups, folds):
    people, random = sample_eligible_users(dishes, histories, 0), np.random.default_rng(0)
    liked = np.zeros((len(histories), len(dishes)), bool)
    for person in people:
        liked[person.history_index, person.rows] = person.liked
    shares = defaultdict(list)
    for fold in folds:
        crowd = fit_model_excluding_users(people[fold::FOLD_COUNT], histories, dishes, 0)
        numbers = [person.history_index for person in people[fold::FOLD_COUNT]]
        popularity = np.delete(liked, numbers, axis=0).mean(axis=0)
        for _ in range(groups // len(folds)):
            group, members = random.choice(numbers, 4, replace=False), []
            for history in (histories[number] for number in group):
                events = [history[index] for index in random.permutation(len(history))[:30]]
                members.append(
                    GroupMember(
                        Profile(),
                        TasteProfile(BayesianEngine(), events=events, collaborative_model=crowd),
                    )
                )
            for name, rows in iter_top_ten_rankings(dishes, members, popularity):
                member_shares = liked[np.ix_(group, rows)].sum(axis=1) / 10
                shares[name].append((member_shares.min(), member_shares.mean()))
    return shares


if __name__ == "__main__":
    entries = read_catalog(Path(sys.argv[1]), ReadOptions()).entries
    table = read_ratings(Path(sys.argv[2]), RatingsReadOptions())
    groups, *folds = map(int, sys.argv[3:] or [2000])
    with build_evaluation_catalog(
        entries, SiglipModel(None, print), ignore_progress, withhold_tags=False
    ) as bench:
        _, by_user = build_user_histories(table, None, bench.dishes, ignore_progress)
        histories = [history.events for history in by_user if history.events]
        shares = measure_min_satisfaction(
            bench.dishes, histories, groups, folds or range(FOLD_COUNT)
        )
    for name, group_shares in shares.items():
        mean_minimum, usual = np.mean(group_shares, axis=0)
        print(f"{name:26} the least happy {mean_minimum:.1%}, all members {usual:.1%}")
