"""Convert one resource into statements. A resource that is not plain R4 is left unresolved."""

import html
import re

from pydantic import ValidationError

from palate.fhir.allergies import parse_allergy
from palate.fhir.bundle import ALLERGY_TYPE, get_resource_type
from palate.fhir.findings import FindingKind
from palate.fhir.free_text import parse_allergen_text
from palate.fhir.interpretation import (
    FhirStatement,
    Interpretation,
    create_unresolved,
    merge_interpretations,
)
from palate.fhir.lexicon import format_concept, get_code_name, list_concept_names
from palate.fhir.orders import parse_order
from palate.fhir.schema import (
    AllergyIntolerance,
    CodeableConcept,
    JsonObject,
    NutritionOrder,
    extract_display_text,
    get_string,
    has_modifiers,
    iter_objects,
    to_list,
)

_PERSON_FIELDS = (
    "patient",
    "subject",
    "recorder",
    "asserter",
    "orderer",
    "participant",
    "encounter",
)
_MODIFIER_EXTENSION_REASON = (
    "It has a modifier extension or rules of its own, which may change its meaning."
)
_REACTION_PATTERN = re.compile(
    r"allerg|intoleran|anaphyla|sensitiv|c[oe]+liac|alpha.?gal", re.IGNORECASE
)
_FOOD_PATTERN = re.compile(r"\bfood|gluten", re.IGNORECASE)
# ICD-10: food allergy status, coeliac disease, lactose intolerance, and reactions to food.
_ICD_FOOD_CODE_PATTERN = re.compile(r"Z91\.?0[12]|K90\.?0|E73|T78\.?[01]")
# LOINC's section of allergies and adverse reactions.
_ALLERGY_SECTION_CODE = "48765-2"


def parse_resource(resource: JsonObject, now: float) -> list[FhirStatement]:
    """Return the statements of an allergy or an order. `now` is a Unix time."""
    kind: FindingKind = "allergy" if get_resource_type(resource) == ALLERGY_TYPE else "order"
    try:
        parsed = (AllergyIntolerance if kind == "allergy" else NutritionOrder).model_validate(
            resource
        )
    except ValidationError as error:
        field_path = ".".join(map(str, error.errors()[0]["loc"]))[:80]
        issue = f"Its {field_path} is not as in FHIR R4. It may be of another version, or damaged."
        return [
            _build_unparsed_statement(
                kind, {k: v for k, v in resource.items() if k not in _PERSON_FIELDS}, issue
            )
        ]
    statements = (
        parse_allergy(parsed)
        if isinstance(parsed, AllergyIntolerance)
        else parse_order(parsed, now)
    )
    if has_modifiers(resource):
        statements = [
            statement._replace(
                meaning=statement.meaning.with_bounds_as_suggestions(_MODIFIER_EXTENSION_REASON)
            )
            for statement in statements
        ]
    if parsed.text.status == "additional":
        issue = "Its narrative says more than its fields do."
        statements.append(_build_unparsed_statement(kind, _strip_html(parsed.text.div), issue))
    for extension in to_list(resource.get("extension")):
        # This extension replaces `code`, and states whether there is a risk.
        if get_string(extension, "url").endswith("substanceExposureRisk"):
            statements.append(
                _build_unparsed_statement(
                    kind, extension, "It states a risk of exposure in an extension."
                )
            )
    return statements


def parse_condition(resource: JsonObject) -> list[FhirStatement]:
    """Return an unresolved statement if the `Condition` concerns food.

    Coeliac disease and food allergies are often recorded as conditions, and must not be missed.
    """
    try:
        code = CodeableConcept.model_validate(resource.get("code"))
    except ValidationError:
        return []
    names = [name[:300] for name in list_concept_names(code)]
    is_coded = any(map(get_code_name, code.coding))
    is_reaction = any(map(_REACTION_PATTERN.search, names))
    interpretation = merge_interpretations(
        map(parse_allergen_text, names if is_reaction or is_coded else ())
    )
    is_about_food = (is_reaction and any(map(_FOOD_PATTERN.search, names))) or any(
        "icd-10" in coding.system.lower() and _ICD_FOOD_CODE_PATTERN.match(coding.code)
        for coding in code.coding
    )
    if not (interpretation.rules or interpretation.suggested or is_about_food):
        return []
    status = [resource.get("clinicalStatus"), resource.get("verificationStatus")]
    codes = ", ".join(filter(None, (get_string(coding, "code") for coding in iter_objects(status))))
    issue = "It bears on food, but is filed as a condition, which Palate does not import."
    source_text = f"Condition: {format_concept(code)[:300]}" + (f" ({codes[:80]})" if codes else "")
    return [FhirStatement("record", source_text, _convert_to_suggestion(interpretation, issue))]


def parse_composition(composition: JsonObject) -> list[FhirStatement]:
    """Return an unresolved statement for each allergy section with data only in its narrative."""
    return [
        _build_unparsed_statement(
            "allergy",
            _strip_html(get_string(section, "text", "div"))[:2000],
            "It is only in a narrative.",
        )
        for section in iter_objects(composition.get("section"))
        if any(
            get_string(coding, "code") == _ALLERGY_SECTION_CODE
            for coding in iter_objects(section.get("code"))
        )
        and get_string(section, "text", "div")
        and (get_string(section, "text", "status") == "additional" or not section.get("entry"))
    ]


def _strip_html(narrative: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^<>]*>", " ", narrative)).split())


def _build_unparsed_statement(kind: FindingKind, value: object, issue: str) -> FhirStatement:
    source_text = "; ".join(filter(None, [get_string(value, "code"), extract_display_text(value)]))
    interpretation = parse_allergen_text(source_text) if kind == "allergy" else Interpretation()
    return FhirStatement(
        kind,
        source_text or f"An {kind} without words",
        _convert_to_suggestion(interpretation, issue),
    )


def _convert_to_suggestion(interpretation: Interpretation, issue: str) -> Interpretation:
    return create_unresolved(issue, *interpretation.rules, *interpretation.suggested)
