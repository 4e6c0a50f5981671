"""The rules stamp covers every file that verdicts and derived columns depend on.

Otherwise a release that changes such a file would serve the verdicts of the previous one.
"""

import json
import os
import shutil
import subprocess
import sys
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import grimp

from tests.contract.inputs import SAMPLE_CATALOG
from tests.contract.internals import RULE_MODULES, STAMP_FUNCTION

PACKAGE_DIRECTORY = Path(str(files("palate")))
# Imported by the rules, but they hold only exception types, base classes and array utilities.
EXEMPT_FILES = {"common/arrays.py", "common/base_models.py", "common/errors.py"}
# Prints each file that `palate catalog check`, which computes verdicts but no stamp, opens.
TRACE_SCRIPT = """
import sys
sys.addaudithook(lambda event, values: event == "open" and print(values[0], file=sys.stderr))
from tests.contract.commands import run_command
run_command("catalog", "check", sys.argv[1])
"""


def find_source_files():
    """Return the files of `RULE_MODULES` and of all modules that they import, transitively."""
    graph = grimp.build_graph("palate", cache_dir=None, exclude_type_checking_imports=True)
    modules = set(RULE_MODULES).union(*map(graph.find_upstream_modules, RULE_MODULES))
    return {Path(find_spec(module).origin) for module in modules}


def find_data_files():
    """Return the data files that computing verdicts opens, and those in the same data directory."""
    command = [sys.executable, "-c", TRACE_SCRIPT, SAMPLE_CATALOG]
    trace = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    data_files = {
        path
        for path in PACKAGE_DIRECTORY.rglob("*")
        if path.is_file() and path.suffix not in (".py", ".pyc", ".md")
    }
    opened_files = data_files & set(map(Path, trace.splitlines()))
    assert opened_files, "The trace contains no data file."
    # Some files, such as another language's, are opened only for particular dishes.
    directories = {path.parent for path in opened_files if not any(path.parent.glob("*.py"))}
    return opened_files | {path for path in data_files if directories & set(path.parents)}


def test_the_stamp_detects_an_edit_or_a_move_of_each_dependency(tmp_path):
    paths = find_source_files() | find_data_files()
    names = {path.relative_to(PACKAGE_DIRECTORY).as_posix() for path in paths} - EXEMPT_FILES
    package_copy = tmp_path / "palate"
    shutil.copytree(PACKAGE_DIRECTORY, package_copy)
    probe = [sys.executable, "-P", Path(__file__).with_name("stamp_probe.py"), package_copy]
    output = subprocess.check_output(
        [*probe, STAMP_FUNCTION.__module__, STAMP_FUNCTION.__name__, *names],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
    )
    uncovered_names = sorted(names - set(json.loads(output)))
    assert not uncovered_names, f"The rules stamp must also hash {uncovered_names}."
