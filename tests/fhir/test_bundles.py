import pytest

from tests.fhir.records import (
    PATIENT,
    build_allergy,
    build_bundle,
    build_coded_concept,
    build_diet_order,
    build_order,
    format_restrictions,
    get_findings,
    get_single_finding,
    preview_record,
)

EGG = build_allergy("Egg", id="a1")


def get_unresolved_findings(reader, record):
    return [
        finding for finding in get_findings(reader, record) if finding["outcome"] == "unresolved"
    ]


@pytest.mark.parametrize(
    "record",
    [
        EGG,
        build_bundle(PATIENT, build_bundle(build_bundle(EGG))),
        build_bundle(PATIENT | {"contained": [EGG]}),
        build_bundle(EGG, EGG, total=2),
    ],
)
def test_an_allergy_is_found_wherever_it_stands(reader, record):
    assert get_single_finding(reader, record) == get_single_finding(reader, build_bundle(EGG))


def test_the_patient_is_named_and_other_resources_are_counted(reader):
    reading = preview_record(
        reader, build_bundle(PATIENT, EGG, *[{"resourceType": "Observation"}] * 2)
    ).ok
    assert reading["patient"] == "Odile Quarrington, born 1961-03-09"
    rest = reading["findings"][1]
    assert (rest["says"], rest["outcome"]) == ("Other resources: 2 Observation", "set_aside")


def test_an_empty_record_says_so(reader):
    assert get_single_finding(reader, build_bundle())["says"] == "No allergy and no diet order"


@pytest.mark.parametrize(
    "record",
    [
        build_bundle(EGG, link=[{"relation": "next", "url": "urn:example:page-2"}]),
        build_bundle(EGG, total=2),
        build_bundle(EGG, None),
        build_bundle(EGG, {"code": {"text": "Peanut"}}),
        build_bundle(EGG, build_allergy("Peanut", resourceType="allergyintolerance")),
        build_bundle(EGG, {"resourceType": "OperationOutcome", "issue": [{"severity": "warning"}]}),
        build_bundle(EGG, meta={"tag": [{"code": "SUBSETTED"}]}),
        build_bundle(
            EGG, build_diet_order("Vegan") | {"allergyIntolerance": [{"reference": "urn:uuid:7"}]}
        ),
        build_bundle(
            EGG, build_diet_order("Vegan") | {"allergyIntolerance": [{"reference": "#a1"}]}
        ),
        build_bundle(
            EGG, {"resourceType": "List", "entry": [{"item": {"reference": "NutritionOrder/2"}}]}
        ),
    ],
)
def test_a_gap_has_to_be_resolved(reader, record):
    assert [finding["kind"] for finding in get_unresolved_findings(reader, record)] == ["record"]


def test_references_that_are_met_raise_no_question(reader):
    named = ["AllergyIntolerance/a1/_history/2", "#own", "urn:uuid:7"]
    record = build_bundle(
        EGG,
        build_diet_order("Vegan")
        | {
            "contained": [build_allergy("Soy", id="own")],
            "allergyIntolerance": [{"reference": reference} for reference in named],
        },
    )
    record["entry"].append({"fullUrl": "urn:uuid:7", "resource": build_allergy("Fish")})
    assert not get_unresolved_findings(reader, record)


def test_coeliac_disease_filed_as_a_condition_is_asked_about(reader):
    conditions = [
        {"resourceType": "Condition", "code": c}
        for c in (build_coded_concept("396331005"), {"text": "Cauliflower ear"})
    ]
    (finding,) = get_unresolved_findings(reader, build_bundle(*conditions))
    assert format_restrictions(finding["suggested"]) == "gluten"


@pytest.mark.parametrize(
    "code",
    [
        build_coded_concept("91935009"),
        {"text": "Food allergy"},
        {"text": "Gluten-sensitive enteropathy"},
        {"coding": [{"system": "http://hl7.org/fhir/sid/icd-10-cm", "code": "Z91.010"}]},
        {"coding": [{"system": "http://hl7.org/fhir/sid/icd-10", "code": "K90.0"}]},
    ],
)
def test_a_food_allergy_filed_as_a_condition_is_asked_about(reader, code):
    assert (
        len(
            get_unresolved_findings(
                reader, build_bundle({"resourceType": "Condition", "code": code})
            )
        )
        == 1
    )


def test_an_allergy_in_a_documents_narrative_alone_is_asked_about(reader):
    section = {
        "code": {"coding": [{"system": "http://loinc.org", "code": "48765-2"}]},
        "text": {"status": "generated", "div": "<div>Peanut: anaphylaxis</div>"},
    }
    (finding,) = get_unresolved_findings(
        reader, build_bundle({"resourceType": "Composition", "section": [section]})
    )
    assert format_restrictions(finding["suggested"]) == "peanut"


@pytest.mark.parametrize(
    ("record", "field"),
    [
        (build_allergy(None, substance={"text": "Peanut"}), "substance"),
        (build_allergy("Peanut", clinicalStatus="active"), "clinicalStatus"),
        (build_allergy("Peanut", participant=[{}]), "participant"),
        (build_allergy("Peanut", code="Peanut"), "code"),
        (build_order(subject={"reference": "Patient/p1"}), "subject"),
    ],
)
def test_other_versions_are_left_to_a_person(reader, record, field):
    (finding,) = get_unresolved_findings(reader, record)
    assert f"Its {field} is not as in FHIR R4" in finding["reasons"][0]
    assert format_restrictions(finding["suggested"]) == (
        "peanut" if finding["kind"] == "allergy" else ""
    )


@pytest.mark.parametrize(
    "resources",
    [
        [PATIENT, PATIENT | {"id": "p2"}],
        [PATIENT, PATIENT | {"birthDate": "1990-01-01"}],
        [PATIENT | {"id": "p2"}, EGG],
        [EGG, build_allergy("Soy", patient={"reference": "Patient/p2"})],
        [EGG, {"resourceType": "Observation", "subject": {"reference": "Patient/p2"}}],
        [build_allergy("Soy", patient={"reference": f"urn:{host}/Patient/p1"}) for host in "ab"],
        [build_allergy("Soy", patient={"identifier": {"value": number}}) for number in "12"],
        [build_allergy("Soy", patient={"display": name}) for name in ("Ann", "Bo")],
    ],
)
def test_several_patients_are_refused(reader, resources):
    assert "more than one patient" in preview_record(
        reader, build_bundle(*resources)
    ).expect_problem(422)


def test_one_patient_under_several_names(reader):
    number = {"system": "urn:example:numbers", "value": "9"}
    ways = [{"reference": "urn:uuid:5"}, {"reference": "x/Patient/p1"}, {"identifier": number}]
    record = build_bundle(*(build_allergy("Soy", patient=way) for way in ways))
    record["entry"].append(
        {"fullUrl": "urn:uuid:5", "resource": PATIENT | {"identifier": [number]}}
    )
    assert get_single_finding(reader, record)["outcome"] == "understood"


@pytest.mark.parametrize(
    ("record", "status", "cause"),
    [
        ({"entry": []}, 422, "no resourceType"),
        ("<Bundle/>", 422, "bundle"),
        (build_bundle(*[EGG] * 501), 413, "500 allergies"),
        (build_allergy("egg " * 140_000), 413, "512 KB"),
        (build_order(note=[{"text": str(n)} for n in range(1001)]), 413, "1,000 findings"),
    ],
    ids=["untyped", "xml", "resources", "text", "findings"],
)
def test_refusals(reader, record, status, cause):
    assert cause in preview_record(reader, record).expect_problem(status)
