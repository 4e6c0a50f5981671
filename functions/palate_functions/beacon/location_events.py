"""Receive other services' location events, and convert each to a `LocationEvent`.

An ignored event gets the same response as a processed one, so that the sender neither retries it
nor learns anything about the diner.
"""

import base64
from contextlib import suppress

from pydantic import (
    ValidationError,
)
from standardwebhooks import Webhook, WebhookVerificationError

from palate.common.errors import UnauthenticatedError
from palate.context import AppContext
from palate.models.credentials import Secret
from palate.models.diner import Diner
from palate.repositories.webhooks import load_webhook_settings
from palate.services.notifications import LocationEvent, handle_location_event
from palate.venues.observations import LocationObservation, PositionFix
from palate_functions.beacon.function import handler
from palate_functions.http.base_resolver import LambdaEvent
from palate_functions.http.problems import BasicAuthError
from palate_functions.http.telemetry import emit_count_metric
from palate_functions.schemas.location_events import (
    GeofenceDetail,
    OwnTracksMessage,
    SightingWebhookEvent,
    validate_payload,
)


@handler.post("/v1/webhooks/events", summary="A sighting, signed as Standard Webhooks describes")
def receive_webhook_event() -> dict[str, str]:
    """Verify a signed webhook, and process it if its type is `diner.sighted`."""
    app_context, request = handler.app_context, handler.current_event
    _verify_signature(request.body or "", dict(request.headers), app_context)
    if request.json_body.get("type") == "diner.sighted":
        event = validate_payload(SightingWebhookEvent, request.json_body)
        data, diners = event.data, app_context.diners
        diner_id = (
            data.diner_id if data.user_id is None else diners.find_id_by_user_id(data.user_id)
        )
        location_event = LocationEvent(
            request.headers["webhook-id"],
            event.timestamp.timestamp(),
            data.to_sighting(),
            is_exit=data.event != "enter",
        )
        _process_location_event(
            app_context, diners.load(diner_id) if diner_id else None, location_event
        )
    return {}


@handler.post("/v1/webhooks/owntracks", summary="OwnTracks in HTTP mode, with a diner's password")
def receive_owntracks_message() -> list[str]:
    """Authenticate and process an OwnTracks message, ignoring unsupported types."""
    app_context, request = handler.app_context, handler.current_event
    diner = _authenticate_owntracks(request.headers.get("authorization", ""), app_context)
    try:
        message = OwnTracksMessage.model_validate(request.json_body)
    except ValidationError:
        return []  # The app sends nothing more until this one is accepted.
    sighting, is_exit = message.to_sighting(request.json_body), message.event != "enter"
    _process_location_event(
        app_context, diner, LocationEvent(request.body or "", message.tst, sighting, is_exit)
    )
    return []


def handle_geofence_event(event: LambdaEvent, app_context: AppContext) -> None:
    """Process an Amazon Location event from EventBridge. `DeviceId` is a user id or diner id."""
    # Lambda retries after an error, which is useless for an event that fails validation.
    with suppress(ValidationError):
        detail, diners = GeofenceDetail.model_validate(event["detail"]), app_context.diners
        fix = None
        if detail.Position:
            lon, lat = detail.Position
            fix = PositionFix(lat=lat, lon=lon, accuracy_m=detail.Accuracy.get("Horizontal", 0))
        location_event = LocationEvent(
            f"{detail.GeofenceId} {detail.SampleTime}",
            detail.SampleTime.timestamp(),
            LocationObservation([detail.GeofenceId], fix=fix),
            is_exit=detail.EventType != "ENTER",
        )
        diner = diners.load(diners.find_id_by_user_id(detail.DeviceId) or detail.DeviceId)
        _process_location_event(app_context, diner, location_event)


handler.on_event = handle_geofence_event


def _process_location_event(
    app_context: AppContext, diner: Diner | None, location_event: LocationEvent
) -> None:
    if handle_location_event(app_context, diner, location_event):
        emit_count_metric("Notices")


def _verify_signature(body: str, headers: dict[str, str], app_context: AppContext) -> None:
    cause = "No secret is set; `palate webhooks secret` makes one"
    for secret in load_webhook_settings(app_context.documents).secrets:
        try:
            Webhook(secret).verify(body, headers, json_parse=False)
        except (WebhookVerificationError, ValueError) as error:
            cause = str(error)
        else:
            return
    raise UnauthenticatedError(f"The signature is not accepted. {cause}.")


def _authenticate_owntracks(authorization: str, app_context: AppContext) -> Diner | None:
    """Return the diner, or None if they were erased: after an error the phone retries forever."""
    scheme, _, encoded = authorization.partition(" ")
    with suppress(ValueError, UnauthenticatedError):
        secret = Secret.parse(base64.b64decode(encoded).decode().partition(":")[2].strip())
        if scheme.lower() == "basic" and secret.kind == "tracker":
            diner = app_context.diners.load(secret.owner)
            credential = diner and diner.sharing.tracker
            if diner is None or (credential and secret.matches(credential, app_context.clock())):
                return diner
    raise BasicAuthError("Send the diner's OwnTracks password by Basic authentication.")
