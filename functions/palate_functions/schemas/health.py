"""The health check's response. Like the web function, this must not import numpy."""

from pydantic import Field

from palate.common.base_models import FrozenModel


class HealthResponse(FrozenModel):
    """The status of the installation."""

    status: str = Field(description='Always "ok". A failed check returns a problem document.')
    catalog: str | None = Field(
        description="The id of the published snapshot, or null before the first import."
    )
    dishes: int = Field(description="The number of dishes in the catalog.")
    menus: bool = Field(description="Whether any venue has a menu.")
    sample: bool = Field(description="Whether the catalog is the demo's.")
    photos: bool = Field(description="Whether diners can send photos.")
