"""`palate venues`"""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from palate.common.errors import InvalidInputError
from palate.services.dish_lookup import get_menu_availability
from palate.venues.availability import MenuAvailability
from palate_batch.importers import read_catalog
from palate_batch.menu_import import VenueImportOptions, import_menu, skip_undated
from palate_cli.input_reporting import get_exit_code
from palate_cli.options import (
    DEFAULT_CATALOG_OPTIONS,
    DEFAULT_INSTALLATION,
    CatalogReadFlags,
    InstallationOptions,
    JsonFlag,
)
from palate_cli.pruning import prune_after_import
from palate_cli.summaries import describe_health, describe_read_result
from palate_cli.terminal import (
    format_count,
    format_list,
    print_json,
    print_message,
    print_result,
    track_progress,
)

app = App(name="venues")

DegreesOption = Annotated[float | None, Parameter(allow_leading_hyphen=True)]


@app.command(name="import")
def import_(
    file: Path,
    /,
    *,
    venue_id: Annotated[str, Parameter(name=["--id", "--venue"])],
    name: str | None = None,
    lat: DegreesOption = None,
    lon: DegreesOption = None,
    radius_m: float | None = None,
    time_zone: str | None = None,
    hours: tuple[str, ...] = (),
    beacon: tuple[str, ...] = (),
    served: tuple[str, ...] = (),
    from_catalog: bool = False,
    options: CatalogReadFlags = DEFAULT_CATALOG_OPTIONS,
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> int:
    """Make a file in any catalog format a venue's menu. What is not given of the venue stays.

    An unchanged file changes nothing, and one that cannot be read leaves the old menu. Exits with 3
    if rows were skipped.

    Parameters
    ----------
    venue_id
        Letters, digits and dashes.
    name
        By default, the id.
    lat
        Degrees north. A new venue needs it.
    lon
        Degrees east. A new venue needs it.
    radius_m
        How near counts as being there; 100 by default.
    time_zone
        Such as Europe/Berlin.
    hours
        Such as "Mon-Fri 11:00-14:30". Repeat it for more.
    beacon
        UUID/major/minor, or a whole id in hex. Repeat it for more.
    served
        The hours of the dishes of a course or tag: "Breakfast=07:00-10:30". Give it each time.
    from_catalog
        The rows are dishes of the catalog: an id, a name, and only prices and days besides.
    """
    app_context, read_result = where.open(), read_catalog(file, options)
    skip_undated(read_result)
    print_message(*describe_read_result(read_result))
    if not read_result.entries:
        raise InvalidInputError(
            f"{file.name} holds no dish that could be read. Nothing was changed."
        )
    venue_options = VenueImportOptions(
        name, lat, lon, radius_m, time_zone, hours, beacon, served, from_catalog
    )
    result = import_menu(app_context, venue_id, venue_options, read_result.entries, track_progress)
    prune_after_import(app_context)
    availability = get_menu_availability(app_context, venue_id)
    outcome = "now has" if result.changed else "already had"
    lines = [
        *format_list("Photos that are not used:", result.problems),
        *(() if from_catalog else describe_health(result.health)),
        f"The venue {venue_id} {outcome} this menu of "
        f"{format_count(len(availability.listings), 'dish')}.",
        *_describe_status(availability),
    ]
    print_message(*lines)
    if as_json:
        sizes = {"dishes": len(availability.listings), "problems": read_result.problems}
        print_json(
            {"id": venue_id, "changed": result.changed, "status": availability.status, **sizes}
        )
    return get_exit_code(read_result.problems)


@app.command(name="list")
def list_(*, where: InstallationOptions = DEFAULT_INSTALLATION, as_json: JsonFlag = False) -> None:
    """List the venues' ids and names."""
    for entry in where.open_existing().venues.list_entries():
        if as_json:
            print_json(entry.model_dump(exclude={"format"}))
        else:
            print_result(f"{entry.id}  {entry.name}")


@app.command
def menu(
    venue_id: str,
    /,
    *,
    day: date | None = None,
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> None:
    """Show what a venue offers now, or on a --day such as 2027-01-11."""
    availability = get_menu_availability(where.open(), venue_id, day)
    print_message(*_describe_status(availability))
    for dish in _iter_available_dishes(availability):
        if as_json:
            print_json(dish.model_dump(exclude_defaults=True))
        else:
            price = "" if dish.price is None else f"  {dish.price:.2f} {dish.currency}"
            print_result(f"{dish.title}  ({dish.id}){price}")


@app.command
def remove(venue_id: str, /, *, where: InstallationOptions = DEFAULT_INSTALLATION) -> None:
    """Remove a venue with its menu, revoke its keys, and free its beacons."""
    where.open().venues.remove(venue_id)
    print_message(f"Removed the venue {venue_id}. Any keys that it had are revoked.")


def _iter_available_dishes(availability: MenuAvailability) -> Iterator[Any]:
    if availability.available_listings:
        dishes = availability.build_dish_table(availability.available_listings)
        yield from map(
            dishes.get_dish,
            dishes.find_rows(availability.get_dish_keys(availability.available_listings))[0],
        )


def _describe_status(availability: MenuAvailability) -> Iterator[str]:
    yield (
        availability.note
        or f"It offers {format_count(len(availability.available_listings), 'dish')}."
    )
    if days := sorted({day for listing in availability.listings for day in listing.days}):
        yield f"Its menu has dates from {days[0]} to {days[-1]}."
