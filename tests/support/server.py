"""Runs the real `palate` command in a subprocess."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

PALATE = str(Path(sys.executable).with_name("palate"))


def run_palate(*arguments, check=True):
    done = subprocess.run(
        [PALATE, *map(str, arguments)], capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    assert not check or done.returncode == 0, done.stderr
    return done


@contextmanager
def run_server(*arguments, command=PALATE):
    """Run `palate serve ...` or `palate demo ...` on a free port, and yield its address."""
    line = [command, *map(str, arguments), "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())
            assert address, "The server did not start."
            # The port is open already, so this waits until the server is ready.
            httpx.get(f"{address[0]}/v1/health", timeout=60).raise_for_status()
            yield address[0]
        finally:
            server.terminate()
