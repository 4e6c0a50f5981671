"""A diner's preference signals, combined with the engine that scores dishes from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.common.arrays import Floats, Mask, Rows, find_indices
from palate.models.feedback import (
    MIN_LIKED_STARS,
    FeedbackEvent,
    find_declined_dishes,
    sort_by_time,
)
from palate.models.quiz import list_shown_keys
from palate.preference.engine import PreferenceEngine, PreferenceSignals

_OWN_RATING_WEIGHT = 0.9


class DishPreference(NamedTuple):
    """Whether the diner liked a dish, and the action that showed it."""

    is_liked: bool
    # A past-tense verb phrase that completes "which you ...", such as "chose".
    action: str


@dataclass(frozen=True)
class TasteProfile(PreferenceSignals):
    """A diner's quiz answers, feedback and context, bound to a preference engine."""

    engine: PreferenceEngine
    # Events after the first page of a list. They hide dishes but do not affect the ranking.
    deferred_events: Sequence[FeedbackEvent] = ()

    def exclude_latest_events(self, count: int) -> "TasteProfile":
        """Return a copy in which the latest `count` events are moved to `deferred_events`."""
        kept_count = max(len(self.events) - max(count, 0), 0)
        return replace(
            self, events=self.events[:kept_count], deferred_events=self.events[kept_count:]
        )

    def score_dishes(self, dishes: DishTable, candidates: Rows) -> Floats:
        """Return one score per candidate; higher means that the diner is likelier to want it."""
        return self.engine.score_dishes(dishes, self, candidates)

    def predict_like_probabilities(self, dishes: DishTable, candidates: Rows) -> Floats:
        """Return the probability that the diner likes each of a few sorted `candidates`.

        The diner's own rating of a dish outweighs the prediction.
        """
        probabilities = self.engine.predict_like_probabilities(dishes, self, candidates)
        ratings = {event.dish: event.rating for event in sort_by_time(self.events) if event.rating}
        indices, found = find_indices(dishes.keys[candidates], np.array(list(ratings), np.uint64))
        liked = np.array(list(ratings.values()))[found] >= MIN_LIKED_STARS
        probabilities[indices] += _OWN_RATING_WEIGHT * (liked - probabilities[indices])
        return probabilities

    @property
    def interacted_dish_keys(self) -> list[int]:
        """The keys of all dishes in the quiz answers, the feedback summary and the events."""
        summarized_keys = (dish for dish, _ in self.past_summary.labeled_dishes)
        return [
            *list_shown_keys(self.answers),
            *summarized_keys,
            *(event.dish for event in self.events),
        ]

    def get_eligible_mask(self, dishes: DishTable, only_new: bool = False) -> Mask:
        """Return a mask that excludes dishes whose latest feedback is a dismissal or low rating.

        With `only_new`, it also excludes every dish that has a feedback event.
        """
        interacted_keys = [event.dish for event in self.events if only_new]
        return ~dishes.get_key_mask(
            [*find_declined_dishes(self.events, self.past_summary.declined), *interacted_keys]
        )

    @cached_property
    def favourites(self) -> dict[int, str]:
        """The action that showed the liking, by key of each liked dish."""
        return {
            key: preference.action
            for key, preference in self.get_dish_preferences().items()
            if preference.is_liked
        }

    def get_dish_preferences(self) -> dict[int, DishPreference]:
        """Return the latest preference by dish key. Losing a pair does not count as a dislike."""
        preferences = {
            key: DishPreference(bool(picks >> index & 1), "picked")
            for shown, picks, _ in self.answers
            for index, key in enumerate(shown)
            if len(shown) > 2 or not picks or picks >> index & 1
        }
        preferences |= {
            dish: DishPreference(liked, "liked") for dish, liked in self.past_summary.labeled_dishes
        }
        for event in sort_by_time(self.events):
            if event.is_liked or not event.is_favourable:
                action = "chose" if event.rating is None else f"rated {event.rating:g}"
                preferences[event.dish] = DishPreference(event.is_liked, action)
            else:
                preferences.pop(event.dish, None)
        return preferences
