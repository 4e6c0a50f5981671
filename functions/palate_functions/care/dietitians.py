"""Grants, dietitians' accounts and their clients."""

from aws_lambda_powertools.event_handler import Response

from palate.common.errors import (
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    UnauthenticatedError,
)
from palate.models.credentials import Secret
from palate.models.dietitian import DietitianClient
from palate.services.grants import (
    accept_invitation,
    create_invitation,
    enroll_client,
    register_dietitian,
    remove_dietitian,
    revoke_access,
)
from palate_functions.care.function import handler
from palate_functions.http.authentication import parse_bearer_token
from palate_functions.http.qr import encode_qr_rows
from palate_functions.schemas.grants import (
    AcceptGrantRequest,
    ClientList,
    ClientView,
    CreatedGrant,
    CreateDietitianRequest,
    CreateGrantRequest,
    DietitianList,
    DietitianSession,
    DietitianView,
    GrantList,
    GrantView,
)


@handler.post("/v1/diners/<diner_id>/grants", summary="Give a dietitian access", status_code=201)
def create_grant(diner_id: str, body: CreateGrantRequest) -> CreatedGrant:
    """Create an invitation, or, for an operator, enrol the diner with a dietitian directly."""
    app_context, diner = handler.app_context, handler.diner
    if body.dietitian is None:
        grant, code = create_invitation(app_context, diner, body.client_name)
        url = f"{handler.origin}/dietitian#grant={code.text}"
        return CreatedGrant(
            **dict(GrantView.from_grant(grant)), code=code.text, url=url, qr=encode_qr_rows(url)
        )
    if handler.caller.kind != "operator":
        raise ForbiddenError(
            "Only an operator enrols a diner. Leave out `dietitian` for an invitation."
        )
    try:
        dietitian = app_context.dietitians.require(body.dietitian)
    except NotFoundError as error:
        raise InvalidInputError(f"{error} GET /v1/dietitians lists them.") from None
    return CreatedGrant(
        **dict(GrantView.from_grant(enroll_client(app_context, diner, body.client_name, dietitian)))
    )


@handler.get("/v1/diners/<diner_id>/grants", summary="Who has access, and open invitations")
def list_grants(diner_id: str) -> GrantList:
    """List the diner's accepted grants and unexpired invitations."""
    now = handler.app_context.clock()
    return GrantList(
        grants=[
            GrantView.from_grant(grant)
            for grant in handler.diner.account.grants
            if grant.is_active(now)
        ]
    )


@handler.delete(
    "/v1/diners/<diner_id>/grants/<grant_id>", summary="Revoke a grant", status_code=204
)
def revoke_grant(diner_id: str, grant_id: str) -> Response[None]:
    """Revoke a grant or withdraw an invitation."""
    revoke_access(handler.app_context.diners, handler.diner, grant_id, handler.caller)
    return Response(204)


@handler.post("/v1/dietitians", summary="Make a dietitian's account", status_code=201)
def create_dietitian(body: CreateDietitianRequest) -> DietitianSession:
    """Create a dietitian's account, with an operator key or an invitation's code."""
    secret = parse_bearer_token(handler.current_event.headers)
    invitation_code = secret if secret.kind == "grant" else None
    dietitian, token = register_dietitian(handler.app_context, body.name, invitation_code)
    return DietitianSession(id=dietitian.id, name=dietitian.name, token=token.text)


@handler.get("/v1/dietitians", summary="All dietitians")
def list_dietitians() -> DietitianList:
    """List all dietitians by name."""
    dietitians = sorted(
        handler.app_context.dietitians.iter_all(), key=lambda dietitian: dietitian.name.casefold()
    )
    views = [
        DietitianView(id=dietitian.id, name=dietitian.name, created_at=dietitian.created)
        for dietitian in dietitians
    ]
    return DietitianList(dietitians=views)


@handler.delete(
    "/v1/dietitians/<dietitian_id>",
    summary="Remove a dietitian and their grants; the limits that they set stay",
    status_code=204,
)
def delete_dietitian(dietitian_id: str) -> Response[None]:
    """Delete a dietitian and their grants, keeping the restrictions that they set."""
    remove_dietitian(handler.app_context, handler.app_context.dietitians.require(dietitian_id).id)
    return Response(204)


@handler.post(
    "/v1/dietitians/<dietitian_id>/token", summary="Replace a dietitian's token", status_code=201
)
def replace_dietitian_token(dietitian_id: str) -> DietitianSession:
    """Issue a new token, which invalidates the previous one."""
    dietitians = handler.app_context.dietitians
    name = dietitians.require(dietitian_id).name
    return DietitianSession(
        id=dietitian_id, name=name, token=dietitians.replace_token(dietitian_id).text
    )


@handler.get("/v1/dietitians/<dietitian_id>/clients", summary="A dietitian's clients")
def list_clients(dietitian_id: str) -> ClientList:
    """List the dietitian's clients by name."""
    dietitians = handler.app_context.dietitians
    name = dietitians.require(dietitian_id).name
    clients = sorted(
        dietitians.list_clients(dietitian_id), key=lambda client: client.name.casefold()
    )
    return ClientList(id=dietitian_id, name=name, clients=list(map(_build_client_view, clients)))


@handler.post("/v1/dietitians/<dietitian_id>/clients", summary="Accept a grant", status_code=201)
def accept_grant(dietitian_id: str, body: AcceptGrantRequest) -> ClientView:
    """Accept an invitation for an existing dietitian."""
    dietitian = handler.app_context.dietitians.require(dietitian_id)
    try:
        return _build_client_view(
            accept_invitation(handler.app_context, Secret.parse(body.code.strip()), dietitian)
        )
    except UnauthenticatedError:  # A 401 would say that the dietitian's own token is wrong.
        raise InvalidInputError(
            "That invitation is mistyped, expired, withdrawn or used. Ask for a new one."
        ) from None


def _build_client_view(client: DietitianClient) -> ClientView:
    return ClientView(**client.model_dump(exclude={"format"}))
