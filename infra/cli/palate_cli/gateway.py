"""A local substitute for API Gateway: HTTP requests become payload 2.0 events for the handlers."""

import base64
import os
import signal
from collections.abc import Awaitable, Callable, Iterable
from multiprocessing import parent_process
from threading import Thread
from typing import Any
from urllib.parse import parse_qs

from palate.bootstrap import create_context_from_environment
from palate_functions.http.base_resolver import MAX_BODY_BYTES, LambdaEvent
from palate_functions.http.resolver import ApiResolver
from palate_functions.registry import find_resolver

AsgiMessage = dict[str, Any]


class Gateway:
    """An ASGI app. Handlers run on the event loop itself, so one at a time, as on Lambda."""

    def __init__(self) -> None:
        self._app_context = create_context_from_environment(os.environ)
        _start_parent_watchdog()

    async def __call__(
        self,
        scope: AsgiMessage,
        receive: Callable[[], Awaitable[AsgiMessage]],
        send: Callable[[AsgiMessage], Awaitable[None]],
    ) -> None:
        resolver = find_resolver(scope["raw_path"].decode("latin-1"))
        max_body_bytes = (
            resolver.max_body_bytes if isinstance(resolver, ApiResolver) else MAX_BODY_BYTES
        )
        body, has_more_body = bytearray(), True
        # An oversized body is read only until it exceeds the limit, so that the handler rejects it.
        while has_more_body and len(body) <= max_body_bytes:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            has_more_body = message.get("more_body", False)
        headers = [
            (name.decode("latin-1"), value.decode("latin-1")) for name, value in scope["headers"]
        ]
        headers.append(("x-forwarded-proto", scope["scheme"]))
        target = scope["raw_path"] + b"?" + scope["query_string"]
        event = build_http_event(scope["method"], target.decode("latin-1"), headers, bytes(body))

        response = resolver.handle(event, self._app_context)

        content = decode_response_body(response)
        fields = response["headers"] | {"Content-Length": str(len(content))}
        await send(
            {
                "type": "http.response.start",
                "status": response["statusCode"],
                "headers": [(name.encode(), value.encode()) for name, value in fields.items()],
            }
        )
        await send({"type": "http.response.body", "body": content})


def build_http_event(
    method: str, target: str, headers: Iterable[tuple[str, str]], body: bytes
) -> LambdaEvent:
    """Build an API Gateway payload 2.0 event. `target` is the path with its query string."""
    path, _, query = target.partition("?")
    fields = {name.lower(): value for name, value in headers}
    parameters = parse_qs(query, keep_blank_values=True)
    return {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": query,
        "queryStringParameters": {name: ",".join(values) for name, values in parameters.items()},
        "headers": fields,
        "requestContext": {
            "domainName": fields.get("host", "localhost"),
            "http": {"method": method, "path": path},
            "stage": "$default",
        },
        "body": base64.b64encode(body).decode(),
        "isBase64Encoded": True,
    }


def decode_response_body(response: LambdaEvent) -> bytes:
    """Return the body of a Lambda proxy response as bytes."""
    text: str = response["body"] or ""
    return base64.b64decode(text) if response["isBase64Encoded"] else text.encode()


def _start_parent_watchdog() -> None:
    """Terminate this worker when its parent exits, so that it does not keep the port open."""
    if parent := parent_process():

        def wait_for_parent_exit() -> None:
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

        Thread(target=wait_for_parent_exit, daemon=True).start()
