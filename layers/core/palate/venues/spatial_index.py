"""The spatial index of venues: H3 cells, which are continuous at the date line and the poles.

A venue is indexed in its own cell and the six adjacent cells. Any position within one edge length
of the venue is in one of those, so a lookup reads a single cell per resolution. Venues with a small
radius are also indexed in fine cells, so a lookup in a dense city does not read a whole district.
"""

from collections.abc import Iterator

import h3

from palate.models.venue import Position, Venue

# Edges are at least 900 m long at the first resolution, and 130 m at the second.
_COARSE_RESOLUTION, _FINE_RESOLUTION = 7, 9
_MAX_FINE_RADIUS_METRES = 120


def is_narrow_venue(venue: Venue) -> bool:
    """Return whether the venue's radius is small enough for it to be indexed in fine cells."""
    return venue.details.radius_m <= _MAX_FINE_RADIUS_METRES


def iter_venue_cells(venue: Venue) -> Iterator[str]:
    """Yield the id of each cell in which the venue is indexed."""
    yield from h3.grid_disk(_get_cell(venue.details.location, _COARSE_RESOLUTION), 1)
    if is_narrow_venue(venue):
        yield from h3.grid_disk(_get_cell(venue.details.location, _FINE_RESOLUTION), 1)


def get_position_cells(position: Position) -> tuple[str, str]:
    """Return the ids of the coarse cell and the fine cell that contain `position`."""
    return _get_cell(position, _COARSE_RESOLUTION), _get_cell(position, _FINE_RESOLUTION)


def _get_cell(position: Position, resolution: int) -> str:
    return str(h3.latlng_to_cell(position.lat, position.lon, resolution))
