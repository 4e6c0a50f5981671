"""A script that reports which files of a copy of the `palate` package the rules stamp covers.

Usage: `python stamp_probe.py PACKAGE_DIRECTORY MODULE FUNCTION FILE...`, with the copy first on
`PYTHONPATH`. It edits and removes each file in turn, and prints the names of the covered ones.
"""

import json
import sys
from importlib import import_module
from pathlib import Path


def is_covered(path, compute_stamp):
    """Return whether editing `path` changes the stamp, and removing it does so or raises."""
    content, original_stamp = path.read_bytes(), compute_stamp()
    try:
        path.write_bytes(content + b"\nEDITED = 1\n")
        if compute_stamp() == original_stamp:
            return False
        path.unlink()
        try:
            return compute_stamp() != original_stamp
        except Exception:
            return True
    finally:
        path.write_bytes(content)


def print_covered_files(package_directory, module_name, function_name, *file_names):
    compute_stamp = getattr(import_module(module_name), function_name)
    package_directory = Path(package_directory)
    covered = [name for name in file_names if is_covered(package_directory / name, compute_stamp)]
    print(json.dumps(covered))


if __name__ == "__main__":
    print_covered_files(*sys.argv[1:])
