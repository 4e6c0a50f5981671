"""Combines a diner's own recommendations with those for their dining group."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.common.arrays import Mask
from palate.recommender.group_ranking import GroupMember, recommend_shared_dishes
from palate.recommender.query import RecommendationQuery
from palate.recommender.recommend import RecommendedDish, recommend_dishes


class GroupRecommendations(NamedTuple):
    """The recommendations shown to one member of a group.

    About the other members it reveals only the shared dishes and whether everyone has a dish.
    """

    own: list[RecommendedDish]
    # Equal to `own` for a group of one.
    shared: list[RecommendedDish]
    # The number of dishes that this member's restrictions exclude.
    hidden_count: int
    notes: list[str]
    has_dish_for_every_member: bool


def recommend_for_group(
    dishes: DishTable, members: Sequence[GroupMember], query: RecommendationQuery
) -> GroupRecommendations:
    """Return the individual and shared recommendations for `members[0]`."""
    own = recommend_dishes(dishes, *members[0], query)
    hidden = ~own.restriction_result.allowed
    if query.within is not None:
        hidden &= query.within
    shared, shared_notes, has_dish_for_every_member = own.offers, list[str](), bool(own.offers)
    if len(members) > 1:
        shared, shared_notes, has_dish_for_every_member = recommend_shared_dishes(
            dishes, members, query
        )
    notes = [*own.notes, *_describe_hidden_dishes(dishes, hidden), *shared_notes]
    return GroupRecommendations(
        own.offers, shared, int(hidden.sum()), notes, has_dish_for_every_member
    )


def _describe_hidden_dishes(dishes: DishTable, hidden: Mask) -> list[str]:
    count, unknown_count = (
        np.count_nonzero(hidden),
        np.count_nonzero(hidden & ~dishes.allergens_known),
    )
    note = f"Your restrictions hold back {count:,} {'dish' if count == 1 else 'dishes'} here."
    if unknown_count:
        note += f" The menu does not say all that is in {unknown_count:,} of them."
    return [note] if count else []
