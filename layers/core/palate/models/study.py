"""A diner's part in the study, as it is stored."""

from typing import Literal, NamedTuple

from palate.common.base_models import StoredModel

StudyArm = Literal["personalised", "survey_only"]


class StudySample(NamedTuple):
    """A dish that a participant rates, with the study arms that selected it."""

    dish: int
    # Both, where the two drew the same dish.
    arms: tuple[StudyArm, ...]
    yummy: bool | None = None


class StudyParticipation(StoredModel):
    """A diner's consent to the study, and their sample dishes."""

    # None until they have been asked.
    consent: bool | None = None
    # In the order in which they are shown.
    samples: tuple[StudySample, ...] = ()
    # Once all are judged, the name of their counts among the results.
    result: str | None = None
