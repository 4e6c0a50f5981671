"""Tests for the settings that environment variables configure."""

import subprocess
import sys

import pytest

from palate.common.errors import InvalidInputError
from palate.common.settings import Settings


def test_an_invalid_variable_fails_only_its_own_setting():
    settings = Settings({"PALATE_PHOTOS_PER_DAY": "many", "PALATE_PHOTOS_PER_DINER": "7"})
    assert (settings.photos_per_diner, settings.is_lambda) == (7, False)
    with pytest.raises(InvalidInputError, match="PALATE_PHOTOS_PER_DAY must be a whole number"):
        _ = settings.photos_per_day


def test_the_error_for_a_missing_variable_names_it():
    with pytest.raises(KeyError, match="PALATE_BUCKET"):
        _ = Settings({"PALATE_TABLE": "palate"}).bucket_name


def test_importing_the_settings_loads_neither_numpy_nor_pydantic():
    script = "import sys, palate.common.settings; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pydantic"} & set(modules)
