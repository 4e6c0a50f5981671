"""Grants, dietitians and their clients."""

from datetime import datetime
from typing import Annotated

from pydantic import Field, StringConstraints

from palate.common.base_models import FrozenModel
from palate.models.account import Grant
from palate_functions.http.qr import QrRows


class DietitianSummary(FrozenModel):
    """A dietitian's id and name."""

    id: str = Field(description="The dietitian's id.")
    name: str = Field(description="The dietitian's name.")


class GrantView(FrozenModel):
    """A dietitian's access to a diner, or an invitation to it."""

    id: str = Field(description="The grant's id.")
    client_name: str = Field(description="The name by which the dietitian knows the diner.")
    dietitian: DietitianSummary | None = Field(
        description="The dietitian who has access, or null for an invitation."
    )
    created_at: datetime = Field(description="When the grant was created.")
    expires_at: datetime | None = Field(
        description="When the invitation expires, or null once it is accepted."
    )

    @classmethod
    def from_grant(cls, grant: Grant) -> "GrantView":
        """Build the view of `grant`, which omits the hash of its code."""
        dietitian = grant.dietitian and DietitianSummary(
            id=grant.dietitian, name=grant.dietitian_name
        )
        return GrantView(
            id=grant.id,
            client_name=grant.client_name,
            dietitian=dietitian or None,
            created_at=grant.created,
            expires_at=grant.invitation.expires if grant.invitation else None,
        )


PersonName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]


class CreateGrantRequest(FrozenModel):
    """A request to invite a dietitian, or to enrol the diner with one."""

    client_name: PersonName = Field(description="What the dietitian will know the diner as.")
    dietitian: str | None = Field(
        None, max_length=64, description="With an operator key: enrol with this dietitian at once."
    )


class CreatedGrant(GrantView):
    """A new grant. Only an invitation has `code`, `url` and `qr`."""

    code: str | None = Field(
        None, description="The invitation's code. It is shown once, and works once."
    )
    url: str | None = Field(
        None, description="A link to the dietitian's page that contains `code`."
    )
    qr: QrRows | None = Field(None, description="The QR code of `url`.")


class GrantList(FrozenModel):
    """A diner's grants."""

    grants: list[GrantView] = Field(description="The accepted grants and unexpired invitations.")


class CreateDietitianRequest(FrozenModel):
    """A request to create a dietitian's account."""

    name: PersonName = Field(description="Clients see it beside the limits that you set.")


class DietitianSession(DietitianSummary):
    """A dietitian and a new token."""

    token: str = Field(
        description="The bearer token. It is shown once; Palate keeps only its hash."
    )


class DietitianView(DietitianSummary):
    """A dietitian's account."""

    created_at: datetime = Field(description="When the account was created.")


class DietitianList(FrozenModel):
    """All dietitians."""

    dietitians: list[DietitianView] = Field(description="The dietitians, sorted by name.")


class ClientView(FrozenModel):
    """A diner who has granted a dietitian access."""

    id: str = Field(description="The diner's id.")
    grant: str = Field(description="The grant's id.")
    name: str = Field(description="The name by which the dietitian knows the diner.")
    since: datetime = Field(description="When the grant was created.")


class ClientList(DietitianSummary):
    """A dietitian and their clients."""

    clients: list[ClientView] = Field(description="The clients, sorted by name.")


class AcceptGrantRequest(FrozenModel):
    """A request to accept an invitation."""

    code: str = Field(max_length=200, description="The invitation's code.")
