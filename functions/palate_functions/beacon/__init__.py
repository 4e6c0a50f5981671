"""Routes for diners near venues: sightings, location events, the inbox and dining groups."""

from palate_functions.beacon import dining_groups, location_events, sightings
from palate_functions.beacon.function import handler

__all__ = ["dining_groups", "handler", "location_events", "sightings"]
