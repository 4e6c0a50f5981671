"""Authenticate the bearer token of a request, and apply the access rules to it."""

from collections.abc import Mapping
from typing import NamedTuple

from palate.common.errors import ForbiddenError, InvalidInputError, UnauthenticatedError
from palate.context import AppContext
from palate.models.credentials import CredentialKind, Secret
from palate.models.dietitian import Caller
from palate.models.diner import Diner
from palate.repositories.operator_keys import authenticate_key
from palate.services.accounts import authenticate_diner
from palate.services.diner_lifecycle import renew_expiry
from palate.services.grants import get_inviting_diner
from palate_functions.http.access import CredentialType, get_accepted_credentials

_CREDENTIAL_TYPE_BY_KIND: dict[CredentialKind, CredentialType] = {
    "diner": CredentialType.DINER,
    "dietitian": CredentialType.DIETITIAN,
    "key": CredentialType.ADMIN,
    "link": CredentialType.LINK,
    "grant": CredentialType.INVITED,
}
_EXCHANGE_ROUTES = {"link": "POST /v1/sessions", "grant": "POST /v1/dietitians"}


class AuthContext(NamedTuple):
    """The authenticated caller and diner. Both are None on a public route."""

    caller: Caller | None = None
    # The diner on whose behalf the request is made.
    diner: Diner | None = None


def authorize_request(
    method: str, path: str, headers: Mapping[str, str], app_context: AppContext
) -> AuthContext:
    """Authenticate the request, check that the route accepts it, and renew the diner's expiry."""
    accepted_types = get_accepted_credentials(method, path)
    if path == "/v1/diners" and not app_context.membership.open_sign_up:
        if "authorization" not in headers:
            raise ForbiddenError("Sign-up is closed here. Ask the operator for a link.")
        accepted_types = (CredentialType.ADMIN,)
    if not accepted_types:
        return AuthContext()
    secret = parse_bearer_token(headers)
    if _CREDENTIAL_TYPE_BY_KIND.get(secret.kind) not in accepted_types:
        route = _EXCHANGE_ROUTES.get(secret.kind)
        hint = f" Exchange this code for a token at {route}." if route else ""
        raise ForbiddenError(f"This route takes {' or '.join(accepted_types)}.{hint}")
    _, _, collection, resource_id, *_ = *path.split("/"), ""
    caller, diner = _authenticate_caller(secret, collection, resource_id, headers, app_context)
    return AuthContext(caller, diner and renew_expiry(app_context, diner))


def parse_bearer_token(headers: Mapping[str, str]) -> Secret:
    """Parse the `authorization` header, or raise `UnauthenticatedError`."""
    scheme, _, text = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise UnauthenticatedError("Send a token in the header `Authorization: Bearer TOKEN`.")
    return Secret.parse(text.strip())


def _authenticate_caller(
    secret: Secret,
    collection: str,
    resource_id: str,
    headers: Mapping[str, str],
    app_context: AppContext,
) -> AuthContext:
    """Verify `secret` for a path that starts with /v1/`collection`/`resource_id`."""
    diners, now = app_context.diners, app_context.clock()
    match secret.kind:
        case "key":
            venue = authenticate_key(app_context.documents, secret, now).venue
            if venue is not None and (collection, resource_id) not in (
                ("venues", venue),
                ("key", ""),
            ):
                raise ForbiddenError(f"This key is for the venue {venue!r} alone.")
            diner_id = resource_id if collection == "diners" else None
            if collection == "tables" and not (diner_id := headers.get("palate-diner")):
                raise InvalidInputError(
                    "With an operator key, name the diner in the header Palate-Diner."
                )
            return AuthContext(
                Caller("operator"), diners.require(diner_id[:64]) if diner_id else None
            )
        case "dietitian":
            return _authenticate_dietitian(secret, collection, resource_id, app_context)
        case "grant":
            get_inviting_diner(diners, secret, now)
            return AuthContext()
    diner = authenticate_diner(diners, secret, now)
    if collection == "diners" and diner.id != resource_id:
        raise ForbiddenError("This token belongs to another diner.")
    return AuthContext(Caller("diner"), diner)


def _authenticate_dietitian(
    token: Secret, collection: str, resource_id: str, app_context: AppContext
) -> AuthContext:
    caller = Caller("dietitian", app_context.dietitians.authenticate(token, app_context.clock()))
    if collection == "dietitians":
        if resource_id != token.owner:
            raise ForbiddenError("This token belongs to another dietitian.")
        return AuthContext(caller)
    client = app_context.diners.load(resource_id[:64])
    # The error does not reveal whether the diner exists.
    if not (client and client.account.find_grant(token.owner)):
        raise ForbiddenError("This is not your client, or they have revoked your access.")
    return AuthContext(caller, client)
