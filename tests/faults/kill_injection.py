"""Runs a command in a process that receives SIGKILL just before one of its disk changes."""

import multiprocessing
import os
import signal
import sys
from functools import partial
from itertools import count

from palate.ingredients.vocabulary import Vocabulary
from palate_batch.training import predict
from palate_cli.main import app

# Each run is forked from a process that has loaded all of this once.
Vocabulary.load("")
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "pytest",
        "palate_batch.importers.catalog",
        "palate_batch.backup.restoring",
        "palate_batch.training.job",
        __name__,
    ]
)


def _run_command(arguments, directory, point, changes):
    counter = count(1)
    predict.FMConfig = partial(predict.FMConfig, sweeps=30)  # Model quality is irrelevant here.

    def count_change_or_kill(event, details):
        is_write = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        is_change = is_write or event in ("os.rename", "os.remove", "os.mkdir", "fcntl.flock")
        if is_change and (event == "fcntl.flock" or str(details[0]).startswith(directory)):
            changes.value = next(counter)
            if changes.value == point:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count_change_or_kill)
    app(arguments, result_action="return_value")


def run_until_kill_point(point, directory, *arguments):
    """Run a command until `point`, or to completion, and return the disk change count."""
    changes = _CONTEXT.RawValue("i")
    line = [*map(str, arguments), "--data", str(directory)]
    process = _CONTEXT.Process(target=_run_command, args=(line, str(directory), point, changes))
    process.start()
    process.join()
    assert process.exitcode == (-signal.SIGKILL if changes.value == point else 0)
    return changes.value
