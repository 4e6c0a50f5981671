"""The payloads of other services that report a diner's location."""

from typing import Any, Literal, Self, TypeVar

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from palate.venues.observations import LocationObservation, PositionFix, parse_beacon_signals
from palate_functions.http.problems import build_validation_error
from palate_functions.schemas.sightings import SightingPayload

ModelT = TypeVar("ModelT", bound=BaseModel)


class WebhookSightingPayload(SightingPayload):
    """A sighting in a webhook. An invalid venue or beacon is treated as unknown, not rejected."""

    model_config = ConfigDict(coerce_numbers_to_str=True, extra="ignore")

    diner_id: str | None = Field(
        None, max_length=64, description="The diner's id. Give either this or `user_id`."
    )
    user_id: str | None = Field(
        None, max_length=256, description="The operator's own id for the diner."
    )
    venue: str | None = Field(None, description="The venue's id.")
    event: str = Field("enter", description='"enter", or any other value for an exit.')

    @field_validator("beacons", mode="before")
    @classmethod
    def _drop_invalid_beacons(cls, value: Any) -> Any:
        return parse_beacon_signals(value) if isinstance(value, list) else value

    @model_validator(mode="after")
    def _require_single_identifier(self) -> Self:
        if (self.diner_id is None) == (self.user_id is None):
            raise ValueError("Give either diner_id or user_id")
        return self


class SightingWebhookEvent(BaseModel):
    """The body of a `diner.sighted` webhook."""

    timestamp: AwareDatetime = Field(description="When the diner was sighted.")
    data: WebhookSightingPayload = Field(description="The sighting.")


class OwnTracksMessage(BaseModel):
    """The fields of an OwnTracks message that Palate reads."""

    kind: Literal["beacon", "location", "transition"] = Field(
        alias="_type", description="The type of message."
    )
    tst: float = Field(description="When the event happened, in seconds since the epoch.")
    event: str = Field("enter", description='"enter", or any other value for an exit.')
    t: str | None = Field(
        None,
        description='The transition\'s trigger: "b" for a beacon, whose position is meaningless.',
    )
    rid: str | None = Field(None, description="The region's id.")
    desc: str | None = Field(None, description="The region's name.")
    lat: float | None = Field(None, description="The latitude in degrees.")
    lon: float | None = Field(None, description="The longitude in degrees.")
    acc: float | None = Field(None, description="The position's accuracy in metres.")

    def to_sighting(self, fields: dict[str, Any]) -> LocationObservation:
        """Convert to an observation. `fields` is the raw message, with any beacon's ids."""
        if self.kind == "beacon":
            return LocationObservation(signals=parse_beacon_signals([fields]))
        position = {"lat": self.lat, "lon": self.lon, "accuracy_m": max(self.acc or 0, 0)}
        has_position = self.lat is not None and (self.kind, self.t) != ("transition", "b")
        region_names = (
            list(filter(None, [self.rid, self.desc])) if self.kind == "transition" else []
        )
        return LocationObservation(
            region_names, fix=validate_payload(PositionFix, position) if has_position else None
        )


class GeofenceDetail(BaseModel):
    """The `detail` of an Amazon Location geofence event."""

    EventType: str = Field(description='"ENTER" or "EXIT".')
    GeofenceId: str = Field(description="The geofence's id, which is matched against venue ids.")
    DeviceId: str = Field(description="An operator's user id, or a diner's id.")
    SampleTime: AwareDatetime = Field(description="When the position was sampled.")
    Position: tuple[float, float] | None = Field(
        None, description="The longitude and latitude, in that order."
    )
    Accuracy: dict[str, float] = Field(
        {}, description='The accuracy in metres, under the key "Horizontal".'
    )


def validate_payload(model_type: type[ModelT], fields: Any) -> ModelT:
    """Validate `fields` as `model_type`, reporting failures as errors in the request body."""
    try:
        return model_type.model_validate(fields)
    except ValidationError as error:
        causes = [{**cause, "loc": ("body", *cause["loc"])} for cause in error.errors()]
        raise build_validation_error(causes) from None
