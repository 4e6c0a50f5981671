"""Flatten JSON values and JSON schemas to paths such as `$.dishes[].title`."""

import json


def list_value_paths(value, path="$"):
    """Yield the path of every object key in `value`, and the value of each `format` key."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield f"{path}.{key} = {child}" if key == "format" else f"{path}.{key}"
            yield from list_value_paths(child, f"{path}.{key}")
    elif isinstance(value, list):
        for child in value:
            yield from list_value_paths(child, f"{path}[]")


def list_tuple_paths(values, path):
    """Yield the index, type and nested keys of each item of a tuple stored as a JSON array."""
    for index, value in enumerate(values):
        yield f"{path}[{index}]: {type(value).__name__}"
        yield from list_value_paths(value, f"{path}[{index}]")


def list_schema_paths(schema, document, path="$", visited_references=()):
    """Yield the paths, types and enum values of `schema`, resolving each `$ref` in `document`."""
    if not isinstance(schema, dict):
        return
    if "$defs" in schema:  # Some query parameters have their own definitions.
        document = document | {"$defs": schema["$defs"]}
    if (reference := schema.get("$ref")) and reference not in visited_references:
        target = resolve_reference(reference, document)
        yield from list_schema_paths(target, document, path, (*visited_references, reference))
    if "enum" in schema or "const" in schema:
        yield f"{path} in {json.dumps(schema.get('enum') or [schema['const']])}"
    elif "type" in schema:
        yield f"{path}: {schema['type']}"
    elif not schema.keys() & {"$ref", "anyOf", "oneOf", "allOf"}:
        yield f"{path}: any"
    for suffix, child in _list_subschemas(schema):
        yield from list_schema_paths(child, document, path + suffix, visited_references)


def resolve_reference(reference, document):
    """Return the part of `document` that the JSON pointer `reference` names."""
    for key in reference.split("/")[1:]:
        document = document[key]
    return document


def _list_subschemas(schema):
    for name, child in schema.get("properties", {}).items():
        yield f".{name}", child
    for index, child in enumerate(schema.get("prefixItems", ())):
        yield f"[{index}]", child
    for keyword in ("anyOf", "oneOf", "allOf"):
        for child in schema.get(keyword, ()):
            yield "", child
    yield "[]", schema.get("items")
    yield ".*", schema.get("additionalProperties")
    yield ".<key>", schema.get("propertyNames")
