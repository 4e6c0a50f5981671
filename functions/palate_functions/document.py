"""Generate `openapi.json`, which is committed so that no function has to import all the others."""

import json
from importlib.metadata import version
from typing import Any

from palate_functions.http.access import get_accepted_credentials
from palate_functions.http.base_resolver import BaseResolver
from palate_functions.http.problems import MEDIA_TYPE, ProblemDetails
from palate_functions.registry import FUNCTIONS

_PROBLEM_RESPONSE = {
    "description": "A problem document (RFC 9457) whose `detail` names the cause",
    "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
}
_FILE_REQUEST_BODY = {
    "description": "A JPEG, PNG, WebP, HEIC, AVIF or GIF file of up to 4 MB",
    "required": True,
    "content": {
        "image/*": {},
        "multipart/form-data": {
            "schema": {"properties": {"photo": {"type": "string", "format": "binary"}}}
        },
    },
}
_DINER_HEADER_PARAMETER = {
    "name": "Palate-Diner",
    "in": "header",
    "description": "With an operator key: the id of the diner to act for.",
    "schema": {"type": "string"},
}
# The senders of these webhooks cannot send a bearer token.
_WEBHOOK_SECURITY = {
    "/v1/webhooks/events": ("signature", "a Standard Webhooks signature"),
    "/v1/webhooks/owntracks": ("basic", "the diner's OwnTracks password"),
}
_SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "basic": {"type": "http", "scheme": "basic"},
    "signature": {"type": "apiKey", "in": "header", "name": "webhook-signature"},
}


def generate_openapi_json() -> str:
    """Merge the OpenAPI documents of all functions, and return the result as JSON."""
    paths: dict[str, Any] = {}
    schemas = {"Problem": ProblemDetails.model_json_schema()}
    for name, function in FUNCTIONS.items():
        if not function.routes:
            continue
        # Powertools leaves `$defs` inside query parameters, where references cannot reach them.
        # They are moved to the document's components below.
        document = json.loads(
            function.get_openapi_json_schema().replace('"#/$defs/', '"#/components/schemas/')
        )
        _merge_schemas(schemas, document["components"]["schemas"])
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                operation["tags"] = [name]
                _patch_request_spec(operation, method, path, function)
                _patch_response_specs(operation["responses"], path)
                for parameter in operation.get("parameters", ()):
                    _merge_schemas(schemas, parameter["schema"].pop("$defs", {}))
            paths[path] = operations
    # Drop Powertools' error schemas, which problem documents replace.
    schemas = {
        name: schema for name, schema in schemas.items() if not name.endswith("ValidationError")
    }
    document = {
        "openapi": "3.1.0",
        "info": {"title": "Palate", "version": version("palate")},
        "security": [{"bearer": []}],
        "paths": paths,
        "components": {
            "securitySchemes": _SECURITY_SCHEMES,
            "schemas": dict(sorted(schemas.items())),
        },
    }
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def _merge_schemas(schemas: dict[str, Any], new_schemas: dict[str, Any]) -> None:
    for title, schema in new_schemas.items():
        if schemas.setdefault(title, schema) != schema:
            raise ValueError(f"schema titles must be unique, but two models are named {title!r}")


def _patch_request_spec(
    operation: dict[str, Any], method: str, path: str, function: BaseResolver
) -> None:
    operation["operationId"] = operation["operationId"].split("_v1_")[0]
    operation["x-credentials"] = get_accepted_credentials(method.upper(), path)
    if path in _WEBHOOK_SECURITY:
        scheme, credential = _WEBHOOK_SECURITY[path]
        operation |= {"security": [{scheme: []}], "x-credentials": [credential]}
    elif not operation["x-credentials"]:
        operation["security"] = []
    if function.accepts_files:
        operation["requestBody"] = _FILE_REQUEST_BODY
    if path.startswith("/v1/tables"):
        operation.setdefault("parameters", []).append(_DINER_HEADER_PARAMETER)


def _patch_response_specs(responses: dict[str, Any], path: str) -> None:
    responses.pop("422", None)
    responses.get("204", {}).pop("content", None)
    if path.endswith("/qr"):
        responses["200"]["content"] = {"image/svg+xml": {}}
    responses["default"] = _PROBLEM_RESPONSE


if __name__ == "__main__":
    print(generate_openapi_json(), end="")
