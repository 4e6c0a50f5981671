"""Converts quiz answers, feedback and liked photos into Gaussian measurements of liking."""

from collections.abc import Callable, Mapping, Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np

from palate.collaborative.head import ScoringHead
from palate.collaborative.interactions import (
    MAX_RATING_STEP,
    Interaction,
    InteractionScale,
    build_interactions,
)
from palate.common.arrays import Floats, Keys, Mask
from palate.models.feedback import MAX_RECENT_EVENTS, sort_by_time
from palate.preference.engine import PreferenceSignals

# The target of a like (a dislike is its negative), and the noise variance of either.
_LIKED_TARGET = NOISE_VARIANCE = 1.5
# The target of each rating step if there is no collaborative model to calibrate it.
_DEFAULT_STAR_TARGETS = np.linspace(-2.5, 2.5, MAX_RATING_STEP + 1)
# The variance of a diner's rating bias, beyond what the collaborative factors explain.
_RATING_BIAS_VARIANCE = 0.3


class Measurements(NamedTuple):
    """Noisy observations of liking: quiz answers, then feedback, then photos with dummy keys."""

    keys: Keys
    targets: Floats
    # The noise covariance matrix.
    noise: Floats
    in_quiz: Mask
    contexts: Sequence[Mapping[str, str]]


def build_measurements(
    signals: PreferenceSignals,
    get_known_mask: Callable[[Keys], Mask],
    liking_head: ScoringHead | None,
) -> Measurements:
    """Convert `signals` into measurements.

    Args:
        signals: The diner's quiz answers, feedback and liked photos.
        get_known_mask: Returns which dish keys the model knows. Measurements of other dishes are
            dropped; photos are always kept.
        liking_head: Calibrates the targets and noise of star ratings, or None for the defaults.
    """
    keys: list[int] = []
    targets: list[float] = []
    winners, losers = [], []
    for shown, picks, _ in signals.answers:
        start = len(keys)
        keys += shown
        targets += [
            _LIKED_TARGET if picks >> index & 1 else -_LIKED_TARGET for index in range(len(shown))
        ]
        if len(shown) == 2 and picks in (1, 2):
            winners.append(start + picks - 1)
            losers.append(start + 2 - picks)
    quiz_count = len(keys)
    # The solve is cubic in the measurement count, so older events are reduced to a summary.
    events = sort_by_time(signals.events)
    older_events, recent_events = events[:-MAX_RECENT_EVENTS], events[-MAX_RECENT_EVENTS:]
    interactions = build_interactions((), recent_events)
    summary = signals.past_summary.apply_events(older_events).exclude_dishes(
        {event.dish for event in recent_events}
    )
    interactions += [
        Interaction(key, InteractionScale.DEED, MAX_RATING_STEP if liked else 0, {})
        for key, liked in summary.labeled_dishes
    ]
    photo_count = 0 if signals.liked_photo_vectors is None else len(signals.liked_photo_vectors)
    keys += [*(interaction.dish for interaction in interactions), *range(photo_count)]
    targets += [
        *(_LIKED_TARGET if interaction.step else -_LIKED_TARGET for interaction in interactions),
        *[_LIKED_TARGET] * photo_count,
    ]
    contexts = [*[{}] * quiz_count, *(interaction.context for interaction in interactions)]
    values, noise = np.array(targets), np.diag(np.full(len(keys), NOISE_VARIANCE))

    # The loser of a pair may be liked too, so only its difference from the winner is measured.
    values[losers] = _LIKED_TARGET * (1 - sqrt(2))
    noise[losers, losers] = 3 * NOISE_VARIANCE
    noise[winners, losers] = noise[losers, winners] = NOISE_VARIANCE
    if rated_indices := [
        index
        for index, interaction in enumerate(interactions)
        if interaction.scale is InteractionScale.STARS
    ]:
        indices, steps = (
            np.add(rated_indices, quiz_count),
            [interactions[index].step for index in rated_indices],
        )
        values[indices] = (
            liking_head.targets[InteractionScale.STARS] if liking_head else _DEFAULT_STAR_TARGETS
        )[steps]
        if liking_head:
            noise[indices, indices] = 1 / liking_head.precisions[InteractionScale.STARS, steps]
        noise[np.ix_(indices, indices)] += _RATING_BIAS_VARIANCE

    measurements = Measurements(
        np.array(keys, np.uint64), values, noise, np.arange(len(keys)) < quiz_count, contexts
    )
    known_mask = get_known_mask(measurements.keys)
    known_mask[len(contexts) :] = True
    if known_mask.all():
        return measurements
    contexts = [
        context for context, is_known in zip(contexts, known_mask, strict=False) if is_known
    ]
    return Measurements(
        measurements.keys[known_mask],
        values[known_mask],
        noise[np.ix_(known_mask, known_mask)],
        measurements.in_quiz[known_mask],
        contexts,
    )
