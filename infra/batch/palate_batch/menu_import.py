"""Import the dishes of a file as a venue's menu."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import ValidationError

from palate.common.errors import InvalidInputError
from palate.common.text import normalize_tag
from palate.context import AppContext
from palate.models.beacon import Beacon
from palate.models.dish import Declaration, Dish
from palate.models.venue import Venue, VenueDetails
from palate.services.dish_lookup import get_menu_rules
from palate.services.menu_updates import set_menu
from palate.venues.listing import Listing, ListingBase
from palate.venues.menu_builder import build_menu, list_own_dishes
from palate_batch.catalog.photo_import import store_photos
from palate_batch.catalog.quality_statistics import DataQualityStatistics
from palate_batch.importers import CatalogReadResult, DishEntry
from palate_batch.importers.columns import DATE_FIELDS
from palate_batch.importers.identity import get_recipe_key, strip_hash_suffix
from palate_batch.importers.results import format_location
from palate_batch.importers.values.numbers import CellParseError
from palate_batch.importers.values.quantities import parse_weekdays
from palate_batch.progress import ProgressTracker

_PERIOD = re.compile(r"(\D*?)[\s:,]*(\d\d?)(?:[:.](\d\d))?\s*[-–]\s*(\d\d?)(?:[:.](\d\d))?\s*")


class VenueImportOptions(NamedTuple):
    """The venue details from the command line, which menu feeds do not contain."""

    name: str | None = None
    lat: float | None = None
    lon: float | None = None
    radius_m: float | None = None
    time_zone: str | None = None
    hours: Sequence[str] = ()
    beacons: Sequence[str] = ()
    # A course or tag, "=", and its hours.
    served: Sequence[str] = ()
    from_catalog: bool = False


class MenuImportResult(NamedTuple):
    """Whether the menu changed, its data quality, and the problems with its photos."""

    changed: bool
    health: DataQualityStatistics
    problems: list[str]


def import_menu(
    app_context: AppContext,
    venue_id: str,
    options: VenueImportOptions,
    entries: Sequence[DishEntry],
    track: ProgressTracker,
) -> MenuImportResult:
    """Create or update a venue and replace its menu, after validating both."""
    rules = get_menu_rules(app_context)
    existing = next(iter(app_context.venues.load([venue_id], rules)), None)
    menu = existing.menu if existing else None
    if options.from_catalog:
        _reject_dish_details(entries)
    elif menu:
        entries = _assign_existing_ids(entries, list_own_dishes(venue_id, menu, rules))
    try:
        details = _build_venue_details(
            venue_id, options, existing.venue.details if existing else None
        )
        listings = _build_listings(entries, options)
    except ValidationError as error:
        cause = error.errors()[0]
        field = ".".join(map(str, cause["loc"]))
        message = cause["msg"].removeprefix("Value error, ")
        raise InvalidInputError(f"{field or 'The venue'}: {message}.") from None
    photo_result = store_photos(
        [] if options.from_catalog else entries, app_context.files, None, track
    )
    statistics = DataQualityStatistics()
    for analysis in build_menu(
        Venue(id=venue_id, details=details), listings, photo_result.dishes, menu, rules
    ).analyses:
        statistics.add(analysis)
    app_context.venues.put(venue_id, details)
    changed = set_menu(app_context, venue_id, listings, photo_result.dishes)
    return MenuImportResult(changed, statistics, photo_result.problems)


def skip_undated(read_result: CatalogReadResult) -> None:
    """Drop the entries whose date cannot be parsed, which would otherwise be served every day."""
    undated = set()
    for index, problem in enumerate(read_result.problems):
        if read_result.columns.get(problem.column or "") in DATE_FIELDS:
            read_result.problems[index] = replace(problem, skipped=True)
            undated.add(format_location(problem.file, problem.row))
    read_result.entries = [entry for entry in read_result.entries if entry.location not in undated]


def _reject_dish_details(entries: Sequence[DishEntry]) -> None:
    for entry in entries:
        if entry.dish.ingredients or entry.dish.declaration != Declaration():
            raise InvalidInputError(
                f"{entry.location} gives ingredients, allergens or labels, which "
                "--from-catalog would "
                "drop. Put them in the catalog, or import the dishes as the venue's own."
            )


def _assign_existing_ids(
    entries: Sequence[DishEntry], existing_dishes: Sequence[Dish]
) -> Sequence[DishEntry]:
    """Reuse the ids that these dishes have in the existing menu.

    Dishes with the same title get an id suffix only in a file that contains both, so the file alone
    does not give stable ids.
    """

    def get_identity_key(dish: Dish) -> tuple[str, str, str]:
        return strip_hash_suffix(dish.id), get_recipe_key(dish), dish.course.lower()

    ids = {get_identity_key(dish): dish.id for dish in reversed(existing_dishes)}
    dishes = [entry.dish for entry in entries]
    dishes = [
        dish.model_copy(update={"id": ids.get(get_identity_key(dish), dish.id)}) for dish in dishes
    ]
    if len({dish.id for dish in dishes}) < len(dishes):
        return entries
    return [replace(entry, dish=dish) for entry, dish in zip(entries, dishes, strict=True)]


def _build_listings(entries: Sequence[DishEntry], options: VenueImportOptions) -> list[Listing]:
    hours = [
        (normalize_tag(name), _parse_period(period_text))
        for name, _, period_text in (rule.partition("=") for rule in options.served)
    ]
    listings, used = [], set[str]()
    for dish in (entry.dish for entry in entries):
        used |= (groups := set(map(normalize_tag, (dish.course, *dish.tags))))
        fields = dish.model_dump(include=set(ListingBase.model_fields))
        fields["hours"] = [period for group, period in hours if group in groups]
        listings.append(Listing(**fields, is_own=not options.from_catalog))
    if unused := [group for group, _ in hours if group not in used]:
        raise InvalidInputError(f'--served: no dish has the course or tag "{unused[0]}".')
    return listings


def _build_venue_details(
    venue_id: str, options: VenueImportOptions, existing: VenueDetails | None
) -> VenueDetails:
    fields: dict[str, Any] = dict(existing) if existing else {"name": venue_id}
    if options.lat is not None and options.lon is not None:
        fields["location"] = {"lat": options.lat, "lon": options.lon}
    elif existing is None or (options.lat, options.lon) != (None, None):
        raise InvalidInputError(
            "Give the venue's position with --lat and --lon. Nothing was changed."
        )
    changes = {
        "name": options.name,
        "radius_m": options.radius_m,
        "time_zone": options.time_zone,
        "hours": list(map(_parse_period, options.hours)) or None,
        "beacons": list(map(Beacon.parse, options.beacons)) or None,
    }
    return VenueDetails(
        **fields | {name: value for name, value in changes.items() if value is not None}
    )


def _parse_period(text: str) -> dict[str, Any]:
    try:
        match = _PERIOD.fullmatch(text)
        weekdays = parse_weekdays(match[1]) if match and match[1].strip() else None
    except CellParseError:
        match = None
    # Reject "9-5", which is unlikely to mean closing at 05:00.
    if not match or (len(match[4]) == 1 and 0 < int(match[4]) <= int(match[2]) <= 12):
        raise InvalidInputError(
            f'The hours "{text}" are not understood. Write "Mon-Fri 09:00-17:30".'
        )
    times = {"opens": f"{match[2]}:{match[3] or '00'}", "closes": f"{match[4]}:{match[5] or '00'}"}
    return times | ({"weekdays": sorted(weekdays)} if weekdays else {})
