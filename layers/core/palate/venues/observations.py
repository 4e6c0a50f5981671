"""The location evidence that a phone reports, and the venues that match it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import AliasChoices, ConfigDict, Field, ValidationError

from palate.models.beacon import Beacon
from palate.models.venue import Position
from palate.venues.venue_with_menu import VenueWithMenu


class BeaconSignal(Beacon):
    """A beacon that a phone detected, with its signal strength."""

    # Scanners report extra fields for a beacon, as browsers do for a position.
    model_config = ConfigDict(extra="ignore")

    rssi: float | None = Field(
        default=None,
        description="The signal strength in dBm. Scanners report 0 or more for a lost beacon.",
    )


class PositionFix(Position):
    """A position that a phone measured, with its accuracy."""

    model_config = ConfigDict(extra="ignore")

    accuracy_m: float = Field(
        0,
        ge=0,
        validation_alias=AliasChoices("accuracy_m", "accuracy"),
        description="The radius of uncertainty in metres. Also accepted as `accuracy`.",
    )


def parse_beacon_signals(signals: Iterable[Any]) -> list[BeaconSignal]:
    """Parse `signals`, skipping invalid ones because phones also detect other beacon types."""
    parsed_signals = []
    for signal in signals:
        with suppress(ValidationError):
            parsed_signals.append(BeaconSignal.model_validate(signal))
    return parsed_signals


class LocationObservation(NamedTuple):
    """Evidence of a diner's location. The first field that matches a venue is used."""

    # Venue ids from a link or a geofence. If `fix` is given, it must also be accurate enough.
    venue_ids: Sequence[str] = ()
    signals: Sequence[BeaconSignal] = ()
    fix: PositionFix | None = None
    # A search radius that overrides each venue's own radius.
    within_m: float | None = None


class NearbyVenue(NamedTuple):
    """A venue that matches an observation, with its distance if that is known."""

    venue_with_menu: VenueWithMenu
    distance_m: float | None = None
