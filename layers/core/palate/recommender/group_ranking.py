"""Ranks dishes for a dining group: each passes all restrictions, and the list is fair to all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.common.arrays import Floats, Rows, find_smallest_indices
from palate.models.profile import Profile
from palate.nutrition.goals import choose_pool
from palate.recommender.query import RecommendationQuery
from palate.recommender.reasons import iter_warnings
from palate.recommender.recommend import RecommendedDish, build_candidate_set, build_tiers
from palate.recommender.rerank import compute_pairwise_similarity
from palate.recommender.taste_profile import TasteProfile

_SHORTLIST_SIZE = 512
# The rate at which a member's weight decays with each selected dish that they like.
_NEED_DECAY_RATE = 1.0
# The fraction of utility that a dish loses if it is the worst match for a member's goals.
_GOAL_MISMATCH_PENALTY = 0.5
# The fraction of its gain that a dish loses for each near-duplicate selected before it.
_DUPLICATE_PENALTY = 0.25
_SHARED_DISH_REASON = "Fits everyone at the table"
_NO_SHARED_DISH_NOTE = "There is no dish to share that fits everyone at the table."


class GroupMember(NamedTuple):
    """The profile and taste of one member of a dining group."""

    profile: Profile
    taste: TasteProfile


class SharedDishes(NamedTuple):
    """The dishes recommended for a group to share."""

    offers: list[RecommendedDish]
    notes: list[str]
    # Whether every member has at least one candidate dish, shared or not.
    has_dish_for_every_member: bool


def recommend_shared_dishes(
    dishes: DishTable, members: Sequence[GroupMember], query: RecommendationQuery
) -> SharedDishes:
    """Recommend dishes that pass every member's restrictions.

    The result is shown to `members[0]`, so its reasons and notes reveal nothing about the others.
    """
    member_masks = [
        build_candidate_set(dishes, *member, query).candidate_mask for member in members
    ]
    shared_mask, rows = np.logical_and.reduce(member_masks), list[int]()
    for tier, _ in build_tiers(dishes, query):
        candidates: Rows = np.flatnonzero(shared_mask & tier)
        if len(candidates) and len(rows) < query.count:
            candidates = _build_shortlist(dishes, members, candidates)
            utilities = np.array(
                [_compute_utilities(dishes, member, candidates) for member in members]
            )
            order = _select_with_fairness(
                utilities, compute_pairwise_similarity(dishes, candidates), query.count - len(rows)
            )
            rows += candidates[order].tolist()
    offers = []
    for row in rows:
        dish = dishes.get_dish(row)
        notes = list(iter_warnings(dishes, row, dish, members[0].profile))
        offers.append(RecommendedDish(dish, dishes.get_course(row), [_SHARED_DISH_REASON], notes))
    return SharedDishes(
        offers, [] if rows else [_NO_SHARED_DISH_NOTE], all(mask.any() for mask in member_masks)
    )


def _select_with_fairness(utilities: Floats, similarities: Floats, count: int) -> list[int]:
    """Greedily select `count` dish indices, favouring the least satisfied members at each step.

    `utilities` has one row per member. Ranking by mean utility would give every dish to the
    majority, and ranking by minimum utility would select bland dishes; greedy selection lets the
    favoured member alternate along the list.
    """
    order: list[int] = []
    satisfaction, novelty = np.zeros(len(utilities)), np.ones(utilities.shape[1])
    # The expected share of a member's need that a dish meets.
    need_reduction = utilities * (1 - np.exp(-_NEED_DECAY_RATE))
    for _ in range(min(count, utilities.shape[1])):
        gains = np.exp(satisfaction.min() - satisfaction) @ need_reduction * novelty
        gains[order] = -1
        order.append(best := int(gains.argmax()))
        satisfaction -= np.log1p(-need_reduction[:, best])
        novelty *= 1 - _DUPLICATE_PENALTY * similarities[best].clip(max=2)
    return order


def _compute_utilities(dishes: DishTable, member: GroupMember, rows: Rows) -> Floats:
    return member.taste.predict_like_probabilities(dishes, rows) * _compute_goal_suitability(
        dishes, member.profile, rows
    )


def _compute_goal_suitability(dishes: DishTable, profile: Profile, rows: Rows) -> Floats:
    """Return 1 for dishes in the member's goal pool, and less as their goal cost increases."""
    pool, suitability = choose_pool(dishes.percentiles, rows, profile.goals), np.ones(len(rows))
    remaining_indices = np.searchsorted(rows, pool.remaining_rows)
    costs = np.sort(pool.costs)
    suitability[remaining_indices] -= (
        _GOAL_MISMATCH_PENALTY
        * np.searchsorted(costs, pool.costs, "right")
        / len(remaining_indices)
    )
    return suitability


def _build_shortlist(dishes: DishTable, members: Sequence[GroupMember], rows: Rows) -> Rows:
    if len(rows) <= _SHORTLIST_SIZE:
        return rows
    total_scores = np.zeros(len(rows))
    for profile, taste in members:
        scores = taste.score_dishes(dishes, rows)
        total_scores += (scores - scores.mean()) / (scores.std() or 1)
        total_scores += 4 * _compute_goal_suitability(dishes, profile, rows)
    return np.sort(rows[find_smallest_indices(-total_scores, _SHORTLIST_SIZE)])
