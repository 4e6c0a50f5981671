"""Dietitians, their clients, and the caller who acts for a diner."""

from typing import NamedTuple, Self

from palate.common.base_models import StoredModel
from palate.models.account import Grant
from palate.models.credentials import Credential, Secret, generate_id
from palate.models.profile import ActorKind


class Dietitian(StoredModel):
    """A dietitian's account."""

    id: str
    name: str
    created: int
    credential: Credential


class DietitianClient(StoredModel):
    """An entry in a dietitian's client list. Access depends only on the diner's grant."""

    id: str
    grant: str
    name: str
    since: int

    @classmethod
    def from_grant(cls, diner_id: str, grant: Grant) -> Self:
        """Build the entry for the diner who gave `grant`."""
        return cls(id=diner_id, grant=grant.id, name=grant.client_name, since=grant.created)


def build_dietitian(name: str, now: float) -> tuple[Dietitian, Secret]:
    """Return a new, unstored account and its token."""
    token = Secret.generate("dietitian", generate_id())
    dietitian = Dietitian(
        id=token.owner, name=name, created=int(now), credential=token.to_credential()
    )
    return dietitian, token


class Caller(NamedTuple):
    """The party that acts for a diner in a request."""

    kind: ActorKind
    dietitian: Dietitian | None = None

    @property
    def dietitian_id(self) -> str | None:
        """The calling dietitian's id, or None for other callers."""
        return self.dietitian.id if self.dietitian else None
