"""Provides small FHIR R4 records, and a diner who imports them."""

SNOMED = "http://snomed.info/sct"
RXNORM = "http://www.nlm.nih.gov/research/umls/rxnorm"
PATIENT = {
    "resourceType": "Patient",
    "id": "p1",
    "name": [{"given": ["Odile"], "family": "Quarrington"}],
    "birthDate": "1961-03-09",
}


def build_coded_concept(code, display=None, system=SNOMED, **fields):
    coding = {"system": system, "code": code} | ({"display": display} if display else {})
    return {"coding": [coding], **fields}


def build_status(code):
    return {"coding": [{"code": code}]}


def build_concept(text_or_concept):
    return {"text": text_or_concept} if isinstance(text_or_concept, str) else text_or_concept


def build_allergy(text_or_concept, **fields):
    return {
        "resourceType": "AllergyIntolerance",
        "patient": {"reference": "Patient/p1"},
        "clinicalStatus": build_status("active"),
        "code": build_concept(text_or_concept),
        **fields,
    }


def build_order(**fields):
    return {
        "resourceType": "NutritionOrder",
        "patient": {"reference": "Patient/p1"},
        "status": "active",
        "intent": "order",
        **fields,
    }


def build_diet_order(*types, **fields):
    return build_order(oralDiet={"type": list(map(build_concept, types)), **fields})


def build_nutrient(name, value, unit, comparator=None):
    amount = {"value": value, "code": unit} | ({"comparator": comparator} if comparator else {})
    return {"modifier": build_concept(name), "amount": amount}


def build_bundle(*resources, **fields):
    return {"resourceType": "Bundle", "entry": [{"resource": r} for r in resources], **fields}


def preview_record(diner, record):
    return diner.call("POST", "/medical-record/preview", {"bundle": record})


def get_findings(diner, record):
    return preview_record(diner, record).ok["findings"]


def get_single_finding(diner, record):
    (finding,) = get_findings(diner, record)
    return finding


def import_record(diner, record, resolve=lambda finding: {"handled_outside": True}):
    reading = preview_record(diner, record).ok
    unresolved = (finding for finding in reading["findings"] if finding["outcome"] == "unresolved")
    body = {
        "bundle": record,
        "confirmation": reading["confirmation"],
        "resolutions": {
            finding["id"]: answer for finding in unresolved if (answer := resolve(finding))
        },
    }
    return diner.call("POST", "/medical-record", body)


def format_restrictions(rules):
    """Format restrictions as one line: `egg -kiwi vegan sodium_mg<2000/day`."""
    if rules is None:
        return ""
    terms = [*rules["allergens"], *(f"-{food}" for food in rules["avoid"]), *rules["diets"]]
    for field, period in (("limits", "meal"), ("daily_limits", "day")):
        for name, limit in rules[field].items():
            terms += [f"{name}{'<>'[s == 'min']}{limit[s]:g}/{period}" for s in limit]
    return " ".join(terms)
