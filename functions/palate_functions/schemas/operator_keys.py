"""Operator keys."""

from typing import Annotated

from pydantic import Field, StringConstraints

from palate.common.base_models import FrozenModel
from palate.models.venue import VenueId
from palate.repositories.operator_keys import (
    OperatorKeyView,
)


class KeyList(FrozenModel):
    """All operator keys."""

    keys: list[OperatorKeyView] = Field(description="The keys, without their secrets.")


class CreateKeyRequest(FrozenModel):
    """A request to create an operator key."""

    name: Annotated[
        str, StringConstraints(strip_whitespace=True, max_length=80, pattern=r"^[^\x00-\x1f\x7f]*$")
    ] = Field("", description="What the key is for, on one line.")
    venue: VenueId | None = Field(
        None, description="The one venue that it may change. Without, it is an admin key."
    )


class CreatedKey(OperatorKeyView):
    """A new operator key."""

    key: str = Field(description="The secret. It is shown once; Palate keeps only its hash.")
