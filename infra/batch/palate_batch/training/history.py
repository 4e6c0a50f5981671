"""Collect all diners' interactions, and select the training data of each head."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from zlib import crc32

import numpy as np

from palate.collaborative.interactions import MAX_RATING_STEP, Interaction, InteractionScale
from palate.common.arrays import Keys
from palate_batch.training.ratings import RatingsDataset


def collect_ratings(diners: Iterable[Sequence[Interaction]]) -> tuple[RatingsDataset, Keys]:
    """Return the ratings, scaled from 0 to 1, and the sorted dish keys. Diner ids are dropped.

    Diners are ordered by a digest of their answers, not by their random ids, so that the same
    history and seed give the same model in any installation.
    """
    lengths, digests, keys, contexts = array("q"), array("Q"), array("Q"), array("i")
    scales, steps = bytearray(), bytearray()
    context_indices: dict[frozenset[tuple[str, str]], int] = defaultdict(count().__next__)
    for interactions in filter(None, diners):
        lengths.append(len(interactions))
        for dish, scale, step, context in interactions:
            keys.append(dish)
            scales.append(scale)
            steps.append(step)
            contexts.append(context_indices[frozenset(context.items())])
        digests.append(crc32(steps[-len(interactions) :], crc32(keys[-len(interactions) :])))
    dish_keys, dishes = np.unique(np.frombuffer(keys, np.uint64), return_inverse=True)
    ratings = RatingsDataset(
        users=np.repeat(np.argsort(np.argsort(digests)).astype(np.int32), lengths),
        dishes=dishes.astype(np.int32),
        contexts=np.frombuffer(contexts, np.int32),
        answers=np.frombuffer(steps, np.uint8) / np.float32(MAX_RATING_STEP),
        scales=np.frombuffer(scales, np.uint8),
        user_count=len(lengths),
        dish_count=len(dish_keys),
        distinct_contexts=list(map(dict, context_indices)),
    )
    return ratings.select(np.argsort(ratings.users, kind="stable")), dish_keys


def select_liking_ratings(ratings: RatingsDataset) -> RatingsDataset:
    """Select the liking data, in which choices count only for diners who also dismiss dishes."""
    is_action = ratings.scales == InteractionScale.DEED
    dismissing_users = np.unique(ratings.users[is_action & (ratings.answers == 0)])
    return ratings.select(~is_action | np.isin(ratings.users, dismissing_users))


def select_choices(ratings: RatingsDataset) -> RatingsDataset:
    """Select positive answers outside the quiz, where Palate picks the dishes shown."""
    return ratings.select((ratings.scales != InteractionScale.QUIZ) & (ratings.answers >= 0.5))


def deduplicate_pairs(ratings: RatingsDataset) -> RatingsDataset:
    """Keep the first rating of each user-dish pair."""
    pairs = ratings.users.astype(np.int64) * ratings.dish_count + ratings.dishes
    return ratings.select(np.unique(pairs, return_index=True)[1])


def build_context_contrasts(choices: RatingsDataset, random: np.random.Generator) -> RatingsDataset:
    """Return each choice as a positive, and again as a negative in another choice's context.

    The odds between the two measure how much likelier the dish is in that context.
    """
    duplicated = choices.select(np.tile(np.arange(len(choices)), 2))
    return replace(
        duplicated,
        contexts=np.append(choices.contexts, random.permutation(choices.contexts)),
        answers=np.repeat(np.array([1, 0], np.float32), len(choices)),
        scales=np.zeros_like(duplicated.scales),
    )


def select_ratings_with_context(ratings: RatingsDataset) -> RatingsDataset:
    """Select the ratings whose context is not empty."""
    return ratings.select(
        np.array(list(map(bool, ratings.distinct_contexts)), bool)[ratings.contexts]
    )
