"""Sessions, sign-in links and the lookup of an operator's users."""

from datetime import datetime
from typing import Annotated

from pydantic import Field, StringConstraints

from palate.common.base_models import FrozenModel
from palate_functions.http.qr import QrRows


class DinerSession(FrozenModel):
    """A diner's id and a new token."""

    id: str = Field(description="The diner's id.")
    token: str = Field(
        description="The bearer token. It is shown once; Palate keeps only its hash."
    )


class SignInLink(FrozenModel):
    """A single-use link that opens the page as a diner."""

    url: str = Field(description="The page's address, with the link's code in the fragment.")
    qr: QrRows
    expires_at: datetime = Field(description="When the link stops working.")


class FindDinerRequest(FrozenModel):
    """The operator's own id for a user.

    It is in the body rather than the path, because it may be an email address or a patient number.
    """

    user_id: Annotated[str, StringConstraints(min_length=1, max_length=256)] = Field(
        coerce_numbers_to_str=True, description="The user's id in your system."
    )


class FindDinerResponse(FrozenModel):
    """The diner that belongs to an operator's user."""

    id: str = Field(description="The diner's id.")
    created: bool = Field(description="Whether this request created the diner.")
