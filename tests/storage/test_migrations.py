"""Tests for migrating stored documents from older formats."""

from typing import ClassVar

import pytest

from palate.common.base_models import StoredModel
from palate.common.errors import UnavailableError


def rename_minutes(fields):
    return {"duration": fields["minutes"]}


def convert_to_seconds(fields):
    return fields | {"duration": fields["duration"] * 60}


class Timer(StoredModel):
    # Format 3 only added `label`. The steps are out of order on purpose.
    migrations: ClassVar = {3: convert_to_seconds, 1: rename_minutes}

    format: int = 4
    duration: int
    label: str = ""


@pytest.mark.parametrize(
    "text",
    [
        '{"format": 1, "minutes": 2}',
        '{"format": 2, "duration": 2}',
        '{"format": 3, "duration": 2, "label": ""}',
        '{"format": 4, "duration": 120, "label": ""}',
    ],
)
def test_each_format_is_migrated_to_the_current_one(text):
    assert Timer.parse(text).model_dump() == {"format": 4, "duration": 120, "label": ""}


def test_the_error_for_a_newer_format_omits_the_class_name():
    with pytest.raises(UnavailableError, match="format 5, from a newer release") as raised:
        Timer.parse('{"format": 5}')
    assert "timer" not in str(raised.value).lower()
