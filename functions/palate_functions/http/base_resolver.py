"""Route matching, error responses and request logging, around Powertools' resolver.

The web function imports this module, so it must import neither numpy nor the recommender.
"""

import base64
import gc
import os
import re
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self, TypeVar

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver
from aws_lambda_powertools.event_handler.openapi.exceptions import RequestValidationError
from pydantic_core import from_json

from palate.common.errors import NotFoundError, PalateError, TooLargeError
from palate.storage.faults import apply_request_deadline
from palate_functions.http.access import get_accepted_credentials
from palate_functions.http.problems import (
    MalformedBodyError,
    MethodNotAllowedError,
    build_problem_response,
    build_validation_error,
)
from palate_functions.http.responses import finalize_response
from palate_functions.http.telemetry import flush_metrics, get_error_log_fields, logger

if TYPE_CHECKING:
    from palate.context import AppContext

LambdaEvent = dict[str, Any]
_ViewT = TypeVar("_ViewT", bound=Callable[..., Any])

MAX_BODY_BYTES = 64 * 1024
_DEFAULT_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
# The characters that Powertools accepts in a path parameter.
_PATH_PARAMETER_PATTERN = r"[-\w._~()'!*:@,;=+&$%<> \[\]{}|^]+"


class RouteSpec(NamedTuple):
    """A registered route: its method, its path template and the regex that matches the path."""

    method: str
    path: str
    rule: re.Pattern[str]

    @classmethod
    def from_path(cls, method: str, path: str) -> Self:
        """Compile a `path` template whose parameters are written `<name>`."""
        literals = map(re.escape, re.split(r"<\w+>", path))
        return cls(method.upper(), path, re.compile(rf"{_PATH_PARAMETER_PATTERN.join(literals)}\Z"))

    @property
    def openapi_path(self) -> str:
        """The path template with its parameters written `{name}`."""
        return self.path.replace("<", "{").replace(">", "}")


class BaseResolver(APIGatewayHttpResolver):
    """A Lambda handler for HTTP API events that returns every error as a problem document.

    Powertools keeps the current event in a class attribute, so a process must handle one event
    at a time.
    """

    accepts_files = False

    def __init__(self) -> None:
        super().__init__(enable_validation=True)
        self.routes: list[RouteSpec] = []
        self.exception_handler([RequestValidationError, Exception])(_raise_error)

    def route(
        self, rule: str, method: str | list[str] | tuple[str], *args: Any, **kwargs: Any
    ) -> Callable[[_ViewT], _ViewT]:
        """Record the route in `routes`, and return Powertools' decorator that registers it."""
        methods = [method] if isinstance(method, str) else method
        self.routes.extend(RouteSpec.from_path(name, rule) for name in methods)
        return super().route(rule, method, *args, **kwargs)

    @abstractmethod
    def handle(
        self, event: LambdaEvent, app_context: "AppContext", context: Any = None
    ) -> LambdaEvent:
        """Handle `event` with the given `app_context`. `context` is Lambda's context object."""

    @abstractmethod
    def _prepare_request(
        self, route: RouteSpec, event: LambdaEvent, app_context: Any
    ) -> LambdaEvent:
        """Authorise the request, fill `self.context`, and return the event to resolve."""

    def _handle_http_request(
        self, event: LambdaEvent, app_context: "AppContext | None", context: Any
    ) -> LambdaEvent:
        start_time, rule = time.perf_counter(), None
        try:
            route = self._match_route(event)
            rule = route.path
            headers = event.get("headers") or {}
            event = self._prepare_request(route, event, app_context)
            response = finalize_response(self.resolve(event, context), headers)
        except RequestValidationError as error:
            response = build_problem_response(build_validation_error(error.errors()))
        except PalateError as error:
            response = build_problem_response(error)
        except Exception as error:
            logger.error("Request failed", route=rule, **get_error_log_fields(error))
            response = build_problem_response(
                PalateError("Palate failed; the operator's log says where.")
            )
        response["headers"] = _DEFAULT_HEADERS | response["headers"]
        milliseconds = round((time.perf_counter() - start_time) * 1000, 1)
        logger.info("Request", route=rule, status=response["statusCode"], ms=milliseconds)
        flush_metrics()
        return response

    def _match_route(self, event: LambdaEvent) -> RouteSpec:
        matches = {
            route.method: route for route in self.routes if route.rule.match(event["rawPath"])
        }
        if not matches:
            raise NotFoundError("There is no such route. /v1/openapi.json lists them.")
        method = event["requestContext"]["http"]["method"]
        if method not in matches:
            raise MethodNotAllowedError(sorted(matches))
        return matches[method]


class PublicResolver(BaseResolver):
    """A resolver for routes without credentials, which builds the context only on first use."""

    @property
    def app_context(self) -> "AppContext":
        """The context that was passed to `handle`, or else this process's own."""
        return self.context["app_context"] or load_app_context()

    def __call__(self, event: LambdaEvent, context: Any) -> LambdaEvent:
        """Handle one Lambda invocation."""
        with resume_garbage_collection():
            return self.handle(event, None, context)

    @apply_request_deadline()
    def handle(
        self, event: LambdaEvent, app_context: "AppContext | None", context: Any = None
    ) -> LambdaEvent:
        """Handle an HTTP request. Without `app_context`, a route that needs one builds it."""
        return self._handle_http_request(event, app_context, context)

    def _prepare_request(
        self, route: RouteSpec, event: LambdaEvent, app_context: "AppContext | None"
    ) -> LambdaEvent:
        if get_accepted_credentials(route.method, event["rawPath"]):
            raise TypeError(f"{route.path} requires credentials, so it needs an ApiResolver")
        self.context.update(app_context=app_context)
        return normalize_json_body(event, decode_body(event, MAX_BODY_BYTES))


@cache
def load_app_context() -> "AppContext":
    """Build this process's context from the environment, once."""
    # Imported here because it loads numpy and the recommender.
    from palate.bootstrap import create_context_from_environment

    return create_context_from_environment(os.environ)


@contextmanager
def resume_garbage_collection() -> Iterator[None]:
    """On exit, enable the collector if the cold start disabled it, and freeze existing objects."""
    try:
        yield
    finally:
        if not gc.isenabled():
            gc.freeze()
            gc.enable()


def decode_body(event: LambdaEvent, max_bytes: int) -> bytes:
    """Return the request body, or raise `TooLargeError` if it exceeds `max_bytes`."""
    text = event.get("body") or ""
    body = base64.b64decode(text) if event.get("isBase64Encoded") else text.encode()
    if len(body) > max_bytes:
        limit = f"{max_bytes >> 20} MB. Send less" if max_bytes >> 20 else f"{max_bytes >> 10} KB"
        raise TooLargeError(f"The body is larger than the limit of {limit}.")
    return body


def normalize_json_body(event: LambdaEvent, body: bytes) -> LambdaEvent:
    """Check that `body` is a JSON object, and return `event` with it as a JSON body.

    The request's content type is ignored, because curl labels every body as a form by default.
    """
    try:
        # Unlike `json`, this rejects invalid UTF-8, NaN and deep nesting with a clear message.
        fields = from_json(body or b"{}", allow_inf_nan=False)
    except ValueError as error:
        raise MalformedBodyError(f"The body is not valid JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise MalformedBodyError("The body must be a JSON object.")
    headers = (event.get("headers") or {}) | {"content-type": "application/json"}
    return event | {"body": body.decode() or "{}", "isBase64Encoded": False, "headers": headers}


def _raise_error(error: Exception) -> NoReturn:
    """Re-raise `error`, so that Powertools neither formats a response nor logs the message."""
    raise error
