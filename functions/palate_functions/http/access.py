"""The credentials that each route accepts. Rules match paths, so they cover new routes too."""

import re
from enum import StrEnum


class CredentialType(StrEnum):
    """A kind of bearer token. Its value appears in error messages and the OpenAPI document."""

    DINER = "the diner's token"
    DIETITIAN = "a dietitian's token"
    ADMIN = "an operator key"
    VENUE = "the venue's key"
    LINK = "the code of a link"
    INVITED = "the code of a grant"


_DINER_PATH_PATTERN = r"/v1/diners/[^/]+"
_CLINICAL_RESOURCE_PATTERN = (
    "profile|survey|taste|map|favourites|recommendations|similar|explanation|dishes"
)
_DINER_DIETITIAN_OR_ADMIN = (CredentialType.DINER, CredentialType.DIETITIAN, CredentialType.ADMIN)
# The first matching rule applies. Webhooks verify their own credentials, which are not bearer
# tokens.
_ACCESS_RULES = {
    r"GET /(dietitian|operator|reference|static/.+)?": (),
    r"GET /v1/(health|openapi\.json|(photos|cards)/.+)": (),
    r"POST /v1/(diners|webhooks/.+)": (),
    r"POST /v1/sessions": (CredentialType.LINK,),
    rf"GET {_DINER_PATH_PATTERN}/({_CLINICAL_RESOURCE_PATTERN})": _DINER_DIETITIAN_OR_ADMIN,
    (
        rf"POST {_DINER_PATH_PATTERN}"
        r"/(recommendations|explanation|survey/preview)"
    ): _DINER_DIETITIAN_OR_ADMIN,
    (
        rf"\w+ {_DINER_PATH_PATTERN}"
        r"/(plan|plan/swaps|medical-record|medical-record/preview)"
    ): _DINER_DIETITIAN_OR_ADMIN,
    rf"DELETE {_DINER_PATH_PATTERN}/(grants|restrictions)/[^/]+": _DINER_DIETITIAN_OR_ADMIN,
    rf"PUT {_DINER_PATH_PATTERN}/restrictions": (CredentialType.DIETITIAN, CredentialType.ADMIN),
    rf"\w+ ({_DINER_PATH_PATTERN}|/v1/tables)(/.+)?": (CredentialType.DINER, CredentialType.ADMIN),
    r"POST /v1/dietitians": (CredentialType.INVITED, CredentialType.ADMIN),
    r"\w+ /v1/dietitians/.+": (CredentialType.DIETITIAN, CredentialType.ADMIN),
    r"\w+ /v1/(venues/.+|key)": (CredentialType.VENUE, CredentialType.ADMIN),
}


def get_accepted_credentials(method: str, path: str) -> tuple[CredentialType, ...]:
    """Return the accepted credential types: none for a public route, an operator key by default."""
    request = f"{method} {path}"
    return next(
        (credentials for rule, credentials in _ACCESS_RULES.items() if re.fullmatch(rule, request)),
        (CredentialType.ADMIN,),
    )
