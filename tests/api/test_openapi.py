"""Tests for the generated OpenAPI document."""

import json
import re

from palate_functions.document import generate_openapi_json


def test_every_reference_resolves_to_a_component_schema():
    text = generate_openapi_json()
    schemas = json.loads(text)["components"]["schemas"]
    references = set(re.findall(r'"\$ref": "([^"]+)"', text))
    assert references
    assert references <= {f"#/components/schemas/{name}" for name in schemas}
    assert "$defs" not in text
