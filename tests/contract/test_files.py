"""The names, JSON keys and columns of stored files and of the backup archive."""

import json
import re

import numpy as np

from tests.contract.columns import list_column_lines
from tests.contract.database import execute_sql, list_table_columns
from tests.contract.json_paths import list_value_paths
from tests.contract.recordings import assert_matches_recording


def mask_identifiers(text):
    """Replace snapshot ids, content hashes and model versions in `text` with `*`."""
    return re.sub(r"\d{8}T\d{6}Z-[0-9a-f]+|[0-9a-f]{16,}", "*", str(text))


def list_file_lines(name, content):
    yield f"{mask_identifiers(name)}: exists"
    if name.endswith(".json"):
        for path in list_value_paths(json.loads(content)):
            yield mask_identifiers(f"{name}: {path}")


def test_files_match_the_recording(scenario):
    root = scenario.data_directory / "files"
    paths = [path for path in root.rglob("*") if path.is_file()]
    contents = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
    contents |= scenario.transient_files
    lines = [line for name in contents for line in list_file_lines(name, contents[name])]
    for directory in root.glob("*/snapshots/*"):
        columns = {path.stem: np.load(path) for path in directory.glob("*.npy")}
        name = mask_identifiers(directory.relative_to(root))
        lines += [f"{name}: {line}" for line in list_column_lines(columns)]
    assert_matches_recording("files", lines)


def test_the_backup_archive_matches_the_recording(scenario):
    path = scenario.backup_path
    ((about,),) = execute_sql(path, "SELECT body FROM about")
    lines = [*list_table_columns(path), *list_value_paths(json.loads(about), "about.body $")]
    for pragma in ("application_id", "user_version"):
        lines.append(f"{pragma} = {execute_sql(path, f'PRAGMA {pragma}')[0][0]}")
    names = execute_sql(path, "SELECT name FROM files")
    lines += [f"member {mask_identifiers(name)}" for (name,) in names]
    assert_matches_recording("backup", lines)
