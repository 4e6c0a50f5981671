"""Routes, parameters and JSON fields. Schema names, operation ids and descriptions may change."""

import json

from tests.contract.internals import OPENAPI_FUNCTION
from tests.contract.json_paths import list_schema_paths, resolve_reference
from tests.contract.recordings import assert_matches_recording


def list_operation_lines(operation, document):
    for requirement in operation.get("security", ()):
        yield from (f"security {scheme}" for scheme in requirement)
    for parameter in operation.get("parameters", ()):
        name = f"{parameter['in']} {parameter['name']}"
        yield f"{name} is {'required' if parameter.get('required') else 'optional'}"
        yield from list_schema_paths(parameter.get("schema"), document, name)
    bodies = {"request": operation.get("requestBody"), **operation["responses"]}
    for status, body in bodies.items():
        if body is None:
            continue
        if "$ref" in body:
            body = resolve_reference(body["$ref"], document)
        yield " ".join([status, *body.get("content", ())])
        for content in body.get("content", {}).values():
            yield from list_schema_paths(content.get("schema"), document, f"{status} $")


def test_routes_match_the_recording():
    # Generated from the handlers: the committed document does not follow a rename.
    document = json.loads(OPENAPI_FUNCTION())
    lines = [
        f"{path} {method.upper()} {line}"
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
        for line in list_operation_lines(operation, document)
    ]
    assert_matches_recording("routes", lines)
