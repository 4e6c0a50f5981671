"""Start the test clock in a subprocess. `use_test_clock` puts this directory on `PYTHONPATH`."""

import sys
from importlib.util import find_spec

# An environment without the dev extra, such as that of an installed wheel, keeps the system clock.
if find_spec("time_machine"):
    # time-machine imports pytest if it can, which would slow the start of every subprocess.
    sys.modules["pytest"] = None
    from tests.support.clock import start_test_clock

    del sys.modules["pytest"]
    start_test_clock()
