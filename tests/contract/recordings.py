"""Compare observed names with the files in `recorded/`."""

import os
import re
from difflib import unified_diff
from pathlib import Path

import pytest

RECORDED_DIRECTORY = Path(__file__).with_name("recorded")
# These keys depend on the vocabulary, not on the format: the foods in a dish's evidence, and the
# scenarios whose gain is large enough to have a ratio.
_DATA_DEPENDENT_KEY_PATTERN = re.compile(
    r"(?<=record evidence\[4\]\.).+|(?<=\.scenarios\.)[^.]+(?=\.gain_ratios\..+\.(interval|ratio)$)"
)


def assert_matches_recording(name, lines):
    """Compare the set of `lines` with `recorded/NAME.txt`; `RECORD_CONTRACT=1` rewrites it."""
    path = RECORDED_DIRECTORY / f"{name}.txt"
    actual_lines = sorted({_DATA_DEPENDENT_KEY_PATTERN.sub("*", line) for line in lines})
    assert actual_lines, f"No lines were observed for {path.name}."
    if os.environ.get("RECORD_CONTRACT") == "1":
        path.write_text("".join(f"{line}\n" for line in actual_lines), "utf-8")
    expected_lines = path.read_text("utf-8").splitlines()
    diff = list(unified_diff(expected_lines, actual_lines, "recorded", "actual", n=0, lineterm=""))
    if diff:
        advice = (
            f"External names differ from {path.name}. After a Python rename, keep the external "
            "name with an alias. To change the contract, see docs/development.md#contract-tests."
        )
        pytest.fail("\n".join([advice, *diff]), pytrace=False)
