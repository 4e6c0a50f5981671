"""A venue: a restaurant or canteen, with its position, hours and beacons."""

from datetime import datetime, timedelta, timezone, tzinfo
from math import asin, cos, radians, sin, sqrt
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import Field, StringConstraints, model_validator

from palate.common.base_models import FrozenModel, StoredModel
from palate.models.beacon import Beacon
from palate.models.dish import Name
from palate.models.meal_context import TimeZone
from palate.models.opening_hours import Hours

VENUE_ID_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._~-]{0,63}"
VenueId = Annotated[str, StringConstraints(pattern=f"^{VENUE_ID_PATTERN}$")]
# So that a venue and both its indexes, old and new, fit in one transaction.
MAX_BEACONS = 32
MAX_RADIUS_METRES = 800
_EARTH_RADIUS_METRES = 6_371_000


class Position(FrozenModel):
    """A point on the earth."""

    lat: float = Field(ge=-90, le=90, strict=True, description="Latitude in degrees.")
    lon: float = Field(ge=-180, le=180, strict=True, description="Longitude in degrees.")

    def compute_distance_metres(self, lat: float, lon: float) -> float:
        """Return the great-circle distance to another point."""
        north, east = radians(lat - self.lat), radians(lon - self.lon)
        chord = (
            sin(north / 2) ** 2 + cos(radians(lat)) * cos(radians(self.lat)) * sin(east / 2) ** 2
        )
        return 2 * _EARTH_RADIUS_METRES * asin(min(sqrt(chord), 1))


class VenueDetails(FrozenModel):
    """The part of a venue that its operator sets."""

    name: Name = Field(description="The name that diners see.")
    location: Position = Field(description="Where the venue is.")
    radius_m: float = Field(
        100,
        ge=5,
        le=MAX_RADIUS_METRES,
        description="The distance within which a diner is at the venue.",
    )
    time_zone: TimeZone | None = Field(
        default=None, description="The IANA time zone, which hours require."
    )
    hours: Hours = Field(default=(), description="Opening periods. Without any, it is always open.")
    beacons: tuple[Beacon, ...] = Field(
        (), max_length=MAX_BEACONS, description="The beacons that identify the venue."
    )
    weak_rssi: int = Field(
        -90, ge=-127, le=-20, description="A signal this weak or weaker is not near the venue."
    )

    @model_validator(mode="after")
    def _require_time_zone_for_hours(self) -> Self:
        if self.hours and not self.time_zone:
            raise ValueError("A venue with hours needs a time_zone, such as Europe/Berlin")
        return self

    def to_local_time(self, now: float) -> datetime:
        """Convert the Unix time `now` to `time_zone`, or else to the longitude's UTC offset."""
        solar: tzinfo = timezone(timedelta(hours=round(self.location.lon / 15)))
        return datetime.fromtimestamp(now, ZoneInfo(self.time_zone) if self.time_zone else solar)


class Venue(StoredModel):
    """A stored venue."""

    id: str
    details: VenueDetails
