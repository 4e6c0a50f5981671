"""The test clock, which starts at `START_TIME` in UTC whatever the system's date and time zone.

It runs at normal speed, at a constant offset from the system clock. The pytest process, its Python
subprocesses and Chromium all apply the same offset, so they agree on the time.
"""

import os
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryFile

import time_machine

# A Monday. The fixtures in tests/stored were written earlier that day, and their dated dishes and
# expiry times depend on it.
START_TIME = datetime(2027, 1, 4, 18, tzinfo=UTC)
OFFSET_VARIABLE = "PALATE_TEST_CLOCK_OFFSET_SECONDS"
OFFSET_SECONDS = float(os.environ.get(OFFSET_VARIABLE) or START_TIME.timestamp() - time.time())
# Playwright's own clock would also replace the page's timers and animation frames.
BROWSER_CLOCK_SCRIPT = f"""{{
  const SystemDate = Date;
  const now = () => SystemDate.now() + {round(OFFSET_SECONDS * 1000)};
  globalThis.Date = new Proxy(SystemDate, {{
    construct: (_, values) => new SystemDate(...(values.length ? values : [now()])),
    get: (_, name) => (name === "now" ? now : SystemDate[name]),
  }});
}}"""

_system_stat = Path.stat


def _measure_mtime_offset():
    """Return the offset from the file system's clock, which datefudge does not shift."""
    with TemporaryFile() as file:
        return time.time() + OFFSET_SECONDS - os.fstat(file.fileno()).st_mtime


_MTIME_OFFSET_SECONDS = _measure_mtime_offset()


def _get_stat_with_offset(path, **options):
    """Return `Path.stat` with `st_mtime` on the test clock: pruning compares it with the time."""
    result_type, (fields, attributes) = _system_stat(path, **options).__reduce__()
    attributes["st_mtime"] += _MTIME_OFFSET_SECONDS
    return result_type(fields, attributes)


def start_test_clock():
    """Put this process on the test clock, and return the `time_machine.travel` that does so."""
    travel = time_machine.travel(datetime.fromtimestamp(time.time() + OFFSET_SECONDS, UTC))
    travel.start()
    time.time()  # time-machine starts ticking at the first read.
    Path.stat = _get_stat_with_offset
    return travel


@contextmanager
def use_test_clock():
    """Put this process, and the Python subprocesses that it starts, on the test clock."""
    from pytest import MonkeyPatch  # Imported late, because subprocesses load this module.

    support_directory = Path(__file__).parent
    with MonkeyPatch.context() as patch:
        patch.setenv(OFFSET_VARIABLE, repr(OFFSET_SECONDS))
        for directory in (support_directory.parents[1], support_directory / "startup"):
            patch.setenv("PYTHONPATH", str(directory), prepend=os.pathsep)
        travel = start_test_clock()
        try:
            yield
        finally:
            Path.stat = _system_stat
            travel.stop()
