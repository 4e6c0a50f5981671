"""Tests that a food with a scientific or unknown name is never ignored because of its category."""

import pytest

from palate.fhir.lexicon import load_data_file
from palate.ingredients.avoidance import map_avoidable_names
from palate.ingredients.vocabulary import Vocabulary
from tests.fhir.records import (
    RXNORM,
    build_allergy,
    build_coded_concept,
    format_restrictions,
    get_single_finding,
)


def list_findings(reader, name):
    return [
        get_single_finding(reader, build_allergy(concept, category=[category]))
        for concept in (name, build_coded_concept("1", name, RXNORM))
        for category in ("medication", "biologic", "environment")
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Ovalbumin", "egg"),
        ("Glycine max", "soy"),
        ("Lysozyme", "egg"),
        ("beta-Lactoglobulin", "milk"),
        ("Casein", "milk"),
        ("Lactose monohydrate", "milk"),
        ("Arachis hypogaea (peanut) oil", "peanut"),
        ("Ara h 2", "peanut"),
        ("Sesamum indicum", "sesame"),
        ("Omega-5 gliadin", "gluten"),
        ("Parvalbumin", "fish"),
        ("Zea mays", "-corn"),
    ],
)
def test_a_scientific_name_counts_as_its_food(reader, name, expected):
    for finding in list_findings(reader, name):
        assert (finding["outcome"], format_restrictions(finding["restrictions"])) == (
            "understood",
            expected,
        )


@pytest.mark.parametrize(
    "name",
    [
        "Vicilin",
        "Prunus persica",
        "Polysorbate 80",
        "Tropomyosin",
        "Cystatin",
        "Natamycin",
        "Bee product",
        "Sodium",
        "Amoxicillin / vicilin",
        "Amoxicillin sodium caseinate",
    ],
)
def test_an_ambiguous_or_unknown_name_is_asked_about(reader, name):
    assert {finding["outcome"] for finding in list_findings(reader, name)} == {"unresolved"}


def test_every_food_to_avoid_is_in_the_vocabulary():
    entries = load_data_file("substances")["meanings"]
    names = {
        n
        for entry in entries
        for part in (entry, entry.get("suggest", {}))
        for n in part.get("avoid", ())
    }
    assert names <= map_avoidable_names(Vocabulary.load()).keys()


@pytest.mark.parametrize(("name", "expected"), [("Zzyzx", "“zzyzx”"), ("Орех", "“orekh”")])
def test_an_unknown_word_is_quoted_whole(reader, name, expected):
    assert expected in get_single_finding(reader, build_allergy(name))["reasons"][0]
