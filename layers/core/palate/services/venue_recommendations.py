"""Find the venues near a diner, and recommend dishes for the diner or their dining group."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np

from palate.context import AppContext
from palate.models.diner import Diner
from palate.models.meal_context import MealContext
from palate.recommender.daily import apply_current_day
from palate.recommender.group_ranking import GroupMember
from palate.recommender.group_recommendations import GroupRecommendations, recommend_for_group
from palate.recommender.query import RecommendationQuery
from palate.repositories.venues import VenueRepository
from palate.services.dish_lookup import get_dishes, get_menu_rules
from palate.services.taste import build_taste_profile
from palate.venues.availability import AvailabilityStatus, MenuAvailability
from palate.venues.menu import MenuRules
from palate.venues.observations import BeaconSignal, LocationObservation, NearbyVenue, PositionFix

MAX_VENUES = 5

# More venues are evaluated than returned, because the nearest may have no allowed dish.
_MAX_NEARBY_VENUES = 20

# Between the weakest signal that a venue can accept and any real one.
_UNMEASURED_RSSI = -127.5

_MAX_NAMED_VENUE_DISTANCE_METRES = 2000


class VenueRecommendations(NamedTuple):
    """A nearby venue, its availability, and the dishes recommended there."""

    nearby: NearbyVenue
    status: AvailabilityStatus
    recommendations: GroupRecommendations


def recommend_at_venues(
    app_context: AppContext,
    diners: Sequence[Diner],
    nearby: Sequence[NearbyVenue],
    query: RecommendationQuery,
    meal_context: MealContext,
    preview: date | None = None,
) -> list[VenueRecommendations]:
    """Recommend dishes at up to `MAX_VENUES` of `nearby`, from the viewpoint of `diners[0]`.

    Venues with a dish for every diner come first, then open ones. `preview` selects the menu of
    another date.
    """
    if not nearby:
        return []
    now, rules, time_zone = (
        app_context.clock(),
        get_menu_rules(app_context),
        diners[0].profile.time_zone,
    )
    members = [
        GroupMember(diner.profile, build_taste_profile(app_context, diner, {})) for diner in diners
    ]
    results: list[VenueRecommendations] = []
    for nearby_venue in nearby:
        if (
            sum(result.recommendations.has_dish_for_every_member for result in results)
            >= MAX_VENUES
        ):
            break
        availability = MenuAvailability(nearby_venue.venue_with_menu, rules, now, preview)
        if availability.note:
            recommendations = GroupRecommendations([], [], 0, [availability.note], False)
        else:
            recommendations = _recommend_from_menu(
                availability,
                members,
                query,
                _build_venue_context(availability, meal_context, time_zone),
            )
        results.append(VenueRecommendations(nearby_venue, availability.status, recommendations))
    results.sort(
        key=lambda result: (
            not result.recommendations.has_dish_for_every_member,
            result.status != "open",
        )
    )
    return results[:MAX_VENUES]


def _build_venue_context(
    availability: MenuAvailability, meal_context: MealContext, diner_time_zone: str | None
) -> dict[str, str]:
    venue, preview_date = (
        availability.venue_with_menu.venue,
        availability.preview and availability.preview.isoformat(),
    )
    venue_context = MealContext.model_validate(
        {"at": preview_date, "time_zone": venue.details.time_zone}
    )
    _, context = venue_context.resolve(diner_time_zone, availability.now)
    return context | meal_context.context | {"venue": venue.id.casefold()}


def _recommend_from_menu(
    availability: MenuAvailability,
    members: Sequence[GroupMember],
    query: RecommendationQuery,
    context: dict[str, str],
) -> GroupRecommendations:
    # The table includes the dishes that members interacted with, which determine their tastes.
    interacted_keys = [key for member in members for key in member.taste.interacted_dish_keys]
    dishes = availability.build_dish_table(availability.available_listings, interacted_keys)
    if collaborative_model := members[0].taste.collaborative_model:
        collaborative_model = collaborative_model.select_dishes(
            np.union1d(dishes.keys, np.array(interacted_keys, np.uint64))
        )
    venue_members = [
        GroupMember(
            profile, replace(taste, collaborative_model=collaborative_model, context=context)
        )
        for profile, taste in members
    ]
    available_mask = dishes.get_key_mask(
        availability.get_dish_keys(availability.available_listings)
    )
    return recommend_for_group(dishes, venue_members, replace(query, within=available_mask))


def locate_venues(
    repository: VenueRepository, rules: MenuRules, observation: LocationObservation
) -> list[NearbyVenue]:
    """Return the venues that match by id, else by beacon, else by position, the nearest first."""
    for venue_with_menu in repository.load(observation.venue_ids, rules):
        details, fix = venue_with_menu.venue.details, observation.fix
        if fix and fix.accuracy_m > details.radius_m:
            return []
        # A diner's own tracker region may have the same name as a distant venue.
        if (
            not fix
            or fix.compute_distance_metres(**dict(details.location))
            <= _MAX_NAMED_VENUE_DISTANCE_METRES
        ):
            return [NearbyVenue(venue_with_menu)]
    distances: dict[str, float | None] = dict.fromkeys(
        _find_by_strongest_beacon(repository, observation.signals)
    )
    if observation.fix and not distances:
        distances.update(_find_within_radius(repository, observation.fix, observation.within_m))
    return [
        NearbyVenue(venue_with_menu, distances[venue_with_menu.venue.id])
        for venue_with_menu in repository.load(list(distances), rules)
    ]


def _find_by_strongest_beacon(
    repository: VenueRepository, signals: Sequence[BeaconSignal]
) -> list[str]:
    """Return the id of the venue with the strongest accepted signal, as a list of at most one."""
    venues = repository.find_by_beacons(signal.key for signal in signals)
    candidates = [
        (signal.rssi or _UNMEASURED_RSSI, venue.id)
        for signal in signals
        if (venue := venues.get(signal.key))
        and (signal.rssi is None or venue.weak_rssi < signal.rssi < 0)
    ]
    return [max(candidates)[1]] if candidates else []


def _find_within_radius(
    repository: VenueRepository, fix: PositionFix, within_m: float | None
) -> dict[str, float]:
    in_range = []
    for venue in repository.find_nearby(fix, everything=within_m is not None):
        metres, radius_metres = (
            fix.compute_distance_metres(venue.lat, venue.lon),
            max(venue.radius_m, within_m or 0),
        )
        if metres <= radius_metres and fix.accuracy_m <= radius_metres:
            in_range.append((metres, venue.id))
    return {venue_id: metres for metres, venue_id in sorted(in_range)[:_MAX_NEARBY_VENUES]}


def load_group_members(app_context: AppContext, diner: Diner) -> tuple[list[Diner], str | None]:
    """Return the diner and the rest of their dining group, and its id unless they are alone."""
    group = app_context.tables.find_by_diner(diner, app_context.clock())
    members = app_context.tables.load_members(diner, group)
    return members, group.id if group and len(members) > 1 else None


def recommend_for_dining_group(
    app_context: AppContext,
    diner: Diner,
    group_id: str,
    query: RecommendationQuery,
    venue_id: str | None,
    day: date | None,
) -> tuple[AvailabilityStatus, GroupRecommendations]:
    """Recommend dishes for the diner's group from that venue's menu, or else from the catalog."""
    now = app_context.clock()
    diners = app_context.tables.load_members(
        diner, app_context.tables.require(group_id, diner, now)
    )
    if venue_id:
        venue = NearbyVenue(app_context.venues.require(venue_id, get_menu_rules(app_context)))
        (result,) = recommend_at_venues(app_context, diners, [venue], query, MealContext(), day)
        return result.status, result.recommendations
    _, context = MealContext().resolve(diner.profile.time_zone, now)
    members = [
        GroupMember(member.profile, build_taste_profile(app_context, member, context))
        for member in diners
    ]
    query = apply_current_day(replace(query, day=day), diner, now)
    return "open", recommend_for_group(get_dishes(app_context), members, query)
