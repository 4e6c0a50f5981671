"""Extract the resources of a bundle at any depth, and detect missing ones."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from palate.common.errors import InvalidInputError
from palate.fhir.free_text import parse_allergen_text
from palate.fhir.interpretation import FhirStatement, Interpretation, create_unresolved
from palate.fhir.schema import JsonObject, extract_display_text, get_string, iter_objects, to_list

ALLERGY_TYPE, ORDER_TYPE = SUPPORTED_TYPES = ("AllergyIntolerance", "NutritionOrder")

_TYPE = re.compile(r"[A-Z][a-z][A-Za-z]{1,40}")
_VERSION = re.compile(r"/_history/[^/]*$")
_SUPPORTED_REFERENCE_PATTERN = re.compile(rf"(?:^|/)(?:{ALLERGY_TYPE}|{ORDER_TYPE})[/?]")
_SIMILAR_TYPE_PATTERN = re.compile("allerg|intoleran|nutritionorder", re.IGNORECASE)


def get_resource_type(resource: Any) -> str:
    """Return the `resourceType` of `resource`, or "" if it has none."""
    return get_string(resource, "resourceType")


def extract_resources(bundle: JsonObject) -> list[JsonObject]:
    """Return `bundle` and every resource nested in it, in document order."""
    if not get_resource_type(bundle):
        raise InvalidInputError(
            "bundle has no resourceType. Send a FHIR R4 Bundle, AllergyIntolerance or "
            "NutritionOrder, as JSON."
        )
    return [json_object for json_object in iter_objects(bundle) if "resourceType" in json_object]


def list_bundle_entries(resources: list[JsonObject]) -> list[Any]:
    """Return the entries of every bundle in `resources`."""
    bundles = (resource for resource in resources if get_resource_type(resource) == "Bundle")
    return [entry for bundle in bundles for entry in to_list(bundle.get("entry"))]


def normalize_reference(reference: str) -> str:
    """Reduce `reference` to the form `Patient/1`, without its server and version."""
    return "/".join(_VERSION.sub("", reference).split("/")[-2:])


def collect_reference_keys(resources: list[JsonObject], *types: str) -> set[str]:
    """Return every normalised reference that can identify a resource of one of `types`."""
    keys = {
        normalize_reference(get_string(entry, "fullUrl"))
        for entry in list_bundle_entries(resources)
        if get_string(entry, "resource", "resourceType") in types
    }
    for resource in resources:
        if get_resource_type(resource) in types and (id_ := get_string(resource, "id")):
            keys |= {f"{get_resource_type(resource)}/{id_}", f"urn:uuid:{id_}"}
    return keys - {""}


def iter_gap_statements(resources: list[JsonObject]) -> Iterator[FhirStatement]:
    """Yield a statement for each sign of missing data, and one for the ignored resource types."""
    for source_text, issue in _iter_resource_gaps(resources):
        yield FhirStatement(
            "record",
            source_text,
            create_unresolved(f"{issue} An allergy or an order may be missing."),
        )
    yield from _iter_unresolved_references(resources)
    if not any(get_resource_type(resource) in SUPPORTED_TYPES for resource in resources):
        reason = "That does not mean that the patient has none."
        yield FhirStatement(
            "record", "No allergy and no diet order", Interpretation(asides=(reason,))
        )
    type_counts = Counter(get_resource_type(resource)[:40] for resource in resources)
    ignored_types = sorted(type_counts.keys() - {*SUPPORTED_TYPES, "Bundle", "Patient", ""})
    if ignored_types:
        source_text = ", ".join(f"{type_counts[name]} {name}" for name in ignored_types[:150])
        reason = "Palate reads only allergies and diet orders, and keeps nothing of the rest."
        yield FhirStatement(
            "record", f"Other resources: {source_text}", Interpretation(asides=(reason,))
        )


def _iter_resource_gaps(resources: list[JsonObject]) -> Iterator[tuple[str, str]]:
    for resource in resources:
        resource_type = get_resource_type(resource)
        if resource_type == "Bundle":
            yield from _iter_bundle_gaps(resource)
        elif resource_type == "OperationOutcome":
            issues = to_list(resource.get("issue"))
            if any(get_string(issue, "severity") != "information" for issue in issues):
                yield (
                    f"A problem: {extract_display_text(issues)[:300]}",
                    "The record's server reports a problem.",
                )
        elif resource_type not in SUPPORTED_TYPES and (
            not _TYPE.fullmatch(resource_type) or _SIMILAR_TYPE_PATTERN.search(resource_type)
        ):
            yield f"A resource of type “{resource_type[:40]}”", "FHIR R4 has no such type."
        if resource_type in (*SUPPORTED_TYPES, "Bundle") and any(
            get_string(tag, "code") == "SUBSETTED" for tag in iter_objects(resource.get("meta"))
        ):
            yield "A summary", "The server left parts of the record out."
        if not all(map(get_resource_type, to_list(resource.get("contained")))):
            yield "A contained resource without a type", "Palate cannot read it."


def _iter_bundle_gaps(bundle: JsonObject) -> Iterator[tuple[str, str]]:
    relations = {get_string(link, "relation").lower() for link in to_list(bundle.get("link"))}
    entries, total = to_list(bundle.get("entry")), bundle.get("total")
    match_count = sum(get_string(entry, "search", "mode") in ("", "match") for entry in entries)
    if relations & {"next", "previous", "prev"}:
        yield "One page of several", "Palate fetches no other page: import each of them."
    elif isinstance(total, int) and total > match_count:
        yield f"{match_count} entries of more", "The bundle holds fewer entries than its total."
    if empty_count := sum(not get_string(entry, "resource", "resourceType") for entry in entries):
        yield f"Entries without a resource: {empty_count}", "Palate cannot read them."
    if bundle.get("implicitRules") or any(
        isinstance(element, dict) and element.get("modifierExtension")
        for element in (bundle, *entries)
    ):
        yield "A modifier on the bundle", "It changes the meaning in a way that Palate cannot know."


def _iter_unresolved_references(resources: list[JsonObject]) -> Iterator[FhirStatement]:
    """Yield a statement for each reference to an allergy or order that the bundle lacks.

    A reference can come from an order, a list or a section of a document.
    """
    present_keys = collect_reference_keys(resources, *SUPPORTED_TYPES)
    references = [
        element
        for element in iter_objects(resources[0])
        if _SUPPORTED_REFERENCE_PATTERN.search(get_string(element, "reference"))
    ]
    for order in resources:
        if get_resource_type(order) == ORDER_TYPE:
            contained_allergies = (
                element
                for element in to_list(order.get("contained"))
                if get_resource_type(element) == ALLERGY_TYPE
            )
            contained_ids = {f"#{get_string(element, 'id')}" for element in contained_allergies}
            allergy_references = to_list(order.get("allergyIntolerance"))
            references += [
                element
                for element in allergy_references
                if get_string(element, "reference") not in contained_ids
            ]
    for element in references:
        if normalize_reference(get_string(element, "reference")) not in present_keys:
            name = get_string(element, "display")[:300]
            interpretation = parse_allergen_text(name)
            issue = "The record refers to it, but it is not in the bundle."
            source_text = (
                f"Referred to: {name or get_string(element, 'reference')[:300] or 'an allergy'}"
            )
            yield FhirStatement(
                "record",
                source_text,
                create_unresolved(issue, *interpretation.rules, *interpretation.suggested),
            )
