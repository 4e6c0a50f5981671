"""The resolvers of the functions that need the application context for every event."""

import gc
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from palate.common.errors import InvalidInputError, PalateError
from palate.context import AppContext
from palate.models.dietitian import Caller
from palate.models.diner import Diner
from palate.storage.faults import apply_request_deadline
from palate_functions import ON_LAMBDA
from palate_functions.http.authentication import authorize_request
from palate_functions.http.base_resolver import (
    MAX_BODY_BYTES,
    BaseResolver,
    LambdaEvent,
    RouteSpec,
    decode_body,
    load_app_context,
    normalize_json_body,
    resume_garbage_collection,
)
from palate_functions.http.telemetry import flush_metrics, get_error_log_fields, logger

MessageHandler = Callable[[str, AppContext], None]
EventHandler = Callable[[LambdaEvent, AppContext], None]


class ApiResolver(BaseResolver):
    """A resolver that authorises each request, and can also consume SQS and EventBridge events.

    Bodies are JSON, unless `file_parser` is given: it receives the body and its content type, and
    returns the uploaded file. `on_message` receives the body of each SQS message.
    """

    def __init__(
        self,
        *,
        max_body_bytes: int = MAX_BODY_BYTES,
        file_parser: Callable[[bytes, str], bytes] | None = None,
        on_message: MessageHandler | None = None,
    ) -> None:
        super().__init__()
        self.max_body_bytes = max_body_bytes
        self.accepts_files = file_parser is not None
        self._file_parser = file_parser
        self.on_message = on_message
        # Receives EventBridge events.
        self.on_event: EventHandler | None = None
        if ON_LAMBDA:  # During init, Lambda gives a function a whole core at any memory size.
            load_app_context()

    @property
    def app_context(self) -> AppContext:
        """The application context of the current request."""
        app_context: AppContext = self.context["app_context"]
        return app_context

    @property
    def diner(self) -> Diner:
        """The diner for whom the caller acts."""
        diner: Diner = self.context["diner"]
        return diner

    @property
    def caller(self) -> Caller:
        """The authenticated sender of the current request."""
        caller: Caller = self.context["caller"]
        return caller

    @property
    def origin(self) -> str:
        """The public origin for links. Behind CloudFront, it differs from the request's host."""
        event = self.current_event
        if public_origin := (event.get("stageVariables") or {}).get("origin"):
            return str(public_origin)
        scheme = event.headers.get("x-forwarded-proto", "https")
        return f"{scheme}://{event['requestContext']['domainName']}"

    @property
    def uploaded_file(self) -> bytes:
        """The file that `file_parser` extracted from the current request."""
        content: bytes = self.context["file"]
        return content

    def reject_unknown_parameters(self, parameters: BaseModel) -> None:
        """Raise `InvalidInputError` for a query parameter that is not a field of `parameters`.

        Powertools drops unknown parameters, which would silently ignore a misspelt filter.
        """
        names = self.current_event.query_string_parameters.keys()
        if unknown_names := names - type(parameters).model_fields:
            raise InvalidInputError(f"{min(unknown_names)[:80]} is not a known parameter.")

    def __call__(self, event: LambdaEvent, context: Any) -> LambdaEvent:
        """Handle one Lambda invocation."""
        with resume_garbage_collection():
            return self.handle(event, load_app_context(), context)

    @apply_request_deadline()
    def handle(
        self, event: LambdaEvent, app_context: AppContext, context: Any = None
    ) -> LambdaEvent:
        """Handle an HTTP request, an SQS batch or an EventBridge event on one catalog snapshot."""
        with app_context.catalog.lock_snapshot():
            if self.on_message and "Records" in event:
                return _consume_sqs_records(event["Records"], self.on_message, app_context)
            if self.on_event and "detail-type" in event:
                return _handle_eventbridge_event(event, self.on_event, app_context)
            return self._handle_http_request(event, app_context, context)

    def _prepare_request(
        self, route: RouteSpec, event: LambdaEvent, app_context: AppContext
    ) -> LambdaEvent:
        headers = event.get("headers") or {}
        caller, diner = authorize_request(route.method, event["rawPath"], headers, app_context)
        body, file = decode_body(event, self.max_body_bytes), None
        if self._file_parser:
            body, file = b"", self._file_parser(body, headers.get("content-type", ""))
        event = normalize_json_body(event, body)
        self.context.update(app_context=app_context, caller=caller, diner=diner, file=file)
        return event


class BackgroundResolver(ApiResolver):
    """A function without routes. No gateway waits for it, so it has no request deadline."""

    def __init__(self, on_event: EventHandler) -> None:
        super().__init__()
        self.on_event = self._task = on_event

    def handle(
        self, event: LambdaEvent, app_context: AppContext, context: Any = None
    ) -> LambdaEvent:
        """Pass `event` to `on_event`."""
        gc.enable()  # An invocation may run for minutes.
        return _handle_eventbridge_event(event, self._task, app_context)


def _consume_sqs_records(
    records: list[LambdaEvent], on_message: MessageHandler, app_context: AppContext
) -> LambdaEvent:
    """Return a partial batch response, so that SQS redelivers only the failed messages."""
    failures = []
    for record in records:
        try:
            on_message(record["body"], app_context)
        except Exception as error:
            logger.error(
                "Message failed", message_id=record["messageId"], **get_error_log_fields(error)
            )
            failures.append({"itemIdentifier": record["messageId"]})
    return {"batchItemFailures": failures}


def _handle_eventbridge_event(
    event: LambdaEvent, on_event: EventHandler, app_context: AppContext
) -> LambdaEvent:
    """Replace any error with a generic one: Lambda retries the event, and logs the message."""
    try:
        on_event(event, app_context)
    except Exception as error:
        logger.error("Event failed", **get_error_log_fields(error))
        raise PalateError("Palate failed; the line before says where.") from None
    flush_metrics()
    return {}
