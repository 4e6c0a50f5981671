"""A diner's location consent, venue notifications and dining group. No position is stored."""

from palate.common.base_models import FrozenModel, StoredModel
from palate.models.credentials import Credential

# Longer than a meal. A notification stays in the inbox this long, and its venue sends no other.
COOLDOWN_SECONDS = 3 * 3600


class LocationSharing(StoredModel):
    """A diner's consent to other services reporting their position."""

    # When they opted in.
    since: int | None = None
    # What their OwnTracks app signs in with.
    tracker: Credential | None = None

    @property
    def enabled(self) -> bool:
        """Whether the diner has opted in."""
        return self.since is not None


class VenueNotification(FrozenModel):
    """An inbox entry that says that the diner passed a venue at the time `at`."""

    id: str
    venue: str
    at: int

    @property
    def expires(self) -> int:
        """The time at which the cooldown ends."""
        return self.at + COOLDOWN_SECONDS


class GroupMembership(FrozenModel):
    """A diner's membership of the dining group with the id `table`."""

    table: str
    expires: int


class LocationState(StoredModel):
    """A diner's inbox (`notices`) and dining group (`seat`)."""

    # The oldest first.
    notices: tuple[VenueNotification, ...] = ()
    seat: GroupMembership | None = None

    @property
    def expires(self) -> int:
        """The time at which the last entry expires, and the document with it."""
        return max((entry.expires for entry in (*self.notices, self.seat) if entry), default=1)

    def drop_expired(self, now: float) -> "LocationState":
        """Return a copy without the entries that have expired at `now`."""
        seat = self.seat if self.seat and self.seat.expires > now else None
        return LocationState(notices=tuple(n for n in self.notices if n.expires > now), seat=seat)
