"""Verify that a record is about one patient, and describe that patient."""

import json

from palate.common.errors import InvalidInputError
from palate.fhir.bundle import (
    SUPPORTED_TYPES,
    collect_reference_keys,
    get_resource_type,
    normalize_reference,
)
from palate.fhir.schema import JsonObject, get_string, to_list


def get_single_patient(resources: list[JsonObject]) -> str | None:
    """Return a description of the record's patient, or None if it names none.

    Raise `InvalidInputError` if the record may be about more than one patient.
    """
    patients = [element for element in resources if get_resource_type(element) == "Patient"]
    references = [
        element[name]
        for element in resources
        for name in ("patient", "subject")
        if name in element
        and (
            get_resource_type(element) in SUPPORTED_TYPES
            or "Patient/" in get_string(element, name, "reference")
        )
    ]
    if _has_multiple_patients(resources, patients, references):
        raise InvalidInputError(
            "The bundle is about more than one patient, or names one in ways that cannot be "
            "matched. Send the record of one patient."
        )
    descriptions = [
        *map(_describe_patient, patients),
        *(get_string(element, "display") for element in references),
    ]
    return next(filter(None, descriptions), "")[:200] or None


def _has_multiple_patients(
    resources: list[JsonObject], patients: list[JsonObject], references: list[JsonObject]
) -> bool:
    contained = {id(part) for element in resources for part in to_list(element.get("contained"))}
    # The id of a contained resource means nothing outside its container.
    ids = {get_string(element, "id") for element in patients if id(element) not in contained}
    identities = {
        json.dumps([patient.get("name"), patient.get("birthDate")], sort_keys=True)
        for patient in patients
    }
    aliases = collect_reference_keys(resources, "Patient")
    aliases |= {
        _format_identifier(element)
        for patient in patients
        for element in to_list(patient.get("identifier"))
    }
    reference_keys, servers, displays = set(), set(), set()
    for element in references:
        reference = get_string(element, "reference") or get_string(element)
        if reference and not reference.startswith("#"):
            reference_keys.add(normalize_reference(reference))
            servers.add(reference.rpartition("/Patient/")[0])
        elif get_string(element, "identifier", "value"):
            reference_keys.add(_format_identifier(element["identifier"]))
        elif not reference:
            displays.add(get_string(element, "display").casefold())
    distinct_count = len(reference_keys - aliases) + bool(patients)
    return (
        max(len(ids), len(identities), distinct_count, len(servers - {""}), len(displays - {""}))
        > 1
    )


def _format_identifier(identifier: JsonObject) -> str:
    return f"{get_string(identifier, 'system')}|{get_string(identifier, 'value')}"


def _describe_patient(patient: JsonObject) -> str:
    name = next(iter(to_list(patient.get("name"))), None)
    given_names = to_list(name.get("given")) if isinstance(name, dict) else []
    full_name = (
        get_string(name, "text")
        or " ".join([*map(get_string, given_names), get_string(name, "family")]).strip()
    )
    birth_date = get_string(patient, "birthDate")
    return ", ".join(filter(None, [full_name, birth_date and f"born {birth_date}"]))
