"""Convert errors to RFC 9457 problem documents."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from pydantic import Field

from palate.common import errors
from palate.common.base_models import FrozenModel

MEDIA_TYPE = "application/problem+json"
_MAX_VALIDATION_ERRORS = 5


class MalformedBodyError(errors.InvalidInputError):
    """The body is not JSON."""


class BasicAuthError(errors.UnauthenticatedError):
    """Authentication failed on the route that uses Basic authentication."""


class MethodNotAllowedError(errors.PalateError):
    """The path exists, but accepts only the `allowed` methods."""

    def __init__(self, allowed: Sequence[str]) -> None:
        self.allowed = ", ".join(allowed)
        super().__init__(f"This path takes {self.allowed}.")


class ProblemDetails(FrozenModel):
    """An error, as RFC 9457 describes."""

    type: str = Field("about:blank", description='Always "about:blank".')
    title: str = Field(description="The phrase of the HTTP status.")
    status: int = Field(description="The HTTP status code.")
    detail: str = Field(description="The cause of the error.")


_STATUS_BY_ERROR_TYPE: dict[type, int] = {
    MalformedBodyError: 400,
    errors.UnauthenticatedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    MethodNotAllowedError: 405,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.InvalidInputError: 422,
    errors.QuotaExceededError: 429,
    errors.UnavailableError: 503,
}


def build_problem_response(error: errors.PalateError) -> dict[str, Any]:
    """Return the Lambda response for `error`, with the status and headers of its type."""
    status = next(
        (
            _STATUS_BY_ERROR_TYPE[error_type]
            for error_type in type(error).__mro__
            if error_type in _STATUS_BY_ERROR_TYPE
        ),
        500,
    )
    headers = {"Content-Type": MEDIA_TYPE}
    match error:
        case errors.UnauthenticatedError():
            headers["WWW-Authenticate"] = (
                'Basic realm="Palate"' if isinstance(error, BasicAuthError) else "Bearer"
            )
        case MethodNotAllowedError():
            headers["Allow"] = error.allowed
        case errors.QuotaExceededError():
            headers["Retry-After"] = str(error.retry_after)
        case errors.UnavailableError():
            headers["Retry-After"] = "2"
    body = ProblemDetails(title=HTTPStatus(status).phrase, status=status, detail=str(error))
    return {
        "statusCode": status,
        "headers": headers,
        "body": body.model_dump_json(),
        "isBase64Encoded": False,
    }


def build_validation_error(causes: Sequence[Mapping[str, Any]]) -> errors.InvalidInputError:
    """Combine pydantic's errors into one, whose sentences name each field and value."""
    return errors.InvalidInputError(
        " ".join(dict.fromkeys(map(_format_validation_error, causes[:_MAX_VALIDATION_ERRORS])))
    )


def _format_validation_error(cause: Mapping[str, Any]) -> str:
    # Pydantic adds the parts in brackets: "[key]", or one type of a union.
    source, *path = (part for part in map(str, cause["loc"]) if not part.endswith("]"))
    # A query parameter's location starts with the name of its model, which the caller never sent.
    field = ".".join(path[-1:] if source == "query" else path) or f"The {source}"
    match cause["type"]:
        case "extra_forbidden":
            return f"{field} is not a known field."
        case "missing":
            return f"{field} is missing."
    input_json = json.dumps(cause.get("input"), ensure_ascii=False, default=str)
    message = cause["msg"].removeprefix("Value error, ").replace("tuple", "list")
    return f"{field}: {input_json[:80]} is not accepted. {message}."
