"""Fit a response within the size limits of Lambda and API Gateway."""

import base64
import gzip
import json
from collections.abc import Mapping
from typing import Any

from palate.common.errors import TooLargeError
from palate_functions import ON_LAMBDA

_MIN_COMPRESSION_BYTES = 1 << 20
# Lambda's limit is 6 MiB, for the body as a JSON string and the headers.
_MAX_RESPONSE_BYTES = 6_200_000


def finalize_response(
    response: dict[str, Any], request_headers: Mapping[str, str]
) -> dict[str, Any]:
    """Compress a large body if the client accepts gzip, and reject one over Lambda's limit."""
    body = response["body"] or ""
    if len(body) < _MIN_COMPRESSION_BYTES or response["isBase64Encoded"]:
        return response | {"body": body}
    if "gzip" in request_headers.get("accept-encoding", ""):
        body = base64.b64encode(gzip.compress(body.encode(), compresslevel=3)).decode()
        headers = response["headers"] | {"Content-Encoding": "gzip"}
        response = response | {"body": body, "isBase64Encoded": True, "headers": headers}
    if ON_LAMBDA and len(json.dumps(body)) > _MAX_RESPONSE_BYTES:
        raise TooLargeError(
            "The answer is over 6 MB. Send `Accept-Encoding: gzip`, or ask for less."
        )
    return response
