"""Who may act for a diner, and for how long the diner is kept."""

from typing import Self

from palate.common.base_models import FrozenModel, StoredModel
from palate.models.credentials import Credential


class Grant(FrozenModel):
    """A dietitian's access to a diner, which is only an `invitation` until it is accepted."""

    id: str
    # What the dietitian knows the diner as.
    client_name: str
    created: int
    invitation: Credential | None = None
    dietitian: str | None = None
    dietitian_name: str = ""

    def is_active(self, now: float) -> bool:
        """Return whether the grant is accepted, or its invitation is unexpired at `now`."""
        return self.invitation is None or self.invitation.is_active(now)


class Account(StoredModel):
    """A diner's credentials, grants and expiry."""

    format: int = 3
    created: int
    credentials: tuple[Credential, ...] = ()
    # The operator's own id for this person: the way back to their alias, for erasure.
    user_id: str | None = None
    grants: tuple[Grant, ...] = ()
    # When all of the diner's documents go, unless the diner comes back.
    expires: int | None = None
    # The idle period from which `expires` was calculated. Formats 1 and 2 did not record it.
    idle_days: int | None = None

    def with_expiry(self, expires: int | None, idle_days: int | None) -> Self:
        """Return a copy that expires at `expires`, calculated from `idle_days`."""
        return self.model_copy(update={"expires": expires, "idle_days": idle_days})

    def find_grant(self, dietitian_id: str) -> Grant | None:
        """Return the grant to that dietitian, if there is one."""
        return next((grant for grant in self.grants if grant.dietitian == dietitian_id), None)
