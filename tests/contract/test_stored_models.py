"""The schemas of all stored models, which include the fields that the scenario leaves empty."""

import pkgutil
from importlib import import_module

import pytest
from pydantic import BaseModel

from tests.contract.json_paths import list_schema_paths, resolve_reference
from tests.contract.recordings import assert_matches_recording


def find_stored_models():
    """Return every Pydantic model of the product that has an integer `format` field."""
    modules = [
        import_module(module.name)
        for package in ("palate", "palate_batch")
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}.")
    ]
    return {
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, BaseModel) and value is not BaseModel
        if "format" in value.model_fields and value.model_fields["format"].annotation is int
    }


@pytest.mark.parametrize("mode", ["validation", "serialization"])
def test_stored_models_match_the_recording(mode):
    lines = []
    for model in find_stored_models():
        schema = model.model_json_schema(mode=mode)
        # Class names may change, so the first field names identify a model.
        root = resolve_reference(schema.get("$ref", "#"), schema)
        label = ",".join([name for name in root["properties"] if name != "format"][:3])
        lines.append(f"({label}) format {model.model_fields['format'].default}")
        lines += [f"({label}) {path}" for path in list_schema_paths(schema, schema)]
    assert_matches_recording(f"stored_models_{mode}", lines)
