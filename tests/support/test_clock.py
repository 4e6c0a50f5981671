"""Tests that every process of a test run reads the test clock."""

import json
import subprocess
import sys
import time
from datetime import datetime

import pytest

from tests.support.clock import START_TIME

REPORT_TIME = "import json, time; print(json.dumps([time.time(), time.localtime().tm_gmtoff]))"


def test_the_local_date_is_fixed():
    local_time = datetime.now().astimezone()
    assert (local_time.date(), local_time.tzname()) == (START_TIME.date(), "UTC")


def test_a_subprocess_shares_the_clock_and_the_time_zone():
    output = subprocess.check_output([sys.executable, "-c", REPORT_TIME])
    assert json.loads(output) == [pytest.approx(time.time(), abs=30), 0]


def test_modification_times_follow_the_clock(tmp_path):
    assert tmp_path.stat().st_mtime == pytest.approx(time.time(), abs=30)
