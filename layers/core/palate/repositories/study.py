"""The study's status and results. A stored result holds four counts and no identity."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist, fmean, stdev
from typing import get_args

from palate.common.base_models import FrozenModel, StoredModel
from palate.models.study import StudyArm, StudySample
from palate.repositories.storage_keys import STUDY_RESULT, STUDY_STATUS, get_result_key
from palate.storage.documents import Document, DocumentStore, build_replacement, retry_on_conflict

_STATUS_KEY = STUDY_STATUS.build_key()
# Student's t at 97.5%, for 1 to 4 degrees of freedom.
_T_CRITICAL_VALUES = (12.706, 4.303, 3.182, 2.776)


class StoredStudyStatus(StoredModel):
    """Whether the study accepts participants."""

    open: bool


class ParticipantResult(StoredModel):
    """One participant's anonymous counts."""

    # For each arm: the number of dishes rated yummy, and the number rated.
    counts: dict[StudyArm, tuple[int, int]]


class RateEstimate(FrozenModel):
    """A mean over participants, and its 95% confidence interval."""

    rate: float
    low: float
    high: float


class StudyResults(FrozenModel):
    """The share of dishes called yummy. Rates are null until two diners have finished."""

    open: bool
    participants: int
    personalised: RateEstimate | None = None
    survey_only: RateEstimate | None = None
    difference: RateEstimate | None = None


def is_study_open(documents: DocumentStore) -> bool:
    """Return whether the study accepts participants."""
    document = documents.get(*_STATUS_KEY)
    return document is not None and StoredStudyStatus.parse(document.body).open


def set_study_open(documents: DocumentStore, is_open: bool) -> None:
    """Open or close the study."""
    status = StoredStudyStatus(open=is_open)
    retry_on_conflict(
        lambda: documents.commit(
            build_replacement(documents.get(*_STATUS_KEY), _STATUS_KEY, status)
        )
    )


def build_result_document(result_id: str, samples: Sequence[StudySample]) -> Document:
    """Return the document that counts a participant's ratings in each arm."""
    ratings_by_arm = {
        arm: [bool(sample.yummy) for sample in samples if arm in sample.arms]
        for arm in get_args(StudyArm)
    }
    result = ParticipantResult(
        counts={arm: (sum(ratings), len(ratings)) for arm, ratings in ratings_by_arm.items()}
    )
    return Document(*get_result_key(result_id), result.model_dump_json())


def compute_study_results(documents: DocumentStore) -> StudyResults:
    """Estimate each arm's rate. A diner is one observation, since their ratings are correlated."""
    results = [
        ParticipantResult.parse(document.body).counts
        for document in documents.query(STUDY_RESULT.pk)
    ]
    summary = StudyResults(open=is_study_open(documents), participants=len(results))
    if len(results) < 2:
        return summary
    personalised_rates, survey_rates = (
        [result[arm][0] / result[arm][1] for result in results] for arm in get_args(StudyArm)
    )
    differences = [
        personalised_rate - survey_rate
        for personalised_rate, survey_rate in zip(personalised_rates, survey_rates, strict=True)
    ]
    dish_count = sum(result["personalised"][1] for result in results)
    rates = {
        "personalised": _estimate_rate(personalised_rates, dish_count, lower_bound=0),
        "survey_only": _estimate_rate(survey_rates, dish_count, lower_bound=0),
        "difference": _estimate_rate(differences, dish_count, lower_bound=-1),
    }
    return summary.model_copy(update=rates)


def _estimate_rate(rates: Sequence[float], dish_count: int, lower_bound: float) -> RateEstimate:
    mean, count = fmean(rates), len(rates)
    # The rule of three is the minimum margin, since a few diners may agree by chance.
    margin = max(_compute_t_critical_value(count - 1) * stdev(rates) / sqrt(count), 3 / dish_count)
    low, high = max(mean - margin, lower_bound), min(mean + margin, 1)
    return RateEstimate(rate=round(mean, 4), low=round(low, 4), high=round(high, 4))


def _compute_t_critical_value(degrees_of_freedom: int) -> float:
    """Return Student's t at 97.5% by Fisher's expansion, since the Lambda layer has no scipy."""
    if degrees_of_freedom <= len(_T_CRITICAL_VALUES):
        return _T_CRITICAL_VALUES[degrees_of_freedom - 1]
    z = NormalDist().inv_cdf(0.975)
    return (
        z
        + (z**3 + z) / (4 * degrees_of_freedom)
        + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * degrees_of_freedom**2)
    )
