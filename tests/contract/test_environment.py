"""The environment variables. Other contract tests use those that select the stores."""

import re

import pytest

from tests.contract.internals import create_api
from tests.contract.recordings import assert_matches_recording
from tests.support.template import ROOT

VARIABLE_PATTERN = re.compile(r"\b(?:PALATE|POWERTOOLS|ORT|OPENBLAS|AWS_LAMBDA)_[A-Z_]*[A-Z]\b")


def test_variable_names_match_the_recording():
    paths = [ROOT / "template.yaml"]
    for directory in ("functions", "layers", "infra"):
        paths += [*(ROOT / directory).rglob("*.py"), *(ROOT / directory).rglob("*.yaml")]
    names = [name for path in paths for name in VARIABLE_PATTERN.findall(path.read_text("utf-8"))]
    assert_matches_recording("environment", names)


@pytest.mark.parametrize(
    "name",
    [
        "PALATE_ENGINE",
        "PALATE_IDLE_DAYS",
        "PALATE_OPEN_SIGN_UP",
        "PALATE_PHOTOS_PER_DAY",
        "PALATE_PHOTOS_PER_DINER",
    ],
)
def test_the_variable_is_read(name, tmp_path):
    """A name can be built from a Python field name, which a search of the source cannot see."""
    with pytest.raises(Exception, match=f"{name}|invalid-value"):
        create_api(PALATE_DATA=str(tmp_path), **{name: "invalid-value"})


def test_the_cache_directory_variable_is_read(scenario):
    assert any((scenario.directory / "cache").iterdir())
