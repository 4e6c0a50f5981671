"""Tests that following the manual's advice for an oversized record loses no finding."""

import re

from tests.fhir.records import (
    PATIENT,
    build_allergy,
    build_bundle,
    build_diet_order,
    format_restrictions,
    get_findings,
    preview_record,
)
from tests.support.template import ROOT

SUBJECT = {"subject": {"reference": "Patient/p1"}}
ALLERGY_SECTION = {
    "code": {"coding": [{"code": "48765-2"}]},
    "text": {"status": "additional", "div": "<div>Sesame</div>"},
}
RESOURCES = [
    PATIENT,
    build_allergy("Peanut"),
    build_diet_order("Vegan"),
    {"resourceType": "Condition", "code": {"text": "Coeliac disease"}, **SUBJECT},
    {"resourceType": "Composition", "section": [ALLERGY_SECTION], **SUBJECT},
    {"resourceType": "Binary", "data": "A" * 4_300_000},
]


def test_the_advised_resources_give_every_restriction(reader):
    preview_record(reader, build_bundle(*RESOURCES)).expect_problem(413)
    manual = (ROOT / "docs/reference/medical-records.md").read_text()
    advised_types = re.findall(r"`(\w+)`", re.search(r"For a large record, [^.]*", manual)[0])
    reduced = build_bundle(
        *(resource for resource in RESOURCES if resource["resourceType"] in advised_types)
    )
    rules = {
        format_restrictions(f["suggested"] or f["restrictions"])
        for f in get_findings(reader, reduced)
    }
    assert rules >= {"peanut", "vegan", "gluten", "sesame"}
