"""Restrictions that a dietitian or an operator sets."""

from aws_lambda_powertools.event_handler import Response

from palate.services.prescribed_limits import remove_restriction_set, set_prescription
from palate_functions.care.function import handler
from palate_functions.schemas.profiles import (
    ProfileView,
    SetRestrictionsRequest,
    build_profile_view,
)


@handler.put("/v1/diners/<diner_id>/restrictions", summary="Replace your limits for this client")
def set_restrictions(diner_id: str, body: SetRestrictionsRequest) -> ProfileView:
    """Replace the restrictions that the caller prescribed for the diner."""
    diner = set_prescription(handler.app_context, handler.diner, handler.caller, body, body.note)
    return build_profile_view(handler.app_context, diner, handler.caller)


@handler.delete(
    "/v1/diners/<diner_id>/restrictions/<set_id>",
    summary="Remove a set of imposed restrictions",
    status_code=204,
)
def remove_restrictions(diner_id: str, set_id: str) -> Response[None]:
    """Remove a set of imposed restrictions, if the caller may."""
    remove_restriction_set(handler.app_context, handler.diner, handler.caller, set_id)
    return Response(204)
