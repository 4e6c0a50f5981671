import copy
import json
import logging
import random

import pytest

from tests.fhir.records import (
    PATIENT,
    build_allergy,
    build_bundle,
    build_coded_concept,
    build_diet_order,
    build_nutrient,
    build_status,
    format_restrictions,
    get_findings,
    get_single_finding,
    import_record,
    preview_record,
)

RECORD = build_bundle(
    PATIENT,
    build_allergy(
        build_coded_concept("91935009", "Peanut"),
        id="a1",
        category=["food"],
        note=[{"text": "Zanzibar"}],
    ),
    build_allergy(
        "Kiwi", reaction=[{"substance": {"text": "Egg"}, "manifestation": [{"text": "Wheal"}]}]
    ),
    build_allergy("Milk", verificationStatus=build_status("refuted")),
    build_allergy("Penicillin", category=["medication"]),
    build_diet_order(
        "Low sodium",
        nutrient=[build_nutrient("Sodium", 2, "g/d")],
        schedule=[{"repeat": {"boundsPeriod": {"start": "2001-01-01"}, "frequency": 3}}],
        texture=[{"modifier": {"text": "Minced"}}],
        instruction="No pork; protein min 40 g a day",
    )
    | {"allergyIntolerance": [{"reference": "AllergyIntolerance/a1"}]},
    {"resourceType": "Condition", "code": {"text": "Gout"}, "subject": {"reference": "Patient/p1"}},
    link=[{"relation": "self"}],
)
IMPORTED = "egg peanut -kiwi -pork protein_g>40/day sodium_mg<2000/day"
UNEXPECTED_VALUES = [
    None,
    True,
    0,
    -1,
    1e308,
    10**400,
    "",
    " ",
    "no",
    "#",
    "\0",
    "1" * 400,
    [],
    {},
    [[]],
    [None],
]


def get_imposed_restrictions(diner):
    return [format_restrictions(restriction) for restriction in diner.get("/profile")["imposed"]]


def test_an_import_hides_dishes_and_a_repeat_changes_nothing(sample_api):
    diner, twin = (
        sample_api.create_diner(),
        sample_api.create_diner(allergens=["peanut"], avoid=["tomato"]),
    )
    before = set(diner.get_recommended_ids())
    record = build_bundle(build_allergy("Peanut"), build_allergy("Tomato"))
    profile = import_record(diner, record).ok
    assert [
        (restriction["author"], format_restrictions(restriction))
        for restriction in profile["imposed"]
    ] == [("record", "peanut -tomato")]
    assert set(diner.get_recommended_ids()) == set(twin.get_recommended_ids()) < before
    assert (
        import_record(diner, build_bundle(build_allergy("Tomato"), build_allergy("Peanut"))).ok
        == profile
    )


def test_nothing_counts_until_all_is_resolved(api):
    diner, record = api.create_diner(), build_bundle(build_allergy("Egg"), build_allergy("Erdnuss"))
    asked = get_findings(diner, record)[1]["id"]
    assert asked in import_record(diner, record, lambda _: None).expect_problem(422)
    assert get_imposed_restrictions(diner) == []
    assert import_record(diner, record, lambda _: {"restrictions": {"allergens": ["peanut"]}}).ok
    assert get_imposed_restrictions(diner) == ["egg peanut"]


@pytest.mark.parametrize(
    "resolution",
    [
        {"handled_outside": False},
        {"handled_outside": "yes"},
        {"restrictions": {}},
        {"restrictions": {"diet_policy": "allow_maybe"}},
        {"restrictions": {"allergens": ["egg"]}, "handled_outside": True},
        {"restrictions": {"daily_limits": {"sodium_mg": {"min": 3000}}}},
    ],
)
def test_an_empty_or_contradictory_resolution_is_refused(reader, resolution):
    import_record(reader, RECORD, lambda _: resolution).expect_problem(422)
    assert get_imposed_restrictions(reader) == []


def test_a_resolution_cannot_loosen_what_was_understood(api):
    looser = {"diet_policy": "allow_maybe", "daily_limits": {"sodium_mg": {"max": 5000}}}
    (rules,) = import_record(api.create_diner(), RECORD, lambda _: {"restrictions": looser}).ok[
        "imposed"
    ]
    assert (format_restrictions(rules), rules["diet_policy"]) == (IMPORTED, "standard")


def test_a_confirmation_holds_for_one_reading_and_one_diner(api):
    diner, other, record = api.create_diner(), api.create_diner(), build_allergy("Egg")
    body = {"bundle": record, "confirmation": preview_record(diner, record).ok["confirmation"]}
    other.call("POST", "/medical-record", body).expect_problem(409)
    diner.call("POST", "/medical-record", body | {"bundle": build_allergy("Soy")}).expect_problem(
        409
    )
    stray = {"resolutions": {"abc": {"handled_outside": True}}}
    assert "no finding abc" in diner.call("POST", "/medical-record", body | stray).expect_problem(
        422
    )
    assert get_imposed_restrictions(diner) == get_imposed_restrictions(other) == []


def test_a_bound_that_contradicts_the_profile_is_asked_about(api):
    diner = api.create_diner(daily_limits={"protein_g": {"max": 50}})
    assert (
        get_single_finding(diner, build_diet_order("Protein min 80 g a day"))["outcome"]
        == "unresolved"
    )


def test_nothing_else_is_stored_or_logged(api, tmp_path, caplog):
    diner = api.create_diner()
    with caplog.at_level(logging.DEBUG):
        assert preview_record(diner, RECORD).ok
        assert get_imposed_restrictions(diner) == []
        assert import_record(diner, RECORD).ok
    assert get_imposed_restrictions(diner) == [IMPORTED]
    logged = repr([vars(line) for line in caplog.records]).lower()
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()).lower()
    assert b"kiwi" in stored
    assert "medical-record" in logged
    for word in ("quarrington", "1961-03", "zanzibar", "penicillin", "minced", "91935009", "gout"):
        assert word.encode() not in stored
        assert word not in logged
    assert "kiwi" not in logged


def iter_json_positions(value):
    if isinstance(value, dict | list):
        for at in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, at
            yield from iter_json_positions(value[at])


def generate_mutated_record(rng):
    record = copy.deepcopy(RECORD)
    for _ in range(rng.randint(1, 4)):
        everywhere = list(iter_json_positions(record))
        (holder, at), (source, there) = rng.choices(everywhere, k=2)
        holder[at] = copy.deepcopy(
            rng.choice([rng.choice(UNEXPECTED_VALUES), source[there], [holder[at]]])
        )
        if rng.random() < 0.15:
            del holder[at]
    return record


def test_no_damage_gives_a_server_error(reader):
    rng = random.Random(1)
    statuses = {preview_record(reader, generate_mutated_record(rng)).status for _ in range(300)}
    assert statuses == {200, 422}


def test_no_damage_to_an_allergys_shape_loses_it_in_silence(reader):
    for at in range(len(list(iter_json_positions(build_bundle(build_allergy("Peanut")))))):
        for odd in UNEXPECTED_VALUES:
            record = build_bundle(build_allergy("Peanut"))
            holder, name = list(iter_json_positions(record))[at]
            holder[name] = odd
            reply = preview_record(reader, record)
            assert reply.status == 422 or any(
                finding["outcome"] == "unresolved"
                or "peanut" in finding["restrictions"]["allergens"]
                or (name == "entry" and finding["says"] == "No allergy and no diet order")
                for finding in reply.ok["findings"]
            ), json.dumps(record)


def test_no_import_loosens_a_profile(sample_api):
    rng = random.Random(2)
    diner = sample_api.create_diner(allergens=["milk"], limits={"calories": {"max": 900}})
    profile, offered = diner.get("/profile"), set(diner.get_recommended_ids())
    for record in [
        build_allergy("NKA"),
        *(generate_mutated_record(rng) for _ in range(15)),
        build_diet_order("Regular diet"),
    ]:
        if preview_record(diner, record).status == 200:
            after = import_record(diner, record).ok
            assert after["imposed"][: len(profile["imposed"])] == profile["imposed"]
            assert format_restrictions(after) == "milk calories<900/meal"
            now_offered = set(diner.get_recommended_ids())
            assert now_offered <= offered
            profile, offered = after, now_offered
    assert profile["imposed"]
