"""Routes of the operator's console: catalog health, the model, usage and keys."""

from aws_lambda_powertools.event_handler import Response

from palate.common.errors import InvalidInputError, NotFoundError
from palate.repositories.diner_sample import ScanBudget
from palate.repositories.operator_keys import (
    OperatorKeyView,
    authenticate_key,
    issue_key,
    list_keys,
    revoke_key,
)
from palate.services.catalog_health import CatalogHealth, build_catalog_health
from palate.services.model_report import CollaborativeModelReport, build_model_report
from palate.services.usage_report import UsageReport, build_usage_report
from palate_functions.http.authentication import parse_bearer_token
from palate_functions.http.resolver import ApiResolver
from palate_functions.schemas.operator_keys import CreatedKey, CreateKeyRequest, KeyList

handler = ApiResolver()


@handler.get("/v1/admin/catalog", summary="The catalog's gaps, and what each diet has left")
def get_catalog_health() -> CatalogHealth:
    """Report the published catalog's data quality."""
    return build_catalog_health(handler.app_context.catalog.get())


@handler.get("/v1/admin/model", summary="The crowd model beside its baselines")
def get_model_report() -> CollaborativeModelReport:
    """Report the collaborative model's errors and those of its baselines."""
    return build_model_report(handler.app_context.files)


@handler.get("/v1/admin/usage", summary="Quiz starts, completion, duration and acceptance")
def get_usage() -> UsageReport:
    """Report quiz and feedback statistics from a bounded scan of diners."""
    return build_usage_report(handler.app_context.documents, ScanBudget())


@handler.get("/v1/key", summary="Which key this is, and for which venue")
def get_current_key() -> OperatorKeyView:
    """Describe the key that authenticated this request."""
    app_context = handler.app_context
    return authenticate_key(
        app_context.documents,
        parse_bearer_token(handler.current_event.headers),
        app_context.clock(),
    )


@handler.get("/v1/admin/keys", summary="All operator keys, without their secrets")
def list_operator_keys() -> KeyList:
    """List all operator keys, without their secrets."""
    return KeyList(keys=list_keys(handler.app_context.documents))


@handler.post("/v1/admin/keys", summary="Make an admin key, or a venue's", status_code=201)
def create_key(body: CreateKeyRequest) -> CreatedKey:
    """Create an operator key. An unknown venue is invalid input, not a missing resource."""
    app_context = handler.app_context
    try:
        view, secret = issue_key(app_context.documents, body.name, app_context.clock(), body.venue)
    except NotFoundError as error:
        raise InvalidInputError(str(error)) from None
    return CreatedKey(**dict(view), key=secret.text)


@handler.delete("/v1/admin/keys/<key_id>", summary="Revoke a key, at once", status_code=204)
def delete_key(key_id: str) -> Response[None]:
    """Revoke an operator key immediately."""
    revoke_key(handler.app_context.documents, key_id)
    return Response(204)
