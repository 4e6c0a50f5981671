"""A diner, with all of their current documents."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from palate.models.account import Account
from palate.models.feedback import Feedback
from palate.models.liked_photos import DinerPhotos
from palate.models.location import LocationSharing, LocationState
from palate.models.plan import Plan
from palate.models.profile import Profile
from palate.models.quiz import Quiz
from palate.models.study import StudyParticipation


@dataclass(frozen=True)
class Diner:
    """A diner's current documents.

    The name of each document's attribute is its stored sort key, so it must not change. `outing`
    holds notifications and group membership, and `tasting` the study. `versions` maps each name
    to the document's version, or to 0 if it is not stored yet.
    """

    id: str
    account: Account
    profile: Profile
    quiz: Quiz
    feedback: Feedback
    photos: DinerPhotos = field(default_factory=DinerPhotos)
    sharing: LocationSharing = field(default_factory=LocationSharing)
    outing: LocationState = field(default_factory=LocationState)
    plan: Plan = field(default_factory=Plan)
    tasting: StudyParticipation = field(default_factory=StudyParticipation)
    versions: Mapping[str, int] = field(default_factory=dict)
