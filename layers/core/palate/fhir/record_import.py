"""Convert a record into findings, and resolve the findings into restrictions."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from itertools import accumulate, chain, islice

from palate.common.errors import ConflictError, InvalidInputError, TooLargeError
from palate.fhir.bundle import (
    SUPPORTED_TYPES,
    extract_resources,
    get_resource_type,
    iter_gap_statements,
)
from palate.fhir.findings import FhirFinding, FhirImportPreview, FindingResolution
from palate.fhir.interpretation import (
    FhirStatement,
    NutrientBound,
    RestrictionRule,
    are_bounds_conflicting,
    build_restrictions,
    extract_bounds,
    select_strictest_bounds,
)
from palate.fhir.patient import get_single_patient
from palate.fhir.resources import parse_composition, parse_condition, parse_resource
from palate.fhir.schema import JsonObject, get_string, iter_objects, to_list
from palate.models.profile import MAX_PHRASES, DietPolicy, Restrictions

MAX_RESOURCES = 500
MAX_FINDINGS = 1000
# The limit on the text of all allergies and orders together.
MAX_TEXT_CHARACTERS = 512 * 1024
_MAX_IDS_IN_ERROR = 10


def build_import_preview(
    bundle: JsonObject, diner_id: str, current_restrictions: Sequence[Restrictions], now: float
) -> FhirImportPreview:
    """Return the findings of `bundle`, with a hash that confirms them for `diner_id`.

    `current_restrictions` are those already in the diner's profile, against which the bounds are
    checked. `now` is a Unix time.
    """
    resources = extract_resources(bundle)
    patient = get_single_patient(resources)
    statements = _collect_statements(resources, now)
    stated_rules = [rule for statement in statements for rule in statement.meaning.rules]
    bounds = select_strictest_bounds(
        [
            *stated_rules,
            *(bound for rules in current_restrictions for bound in extract_bounds(rules)),
        ]
    )
    findings = [_build_finding(statement, bounds) for statement in statements]
    serialized_findings = sorted(finding.model_dump_json() for finding in findings)
    confirmation = _hash_text(json.dumps([diner_id, patient, serialized_findings]))
    return FhirImportPreview(confirmation=confirmation, patient=patient, findings=findings)


def resolve_findings(
    preview: FhirImportPreview, confirmation: str, resolutions: Mapping[str, FindingResolution]
) -> Restrictions:
    """Merge the restrictions of `preview` with `resolutions`, which can only add to them.

    Raise `ConflictError` if `confirmation` does not match, and `InvalidInputError` if an unresolved
    finding has no resolution.
    """
    if confirmation != preview.confirmation:
        raise ConflictError(
            "This is not the reading that was confirmed: the bundle, the diner or their limits "
            "differ. Preview it again."
        )
    if unknown_ids := sorted(resolutions.keys() - {finding.id for finding in preview.findings}):
        raise InvalidInputError(f"resolutions: there is no finding {unknown_ids[0][:40]}.")
    unresolved = (item.id for item in preview.findings if item.outcome == "unresolved")
    if missing_ids := [id_ for id_ in unresolved if id_ not in resolutions]:
        id_list = ", ".join(missing_ids[:_MAX_IDS_IN_ERROR])
        if len(missing_ids) > _MAX_IDS_IN_ERROR:
            id_list += " and more"
        raise InvalidInputError(
            f"Nothing was imported. These findings need a resolution: {id_list}."
        )
    restriction_sets = [item.restrictions for item in preview.findings]
    return _merge_restrictions(
        restriction_sets + [item.restrictions for item in resolutions.values()]
    )


def _collect_statements(resources: list[JsonObject], now: float) -> list[FhirStatement]:
    supported = [
        resource for resource in resources if get_resource_type(resource) in SUPPORTED_TYPES
    ]
    if len(supported) > MAX_RESOURCES:
        raise TooLargeError(f"A bundle may hold {MAX_RESOURCES} allergies and diet orders.")
    if any(total > MAX_TEXT_CHARACTERS for total in accumulate(map(_measure_text_size, supported))):
        raise TooLargeError("The allergies and diet orders of a bundle may hold 512 KB of text.")
    statements = chain(
        chain.from_iterable(parse_resource(resource, now) for resource in supported),
        chain.from_iterable(
            parse_condition(resource)
            for resource in resources
            if get_resource_type(resource) == "Condition"
        ),
        chain.from_iterable(
            parse_composition(resource)
            for resource in resources
            if get_resource_type(resource) == "Composition"
        ),
        iter_gap_statements(resources),
    )
    limited = list(islice(statements, MAX_FINDINGS + 1))
    if len(limited) > MAX_FINDINGS:
        raise TooLargeError(f"A bundle may give {MAX_FINDINGS:,} findings.")
    return list(dict.fromkeys(limited))


def _measure_text_size(resource: JsonObject) -> int:
    """Count the characters to parse, excluding a narrative that only repeats the fields."""
    narrative = get_string(resource, "text", "div")
    ignored_size = 0 if get_string(resource, "text", "status") == "additional" else len(narrative)
    values = (value for part in iter_objects(resource) for value in part.values())
    # An empty item takes time too.
    return (
        sum(len(get_string(item)) + 4 for value in values for item in to_list(value)) - ignored_size
    )


def _build_finding(statement: FhirStatement, bounds: list[NutrientBound]) -> FhirFinding:
    kind, source_text, interpretation = statement
    for nutrient in _find_conflicting_nutrients(
        select_strictest_bounds(interpretation.rules), bounds
    ):
        interpretation = interpretation.with_bounds_as_suggestions(
            f"It contradicts another bound on {nutrient}, in this record or in the profile."
        )
    is_set_aside = interpretation.asides and not interpretation.rules
    reasons = (
        interpretation.asides
        if is_set_aside and not interpretation.doubts
        else interpretation.doubts + interpretation.remarks
    )
    return FhirFinding(
        id=_hash_text(repr(statement))[:12],
        kind=kind,
        says=source_text,
        outcome="unresolved"
        if interpretation.doubts
        else "set_aside"
        if is_set_aside
        else "understood",
        restrictions=build_restrictions(interpretation.rules),
        reasons=list(dict.fromkeys(reasons)),
        suggested=_build_suggestion(interpretation.rules + interpretation.suggested)
        if interpretation.doubts
        else None,
    )


def _build_suggestion(rules: tuple[RestrictionRule, ...]) -> Restrictions | None:
    bounds = select_strictest_bounds(rules)
    if _find_conflicting_nutrients(bounds, bounds):
        rules = tuple(rule for rule in rules if not isinstance(rule, NutrientBound))
    return build_restrictions(list(dict.fromkeys(rules))[:MAX_PHRASES]) if rules else None


def _find_conflicting_nutrients(
    bounds: list[NutrientBound], others: list[NutrientBound]
) -> list[str]:
    return sorted(
        {
            bound.nutrient.label
            for bound in bounds
            for other in others
            if are_bounds_conflicting(bound, other)
        }
    )


def _merge_restrictions(restriction_sets: list[Restrictions]) -> Restrictions:
    rules: list[RestrictionRule] = []
    for restrictions in restriction_sets:
        rules += [
            *restrictions.allergens,
            *restrictions.diets,
            *restrictions.avoid,
            *extract_bounds(restrictions),
        ]
    bounds = select_strictest_bounds(rules)
    if conflicting := _find_conflicting_nutrients(bounds, bounds):
        raise InvalidInputError(
            f"Nothing was imported. The bounds on {conflicting[0]} contradict each other: "
            "a minimum is above a maximum."
        )
    tags = sorted({tag for restrictions in restriction_sets for tag in restrictions.required_tags})
    if len(tags) > MAX_PHRASES:
        raise TooLargeError(f"The resolutions may require {MAX_PHRASES} tags.")
    is_declared_only = any(
        restrictions.diet_policy is DietPolicy.DECLARED_ONLY for restrictions in restriction_sets
    )
    policy = DietPolicy.DECLARED_ONLY if is_declared_only else DietPolicy.STANDARD
    return build_restrictions(rules).model_copy(
        update={"required_tags": tuple(tags), "diet_policy": policy}
    )


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
