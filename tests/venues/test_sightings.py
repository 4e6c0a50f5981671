"""Tests for resolving a phone's sighting to a venue."""

import math

import h3
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palate.models.beacon import Beacon
from palate.models.venue import Position, Venue, VenueDetails
from palate.repositories.venues import build_cell_queries, iter_cell_keys
from tests.venues.scenario import (
    HERE,
    MENU,
    UUID,
    build_beacon,
    build_location_north,
    find_nearby_venues,
    get_ids,
)

DIGITS = UUID.replace("-", "")


@pytest.mark.parametrize(
    "spelling",
    [
        {"uuid": UUID.upper(), "major": "1", "minor": "0x00FF"},
        {"uuid": f"{{{UUID}}}", "major": 1, "minor": 255, "type": "ibeacon"},
        {"uuid": f"0x{DIGITS}", "major": 1, "minor": 255},
        {"id": ":".join(f"{DIGITS}000100ff"[n : n + 2] for n in range(0, 40, 2))},
    ],
)
def test_a_beacon_is_the_same_in_any_spelling(spelling):
    assert Beacon(**spelling).key == Beacon.parse(f"{UUID}/1/255").key == f"{DIGITS}000100ff"


def test_eddystone_is_found_by_its_parts_or_whole(operator):
    operator.open(beacons=[{"namespace": "0xEDD1EBEAC04E5DEFA017", "instance": "0BDB87539B67"}])
    signal = {"id": "edd1ebeac04e5defa017-0bdb87539b67", "rssi": -70}
    assert get_ids(find_nearby_venues(operator.api.create_diner(), beacons=[signal])) == ["mensa"]


def test_the_strongest_known_beacon_wins_and_weak_ones_count_for_nothing(operator):
    operator.open(), operator.open("cafe", 2)
    diner = operator.api.create_diner()

    def find_venues_by_signals(*signals):
        return get_ids(
            find_nearby_venues(
                diner, beacons=[build_beacon(minor, rssi=rssi) for minor, rssi in signals]
            )
        )

    assert find_venues_by_signals((9, -30), (1, -75), (2, -60)) == ["cafe"]
    assert find_venues_by_signals((1, -75), (2, 0), (2, None)) == ["mensa"]
    assert (
        find_venues_by_signals((1, -95))
        == find_venues_by_signals((9, -40))
        == find_venues_by_signals((1, 0))
        == find_venues_by_signals()
        == []
    )
    mixed = [{"id": "abcd"}, build_beacon(2, rssi=127), build_beacon(1, rssi=-70, proximity="near")]
    assert get_ids(find_nearby_venues(diner, beacons=mixed)) == ["mensa"]


def test_the_one_stall_with_something_to_eat_is_found_behind_nearer_ones(operator):
    for number in range(8):
        operator.open(
            f"stall-{number}",
            number,
            MENU[2 * (number < 7) :][:1],
            location=build_location_north(number),
        )
    found = find_nearby_venues(
        operator.api.create_diner(diets=["vegan"]), location=HERE | {"accuracy": 5, "speed": 1}
    )
    assert get_ids(found) == ["stall-7", "stall-0", "stall-1", "stall-2", "stall-3"]


def test_a_position_finds_the_venues_that_reach_it(operator_on_each_backend):
    operator = operator_on_each_backend
    operator.open(), operator.open("cafe", 2, location=build_location_north(150))
    operator.open("campus", 3, location=build_location_north(-600), radius_m=800)
    diner = operator.api.create_diner()
    assert get_ids(find_nearby_venues(diner, location=build_location_north(80))) == [
        "cafe",
        "mensa",
        "campus",
    ]
    assert get_ids(find_nearby_venues(diner, location=build_location_north(240))) == ["cafe"]
    assert get_ids(find_nearby_venues(diner, location=build_location_north(260))) == []
    assert get_ids(find_nearby_venues(diner, location=HERE | {"accuracy_m": 300})) == ["campus"]
    assert get_ids(find_nearby_venues(diner, location=HERE, accuracy_m=5000)) == []
    found = find_nearby_venues(diner, location=build_location_north(700), within_m=800)
    assert [(venue["id"], venue["distance_m"]) for venue in found] == [
        ("cafe", 550),
        ("mensa", 700),
    ]


def test_the_date_line_is_no_edge(operator):
    operator.open(location={"lat": -16.8, "lon": 179.9997})
    assert get_ids(
        find_nearby_venues(operator.api.create_diner(), location={"lat": -16.8, "lon": -179.9998})
    ) == ["mensa"]


# The poles, the date line, and the H3 pentagons, around which cells are smallest.
EDGE_CASE_COORDINATES = [
    (89.99, 0),
    (-89.99, 50),
    (0, 180),
    *map(h3.cell_to_latlng, h3.get_pentagons(0)),
]


@settings(max_examples=1500)
@given(
    st.sampled_from(EDGE_CASE_COORDINATES) | st.tuples(st.floats(-89, 89), st.floats(-180, 180)),
    st.floats(0, 4000),
    st.tuples(st.floats(0, 7), st.floats(0, 7)),
    st.sampled_from([(120, False), (800, False), (120, True)]),
)
def test_the_index_misses_no_venue_in_reach(anchor, offset, bearings, search):
    def compute_destination(lat, lon, metres, bearing):
        arc, lat, lon = metres / 6_371_000, math.radians(lat), math.radians(lon)
        sine = math.sin(lat) * math.cos(arc) + math.cos(lat) * math.sin(arc) * math.cos(bearing)
        east = math.sin(bearing) * math.sin(arc) * math.cos(lat)
        lon += math.atan2(east, math.cos(arc) - math.sin(lat) * sine)
        return math.degrees(math.asin(sine)), (math.degrees(lon) + 180) % 360 - 180

    (radius, everything), (lat, lon) = search, compute_destination(*anchor, offset, bearings[0])
    details = VenueDetails(name="A", location=Position(lat=lat, lon=lon), radius_m=radius)
    lat, lon = compute_destination(lat, lon, 800 if everything else radius, bearings[1])
    lookups = build_cell_queries(Position(lat=lat, lon=lon), everything)
    entries = iter_cell_keys(Venue(id="a", details=details))
    assert (
        sum(pk == at and sk.startswith(prefix) for pk, sk in entries for at, prefix in lookups) == 1
    )


@pytest.mark.parametrize(
    "sighting",
    [
        {},
        {"venue": "a", "day": "1970-01-01"},
        {"location": {"lat": 0, "lon": 181}},
        {"location": {"lat": "1", "lon": True}},
        {"beacons": [{}]},
    ],
)
def test_an_impossible_sighting_is_refused(api, sighting):
    api.create_diner().call("POST", "/sightings", sighting).expect_problem(422)


def test_a_sighting_makes_a_few_reads_and_keeps_nothing(on_aws):
    from tests.support.api import Api
    from tests.support.catalogs import load_sample_dishes, publish_dishes
    from tests.venues.scenario import OperatorClient

    publish_dishes(on_aws, load_sample_dishes()[:20])
    operator, calls = OperatorClient(Api(on_aws)), []
    for minor in range(7):
        operator.open(f"stall-{minor}", minor)
    diner = operator.api.create_diner()
    find_nearby_venues(diner, location=HERE)
    for store in (on_aws.documents, on_aws.files):
        store._client.meta.events.register(
            "before-call", lambda model, **_: calls.append(model.name)
        )
    assert (
        len(
            find_nearby_venues(
                diner, beacons=[build_beacon(minor, rssi=-60) for minor in range(50)]
            )
        )
        == 1
    )
    assert calls == ["Query", "BatchGetItem", "BatchGetItem"]
    assert len(find_nearby_venues(diner, location=HERE)) == 5
    assert calls[3:] == ["Query", "Query", "Query", "BatchGetItem"]
