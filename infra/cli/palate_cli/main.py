"""The `palate` command. Subcommands are imported on first use, so that help is immediate."""

import gc
import os
import sys
from io import TextIOWrapper

from cyclopts import App, Parameter

from palate.common.errors import PalateError
from palate_cli.terminal import print_message

# Each command's import path and description. cyclopts lists a command without importing it, so
# a function's description repeats its docstring; tests/cli checks that the two are equal.
COMMANDS = {
    "backup": (
        "backup:backup",
        "Write everything that an installation holds to one file. It may go on serving.",
    ),
    "catalog": ("catalog:app", "Check, import and manage the catalog of dishes."),
    "demo": (
        "server:demo",
        "Load the sample catalog and food court, and serve the page and the API.",
    ),
    "evaluate": ("evaluate:app", "Measure the models on your own data. Stores nothing."),
    "invoke": (
        "server:invoke",
        "Run one function on one event and print its answer, as `sam local invoke` does.",
    ),
    "keys": ("keys:app", "Operator keys, with which your backend acts for its users."),
    "photo": (
        "photos:photo",
        "Say whether photos show food, which dish, and what in the catalog is like it.\n\n"
        "Uses the installed photo model, or else Palate's own labels. Exits with 3 if some photos "
        "could not be read, and with 1 if none could.",
    ),
    "photo-model": ("photos:app", "Install, train and roll back the model that reads photos."),
    "prune": (
        "pruning:prune",
        "Delete the snapshots and photos that nothing uses. Imports and the server do this too.",
    ),
    "ratings": ("collaborative:ratings", "Load past ratings and orders."),
    "recommend": (
        "collaborative:recommend",
        "Write each diner's best dishes to a file, as for a newsletter.",
    ),
    "restore": (
        "backup:restore",
        "Add what a backup holds and the installation lacks. Nobody who was erased comes back.",
    ),
    "serve": ("server:serve", "Serve the API and the page."),
    "train": (
        "collaborative:train",
        "Learn what the crowd likes and chooses, and publish the parts that beat simple "
        "baselines.\n\n"
        "With too little data, or nothing to learn, it says so and the last model goes on serving.",
    ),
    "venues": ("venues:app", "Venues, their beacons and their menus."),
    "webhooks": ("webhooks:app", "Signed location events to Palate, and notifications from it."),
}
_HANDLER_COMMANDS = ("demo", "serve", "invoke")


def _get_version() -> str:
    # Deferred: it is slow to import, and only `--version` needs it.
    from importlib.metadata import version

    return version("palate")


app = App(
    name="palate",
    version=_get_version,
    help="Meal recommendations that a diner wants, that fit their goals and that they may eat.",
    default_parameter=Parameter(negative=()),
)
for name, (import_path, description) in COMMANDS.items():
    app.command(f"palate_cli.{import_path}", name=name, help=description)


def _set_handler_environment_defaults() -> None:
    """Configure numpy and Powertools, which read these variables once, on import."""
    # The arrays of a request are too small to benefit from BLAS threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("POWERTOOLS_LOG_LEVEL", "WARNING")
    os.environ.setdefault("POWERTOOLS_METRICS_DISABLED", "true")


def main() -> None:
    """Run the command line, and report an expected error as one line with exit code 1."""
    # Commands keep millions of objects, which the garbage collector would scan repeatedly.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a terminal that is not UTF-8.
    if sys.argv[1:] and sys.argv[1] in _HANDLER_COMMANDS:
        _set_handler_environment_defaults()  # Before `app` imports the command's module.
    try:
        app()
    except BrokenPipeError:
        # The reader has exited, as `head` does. Discard all output, including the final flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (PalateError, OSError) as error:
        print_message(f"Error: {error}")
        sys.exit(1)
