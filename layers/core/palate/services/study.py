"""Run the study for one diner, who judges dishes from both arms once, in random order."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from palate.catalog.dish_table import DishTable, compute_dish_key
from palate.common.errors import ConflictError
from palate.context import AppContext
from palate.models.credentials import generate_id
from palate.models.diner import Diner
from palate.models.dish import Dish
from palate.models.study import StudyArm, StudyParticipation, StudySample
from palate.nutrition.goals import choose_pool
from palate.recommender.daily import apply_current_day
from palate.recommender.query import RecommendationQuery
from palate.recommender.recommend import build_candidate_set, build_tiers, rank_dishes
from palate.recommender.restrictions import apply_restrictions
from palate.repositories.storage_keys import get_result_key
from palate.repositories.study import build_result_document, is_study_open
from palate.services.dish_lookup import get_dishes
from palate.services.taste import build_taste_profile
from palate.storage.documents import Deletion, Document

# N in the paper.
DISHES_PER_ARM = 10

ParticipationState = Literal["closed", "needs_quiz", "invited", "declined", "judging", "done"]


class StudyProgress(NamedTuple):
    """A diner's state in the study, the next dish to judge, and the counts of dishes."""

    state: ParticipationState
    dish: Dish | None = None
    judged: int = 0
    total: int = 0


def get_study_progress(app_context: AppContext, diner: Diner) -> StudyProgress:
    """Return the diner's progress, after dropping pending dishes that are no longer allowed."""
    return _update_participation(app_context, diner, lambda diner: diner.tasting)


def set_study_consent(app_context: AppContext, diner: Diner, has_consent: bool) -> StudyProgress:
    """Record consent and draw the dishes. Withdrawal, at any time, deletes verdicts and counts."""

    def apply_consent(diner: Diner) -> StudyParticipation:
        if not has_consent:
            return StudyParticipation(consent=False)
        if diner.tasting.consent:
            return diner.tasting
        _require_study_open(app_context)
        if not diner.quiz.effective.is_finished:
            raise ConflictError("The study comes after the quiz. Finish that first.")
        if not (samples := _draw_samples(app_context, diner)):
            raise ConflictError("Too few new dishes fit you for the study.")
        return StudyParticipation(consent=True, samples=samples)

    return _update_participation(app_context, diner, apply_consent)


def record_study_verdict(
    app_context: AppContext, diner: Diner, dish_id: str, yummy: bool
) -> StudyProgress:
    """Record a verdict. It does not affect the diner's taste, which the study measures."""
    _require_study_open(app_context)

    def apply_verdict(diner: Diner) -> StudyParticipation:
        samples, key = diner.tasting.samples, compute_dish_key(dish_id)
        target = next((sample for sample in samples if sample.dish == key), None)
        if target is None or target.yummy not in (None, yummy):
            raise ConflictError(
                "That dish is not waiting for a verdict. Get the study for the next."
            )
        judged = tuple(
            sample._replace(yummy=yummy) if sample is target else sample for sample in samples
        )
        return diner.tasting.model_copy(update={"samples": judged})

    return _update_participation(app_context, diner, apply_verdict)


def _require_study_open(app_context: AppContext) -> None:
    if not is_study_open(app_context.documents):
        raise ConflictError("The study is closed.")


def _update_participation(
    app_context: AppContext, diner: Diner, change: Callable[[Diner], StudyParticipation]
) -> StudyProgress:
    participation = diner.tasting

    def apply_change(diner: Diner) -> Diner:
        nonlocal participation
        participation = _reconcile_participation(app_context, diner, change(diner))
        return replace(diner, tasting=participation)

    def iter_result_changes(before: Diner) -> Iterator[Document | Deletion]:
        if before.tasting.result and not participation.result:
            yield Deletion(*get_result_key(before.tasting.result))
        elif participation.result and not before.tasting.result:
            yield build_result_document(participation.result, participation.samples)

    diner = app_context.diners.update(diner, apply_change, iter_result_changes)
    pending_keys = [sample.dish for sample in participation.samples if sample.yummy is None]
    progress = len(participation.samples) - len(pending_keys), len(participation.samples)
    if participation.consent and not pending_keys:
        return StudyProgress("done", None, *progress)
    if not is_study_open(app_context.documents):
        return StudyProgress("closed", None, *progress)
    if pending_keys:
        dishes = get_dishes(app_context)
        return StudyProgress(
            "judging", dishes.get_dish(dishes.find_rows(pending_keys)[0][0]), *progress
        )
    if participation.consent is False:
        return StudyProgress("declined")
    return StudyProgress("invited" if diner.quiz.effective.is_finished else "needs_quiz")


def _reconcile_participation(
    app_context: AppContext, diner: Diner, participation: StudyParticipation
) -> StudyParticipation:
    """Drop pending dishes that are no longer allowed. Assign a result id once all are judged."""
    if participation.result or not participation.samples:
        return participation
    dishes = get_dishes(app_context)
    allowed_keys = set(
        _filter_allowed_keys(dishes, diner, [sample.dish for sample in participation.samples])
    )
    samples = tuple(
        sample
        for sample in participation.samples
        if sample.yummy is not None or sample.dish in allowed_keys
    )
    if len({arm for sample in samples for arm in sample.arms}) < 2:
        return StudyParticipation()  # Nothing is left to compare, so they may start again.
    is_complete = all(sample.yummy is not None for sample in samples)
    return StudyParticipation(
        consent=True, samples=samples, result=generate_id() if is_complete else None
    )


def _filter_allowed_keys(dishes: DishTable, diner: Diner, keys: list[int]) -> list[int]:
    rows = dishes.find_rows(keys)[0]
    allowed = apply_restrictions(dishes, diner.profile.restrictions).allowed
    return [int(key) for key in dishes.keys[rows[allowed[rows]]]]


def _draw_samples(app_context: AppContext, diner: Diner) -> tuple[StudySample, ...]:
    """Draw both arms from dishes that the diner has not seen, so that the study stays blind."""
    dishes, taste = get_dishes(app_context), build_taste_profile(app_context, diner, {})
    query = apply_current_day(RecommendationQuery(count=DISHES_PER_ARM), diner, app_context.clock())
    candidate_mask = (
        build_candidate_set(dishes, diner.profile, taste, query).candidate_mask
        & build_tiers(dishes, query)[0][0]
    )
    unseen_mask = candidate_mask & ~dishes.get_key_mask(taste.interacted_dish_keys)
    pool = choose_pool(dishes.percentiles, np.flatnonzero(unseen_mask), diner.profile.goals).rows
    # With the whole pool in each arm, there would be nothing to compare.
    if not (count := min(DISHES_PER_ARM, len(pool) // 2)):
        return ()
    rng = np.random.default_rng(secrets.randbits(64))
    arms: dict[StudyArm, list[int]] = {
        "personalised": rank_dishes(
            dishes, diner.profile, taste, RecommendationQuery(count=count, within=unseen_mask)
        ).rows,
        "survey_only": rng.choice(pool, count, replace=False).tolist(),
    }
    rows = rng.permutation(sorted({row for arm_rows in arms.values() for row in arm_rows}))
    return tuple(
        StudySample(int(dishes.keys[row]), tuple(arm for arm in arms if row in arms[arm]))
        for row in rows
    )
