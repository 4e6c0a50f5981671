"""The keys and bodies of the documents that the handlers and commands write."""

import base64
import json
import re
import zlib
from math import prod

import numpy as np

from tests.contract.columns import list_column_lines
from tests.contract.database import execute_sql, list_table_columns
from tests.contract.json_paths import list_tuple_paths, list_value_paths
from tests.contract.recordings import assert_matches_recording

# Partitions whose sort keys are all generated.
GENERATED_SORT_KEYS = ("keys", "dietitians", "study", "outbox", "erased#salts", "venues")


def mask_key(pk, sk):
    """Return the pattern of a document's key, with `*` for each id."""
    if pk != "erased#salts":
        pk = re.sub(r"#[^#]+$", "#*", pk)
    if pk in GENERATED_SORT_KEYS or pk == "cell#*" or sk.isdecimal():
        sk = "*"
    elif not sk.startswith("now#"):
        sk = re.sub(r"#.+", "#*", sk)
    return f"{pk} {sk}"


def decompress_text(text):
    return zlib.decompress(base64.b64decode(text))


def unpack_columns(packed):
    """Return the arrays of a menu's `own` field by name."""
    content, offset, columns = decompress_text(packed["content"]), 0, {}
    for name, (dtype, shape) in packed["layout"].items():
        columns[name] = np.frombuffer(content, dtype, prod(shape), offset).reshape(shape)
        offset += columns[name].nbytes
    return columns


def list_body_lines(sk, body):
    yield from list_value_paths(body)
    if sk == "menu":
        yield from list_column_lines(unpack_columns(body["own"]))
    for field in ("recent", "events"):
        for event in json.loads(decompress_text(body[field])) if field in body else ():
            yield from list_tuple_paths(event, f"$.{field}[]")


def test_documents_match_the_recording(scenario):
    lines = [f"SQLite {line}" for line in list_table_columns(scenario.database_path)]
    for path in (scenario.database_path, scenario.restored_database_path):
        for pk, sk, body, expires in execute_sql(path, "SELECT DISTINCT * FROM write_log"):
            key = mask_key(pk, sk)
            lines.append(f"{key}: {'expires' if expires else 'does not expire'}")
            lines += [f"{key}: {line}" for line in list_body_lines(sk, json.loads(body))]
    assert_matches_recording("documents", lines)
