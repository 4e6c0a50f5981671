import time

import pytest


def test_the_browser_shares_the_test_clock_and_time_zone(tab):
    tab.page.goto("/")
    expected_ms = pytest.approx(time.time() * 1000, abs=30_000)
    actual = tab.page.evaluate("[Date.now(), +new Date(), new Date().getTimezoneOffset()]")
    assert actual == [expected_ms, expected_ms, 0]
