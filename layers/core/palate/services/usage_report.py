"""Compute quiz and feedback statistics from diners' existing documents."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from pydantic import Field

from palate.common.base_models import FrozenModel
from palate.models.diner import Diner
from palate.models.feedback import FeedbackEvent, sort_by_time
from palate.models.quiz import Quiz
from palate.preference.engine import QUESTION_SIZES
from palate.repositories.diner_sample import DinerSample, ScanBudget
from palate.storage.documents import DocumentStore

# A statistic over fewer diners would disclose information about individuals.
MIN_DINERS = 5
# The rating that withdraws a like or a dismissal.
_NEUTRAL_RATING = 3


class QuizCounts(FrozenModel):
    """Counts over each diner's latest quiz."""

    started: int = Field(description="The number of quizzes that have shown a question.")
    finished: int = Field(
        description="The number answered to the last question, or stopped after at least one "
        "answer."
    )
    finished_early: int = Field(description="How many of the finished quizzes were stopped early.")
    completion: float | None = Field(description="The share of those started that were finished.")
    answered: list[int] | None = Field(
        description="How many diners answered question 1, 2 and so on."
    )


class QuizDuration(FrozenModel):
    """The duration of finished quizzes in which no question was left open for ten minutes."""

    quizzes: int = Field(description="The number of quizzes measured.")
    median_seconds: float = Field(description="The median duration.")
    slowest_tenth_seconds: float = Field(description="The 90th percentile of the duration.")


class AcceptanceStats(FrozenModel):
    """Verdicts on dishes after a finished quiz. Only the last verdict on each dish counts."""

    diners: int = Field(description="The number of diners who judged a dish.")
    judged: int = Field(description="The number of dishes judged.")
    liked: int = Field(description="The number of dishes liked.")
    rate: float = Field(description="`liked` divided by `judged`.")


class UsageReport(FrozenModel):
    """Usage statistics. Shares, times and `answered` are null below `least_diners` diners."""

    diners: int = Field(description="The number of diners that were read.")
    sample: bool = Field(description="Whether reading stopped early, with a random sample.")
    least_diners: int = Field(
        MIN_DINERS, description="The minimum number of diners for a statistic to be reported."
    )
    quizzes: QuizCounts = Field(description="How many quizzes were started and finished.")
    duration: QuizDuration | None = Field(description="How long the quizzes took.")
    acceptance: AcceptanceStats | None = Field(
        description="How often diners liked dishes after the quiz."
    )
    passed_over: int = Field(
        description="Your own users' feedback after the quiz that has no `id`. It cannot be told "
        "from an imported history, so it does not count."
    )


def build_usage_report(documents: DocumentStore, budget: ScanBudget) -> UsageReport:
    """Scan diners until `budget` is exhausted, and aggregate their quizzes and feedback."""
    sample, accumulator = DinerSample(documents, budget), _UsageAccumulator()
    for diner, past_events in sample:
        accumulator.add(diner, past_events)
    return UsageReport(
        diners=accumulator.diners,
        sample=not sample.is_complete,
        quizzes=_count_quizzes(accumulator.quizzes),
        duration=_summarize_durations(accumulator.quizzes),
        acceptance=_compute_acceptance(accumulator.verdicts),
        passed_over=accumulator.skipped_event_count,
    )


@dataclass
class _UsageAccumulator:
    diners: int = 0
    quizzes: list[Quiz] = field(default_factory=list)
    # For each diner who judged any, how many dishes they liked and how many not.
    verdicts: list[Counter[bool]] = field(default_factory=list)
    skipped_event_count: int = 0

    def add(self, diner: Diner, past_events: Sequence[FeedbackEvent]) -> None:
        """Count one diner's quiz, and their feedback after it."""
        quiz = diner.quiz.effective
        self.diners += 1
        if quiz.answers or quiz.open or quiz.opened:
            self.quizzes.append(quiz)
        # The first release did not note when a quiz was taken.
        if not (quiz.is_finished and quiz.opened):
            return
        later_events = [
            event
            for event in (*past_events, *diner.feedback.recent)
            if event.at >= quiz.opened // 10
        ]
        # An import reaches only diners with a user id, and gives its events no ids.
        counted_events = [
            event for event in later_events if event.id is not None or diner.account.user_id is None
        ]
        self.skipped_event_count += len(later_events) - len(counted_events)
        latest_events = {event.dish: event for event in sort_by_time(counted_events)}.values()
        if verdicts := Counter(
            event.is_liked for event in latest_events if event.rating != _NEUTRAL_RATING
        ):
            self.verdicts.append(verdicts)


def _count_quizzes(quizzes: Sequence[Quiz]) -> QuizCounts:
    finished, question_count = [quiz for quiz in quizzes if quiz.is_finished], len(QUESTION_SIZES)
    answered = [
        sum(len(quiz.answers) > index for quiz in quizzes) for index in range(question_count)
    ]
    is_enough = len(quizzes) >= MIN_DINERS
    return QuizCounts(
        started=len(quizzes),
        finished=len(finished),
        finished_early=sum(
            quiz.stopped and len(quiz.answers) < question_count for quiz in finished
        ),
        completion=round(len(finished) / len(quizzes), 4) if is_enough else None,
        answered=answered if is_enough else None,
    )


def _summarize_durations(quizzes: Sequence[Quiz]) -> QuizDuration | None:
    times = ([answer.tenths for answer in quiz.answers] for quiz in quizzes if quiz.is_finished)
    seconds = [sum(tenths) / 10 for tenths in times if all(tenths)]
    if len(seconds) < MIN_DINERS:
        return None
    median, percentile_90 = np.quantile(seconds, (0.5, 0.9)).round(1)
    return QuizDuration(
        quizzes=len(seconds), median_seconds=median, slowest_tenth_seconds=percentile_90
    )


def _compute_acceptance(verdicts: Sequence[Counter[bool]]) -> AcceptanceStats | None:
    if len(verdicts) < MIN_DINERS:
        return None
    liked, judged = (
        sum(counts[True] for counts in verdicts),
        sum(counts.total() for counts in verdicts),
    )
    rate = round(liked / judged, 4)
    return AcceptanceStats(diners=len(verdicts), judged=judged, liked=liked, rate=rate)
