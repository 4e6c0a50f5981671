"""`palate demo`, `serve` and `invoke`: the functions, without AWS."""

import json
import os
import shlex
import socket
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Annotated

import uvicorn
from cyclopts import Parameter, validators
from platformdirs import user_data_path

from palate.bootstrap import create_context_from_environment
from palate.common.errors import InvalidInputError, UnavailableError
from palate.context import AppContext
from palate.models.credentials import Secret
from palate.models.venue import VenueDetails
from palate.services.dish_lookup import get_dishes_if_any
from palate.services.menu_updates import rebuild_menus, set_menu_dishes
from palate.storage.faults import DamagedSnapshotError
from palate.venues.listing import MenuDish
from palate_batch.catalog.jobs import CatalogImportSettings, import_catalog, rebuild_catalog
from palate_batch.importers import ReadOptions, read_catalog, read_text
from palate_cli.background_tasks import start_background_tasks
from palate_cli.options import DEFAULT_INSTALLATION, InstallationOptions
from palate_cli.terminal import (
    format_count,
    print_json,
    print_message,
    print_result,
    track_progress,
)

SAMPLE_CATALOG_PATH = Path(__file__).parent / "sample" / "catalog.jsonl"

PortOption = Annotated[
    int, Parameter(help="0 takes any free port.", validator=validators.Number(gte=0, lte=65535))
]


def demo(*, port: PortOption = 8000, host: str = "127.0.0.1", data: Path | None = None) -> None:
    """Load the sample catalog and food court, and serve the page and the API.

    Parameters
    ----------
    host
        The address to listen on.
    data
        Where to keep the demo's data. A catalog that you imported there stays.
    """

    installation = InstallationOptions(data=data or user_data_path("palate") / "demo")
    listener = _create_listener(host, port)
    app_context = installation.open()
    with suppress(DamagedSnapshotError):  # `_run_server` repairs or reports it.
        published = app_context.catalog.get()
        if published is None or published.manifest.sample:
            entries = read_catalog(SAMPLE_CATALOG_PATH, ReadOptions()).entries
            settings = CatalogImportSettings(source="the sample", sample=True)
            import_catalog(app_context.files, entries, settings)
            _seed_sample_venues(app_context)
    command, directory = shlex.quote(sys.argv[0]), shlex.quote(str(installation.data))
    hints = (
        "\nSign up a diner through the API:\n"
        f"  curl -X POST {_get_base_url(listener)}/v1/diners -d '{{}}'\n"
        f"\nMake a key for the console at {_get_base_url(listener)}/operator:\n"
        f"  {command} keys create --data {directory}\n"
        "\nLoad your own file, even while this runs:\n"
        f"  {command} catalog import my-recipes.csv --data {directory}\n"
    )
    _run_server(listener, installation.get_environment(), workers=1, hints=hints)


def serve(
    *,
    port: PortOption = 8000,
    host: str = "127.0.0.1",
    engine: str | None = None,
    workers: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 1,
    closed_sign_up: bool = False,
    idle_days: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None,
    where: InstallationOptions = DEFAULT_INSTALLATION,
) -> None:
    """Serve the API and the page.

    Parameters
    ----------
    host
        The address to listen on. Beyond this machine, put a proxy with TLS in front.
    engine
        The quiz engine: palate by default, or the paper's yum-me.
    workers
        Processes, each of which handles one request at a time.
    closed_sign_up
        Let only an operator key make diners.
    idle_days
        Erase an anonymous diner who stays away for so long: 365 by default, or 0 for never.
    """
    settings = {
        "PALATE_ENGINE": engine,
        "PALATE_OPEN_SIGN_UP": "false" if closed_sign_up else None,
        "PALATE_IDLE_DAYS": idle_days,
    }
    environment = where.get_environment() | {
        name: str(value) for name, value in settings.items() if value is not None
    }
    _run_server(_create_listener(host, port), environment, workers)


def invoke(
    function: str,
    /,
    *,
    event: Annotated[Path, Parameter(name=["--event", "-e"])],
    token: str | None = None,
    where: InstallationOptions = DEFAULT_INSTALLATION,
) -> None:
    """Run one function on one event and print its answer, as `sam local invoke` does.

    Parameters
    ----------
    function
        Such as quiz, beacon or admin; or its name in the template, such as QuizFunction.
    event
        An API Gateway or SQS event, such as those in events/.
    token
        A diner's token or an operator key, in place of the event's TOKEN. A diner's token also
        fills in DINER_ID.
    """
    with redirect_stdout(sys.stderr):  # Powertools binds its log stream on import.
        from palate_functions.http.resolver import ApiResolver
        from palate_functions.registry import FUNCTIONS

    handler = FUNCTIONS.get(function.lower().removesuffix("function"))
    if handler is None:
        raise InvalidInputError(
            f"There is no function {function!r}. Choose from: {', '.join(FUNCTIONS)}."
        )
    text = read_text(event)
    if token:
        text = text.replace("TOKEN", token).replace("DINER_ID", Secret.parse(token).owner)
    accepts_messages = isinstance(handler, ApiResolver) and handler.on_message is not None
    accepts_events = isinstance(handler, ApiResolver) and handler.on_event is not None
    kind = "an HTTP API event of payload 2.0"
    try:
        request = json.loads(text)
        if accepts_messages and "Records" in request:
            kind = "an SQS event"
            [(record["messageId"], record["body"]) for record in request["Records"]]
        elif not (accepts_events and "detail-type" in request):
            request["rawPath"], request["requestContext"]["http"]["method"]
    except (ValueError, LookupError, TypeError) as error:
        raise InvalidInputError(f"{event} is not {kind}: {error}") from None
    print_json(handler.handle(request, where.open()))


def _seed_sample_venues(app_context: AppContext) -> None:
    for venue_id, entry in json.loads(
        SAMPLE_CATALOG_PATH.with_name("food-court.json").read_bytes()
    ).items():
        app_context.venues.put(venue_id, VenueDetails(**entry["venue"]))
        set_menu_dishes(app_context, venue_id, [MenuDish(**dish) for dish in entry["dishes"]])


def _create_listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise UnavailableError(f"{error.strerror}. Choose another --port or --host.") from None
    # Each connection inherits this. Without it, a response body is sent 40 ms after its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _get_base_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _prepare_dishes(app_context: AppContext) -> str:
    """Rebuild outdated or damaged verdicts, and describe what will be served."""
    try:
        if rebuild_catalog(app_context.files, track=track_progress):
            print_message("The catalog was out of date or damaged, so its verdicts were rebuilt.")
        rebuild_menus(app_context)
        app_context.crowd.verify()
        app_context.photo_model.verify()
    except DamagedSnapshotError as error:
        print_message(str(error))
        return "damaged data: requests that need it get 503 until it is repaired"
    if catalog := app_context.catalog.get():
        return f"{format_count(catalog.manifest.dishes, 'dish')} from {catalog.manifest.source}"
    if get_dishes_if_any(app_context):
        return "its venues' menus"
    return "no dishes until you run `palate catalog import FILE`"


def _run_server(
    listener: socket.socket, environment: dict[str, str], workers: int, hints: str = ""
) -> None:

    summary = _prepare_dishes(create_context_from_environment(environment))
    print_result(
        f"Palate is at {_get_base_url(listener)} with {summary}.\n{hints}\nCtrl-C stops it."
    )
    sys.stdout.flush()

    # Workers are separate processes, which read their settings from the environment as a Lambda
    # function does.
    os.environ.pop("PALATE_TABLE", None)
    os.environ.update(environment)
    start_background_tasks(environment)
    uvicorn.run(
        "palate_cli.gateway:Gateway",
        factory=True,
        fd=listener.fileno(),
        workers=workers,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_level="warning",
    )
