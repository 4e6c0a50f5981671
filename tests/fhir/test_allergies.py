import pytest

from palate.fhir.lexicon import load_data_file, parse_phrases
from palate.fhir.roles import PhraseRole
from tests.fhir.records import (
    RXNORM,
    build_allergy,
    build_coded_concept,
    build_status,
    format_restrictions,
    get_findings,
    get_single_finding,
)

DRUG = {"category": ["medication"]}


@pytest.mark.parametrize(
    ("source_text", "expected"),
    [
        ("PEANUTS", "peanut"),
        ("Peanuts, eggs and sesame seed", "egg peanut sesame"),
        ("fish/shellfish", "crustacean fish mollusc"),
        ("egg soy milk", "egg milk soy"),
        ("Soy milk", "soy"),
        ("Seafood", "crustacean fish mollusc"),
        ("nuts", "peanut tree_nut"),
        ("Cashew nuts", "tree_nut"),
        ("Shrimp", "crustacean"),
        ("Lactose intolerance", "milk"),
        ("Celiac disease", "gluten"),
        ("Wheat (substance)", "wheat"),
        ("Soya bean (substance)", "soy"),
        ("kiwi", "-kiwi"),
        ("Apple juice", "-apple"),
        ("Orange juice", "-orange -orange juice"),
        ("NKDA; allergic to mustard", "mustard"),
        ("Penicillin and celery", "celery"),
        (build_coded_concept("91935009"), "peanut"),
        (build_coded_concept("QE1QX6B99R", system="http://fdasis.nlm.nih.gov"), "peanut"),
        (build_coded_concept("77", "Lupin", system="urn:example:ward"), "lupin"),
        (build_coded_concept("91935009", "Allergy to egg", text="Milk"), "egg milk peanut"),
        (build_coded_concept("716186003", text="Peanut"), "peanut"),
    ],
)
def test_understood(reader, source_text, expected):
    finding = get_single_finding(reader, build_allergy(source_text))
    assert (finding["outcome"], format_restrictions(finding["restrictions"])) == (
        "understood",
        expected,
    )


@pytest.mark.parametrize(
    ("source_text", "kept", "suggested"),
    [
        ("Erdnuss", "", ""),
        ("花生", "", ""),
        ("Peanut and zorbleberry", "peanut", "peanut"),
        ("Not allergic to milk", "", "milk"),
        ("No known allergy to milk", "", "milk"),
        ("No known allergies except egg", "", "egg"),
        ("Peanut; tolerates almonds, soy", "peanut", "peanut soy tree_nut"),
        ("Food allergy", "", ""),
        ("Food and drug allergy", "", ""),
        (build_coded_concept("414285001", text="NKDA"), "", ""),
        ("meal", "", ""),
        ("Preservatives", "", ""),
        ("Wine", "-wine", "sulphite -wine"),
        ("Rye grass pollen", "", "gluten"),
        ("Latex", "", "-avocado -banana -chestnut -kiwi"),
        ("Alpha-gal", "-animal fat -gelatine -red meat", "milk -animal fat -gelatine -red meat"),
        ("Egg-based vaccine", "egg", "egg"),
        (build_coded_concept("12345"), "", ""),
        (build_coded_concept("12345", text="Egg"), "egg", "egg"),
        (build_coded_concept("91935009", system="urn:example:ward"), "", ""),
        (build_coded_concept("1", "zorble allergenic extract", RXNORM), "", ""),
        (build_coded_concept("1", "FD&C yellow 5", RXNORM), "", ""),
        (build_coded_concept("1", "Zorblex", RXNORM, text="Zorblex, Erdnuss"), "", ""),
        (build_coded_concept("1", "Zorblex", RXNORM), "", ""),
        (None, "", ""),
    ],
)
@pytest.mark.parametrize("category", [{}, DRUG])
def test_unresolved_whatever_the_category(reader, source_text, kept, suggested, category):
    finding = get_single_finding(reader, build_allergy(source_text, **category))
    assert finding["outcome"] == "unresolved"
    assert finding["reasons"]
    assert (
        format_restrictions(finding["restrictions"]),
        format_restrictions(finding["suggested"]),
    ) == (kept, suggested)


@pytest.mark.parametrize(
    ("source_text", "expected"),
    [("Gelatin", "-gelatine"), ("Sulfites", "sulphite"), ("Egg", "egg")],
)
def test_a_food_filed_as_a_medicine_counts(reader, source_text, expected):
    assert (
        format_restrictions(
            get_single_finding(reader, build_allergy(source_text, **DRUG))["restrictions"]
        )
        == expected
    )


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (build_allergy("Amoxicillin 500 mg"), "not a food"),
        (build_allergy("House dust mite (organism)", category=["environment"]), "not a food"),
        (
            build_allergy(
                build_coded_concept("1", "Warfarin Sodium 5 MG Oral Tablet", RXNORM), **DRUG
            ),
            "not a food",
        ),
        (build_allergy("Sulfa drugs", note=[{"text": "Rash as a child"}], **DRUG), "not a food"),
        (build_allergy(build_coded_concept("716186003", text="NKA")), "removes nothing"),
        (build_allergy("Egg", clinicalStatus=build_status("resolved")), "resolved"),
        (build_allergy("Egg", clinicalStatus=build_status("inactive")), "inactive"),
        (build_allergy("Egg", verificationStatus=build_status("refuted")), "refuted"),
        (
            build_allergy("Egg", verificationStatus=build_status("entered-in-error")),
            "entered in error",
        ),
    ],
)
def test_set_aside_with_the_reason(reader, record, reason):
    finding = get_single_finding(reader, record)
    assert (finding["outcome"], format_restrictions(finding["restrictions"])) == ("set_aside", "")
    assert reason in finding["reasons"][0]


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"verificationStatus": build_status("unconfirmed")}, "understood"),
        ({"clinicalStatus": None}, "understood"),
        ({"note": [{"text": "Severe hives after eating eggs."}]}, "understood"),
        ({"_recordedDate": {"extension": []}, "criticality": "low"}, "understood"),
        ({"clinicalStatus": build_status("dormant")}, "unresolved"),
        ({"clinicalStatus": build_status("inactive") | {"text": "Active"}}, "unresolved"),
        ({"note": [{"text": "Auch Sellerie"}]}, "unresolved"),
        ({"modifierExtension": [{"url": "urn:example:not"}]}, "unresolved"),
        ({"reaction": [{"modifierExtension": [{"url": "urn:example:not"}]}]}, "unresolved"),
    ],
)
def test_still_counts(reader, fields, outcome):
    finding = get_single_finding(reader, build_allergy("Egg", **fields))
    assert (finding["outcome"], format_restrictions(finding["restrictions"])) == (outcome, "egg")


@pytest.mark.parametrize(
    "record",
    [
        build_allergy("Penicillin", category=["food"]),
        build_allergy(build_coded_concept("1", "Zorblex", RXNORM)),
        build_allergy("NKA", verificationStatus=build_status("refuted")),
        build_allergy(
            "Egg", clinicalStatus=build_status("resolved"), implicitRules="urn:example:rules"
        ),
    ],
)
def test_not_set_aside_in_doubt(reader, record):
    assert get_single_finding(reader, record)["outcome"] == "unresolved"


def test_the_substance_of_a_reaction_counts(reader):
    record = build_allergy("Food allergy", reaction=[{"substance": {"text": "Walnut"}}])
    assert format_restrictions(get_single_finding(reader, record)["restrictions"]) == "tree_nut"


@pytest.mark.parametrize(
    "fields",
    [
        {"note": [{"text": "Also sesame"}]},
        {"reaction": [{"description": "Also sesame"}]},
        {"reaction": [{"manifestation": [{"text": "Wheal after sesame"}]}]},
    ],
)
def test_another_food_beside_an_allergy_is_asked_about(reader, fields):
    finding = get_single_finding(reader, build_allergy("Penicillin", **DRUG, **fields))
    assert (finding["outcome"], format_restrictions(finding["suggested"])) == (
        "unresolved",
        "sesame",
    )
    assert "sesame" in finding["says"]


@pytest.mark.parametrize(
    "fields",
    [
        {"text": {"status": "additional", "div": "<div><p>Also sesame</p></div>"}},
        {
            "extension": [
                {"url": "urn:x-substanceExposureRisk", "valueCoding": {"display": "Sesame"}}
            ]
        },
    ],
)
def test_what_stands_outside_the_fields_is_asked_about(reader, fields):
    _, more = get_findings(reader, build_allergy("Egg", **fields))
    assert (more["outcome"], format_restrictions(more["suggested"])) == ("unresolved", "sesame")


def test_every_code_stands_for_known_words():
    nutrients = {"carbohydrate", "phosphorus", "sodium", "potassium", "low", "fibre"}
    phrases = (
        p
        for codes in load_data_file("codes").values()
        for n in codes.values()
        for p in parse_phrases(n)
    )
    assert {phrase.text for phrase in phrases if phrase.role is PhraseRole.UNKNOWN} == nutrients
