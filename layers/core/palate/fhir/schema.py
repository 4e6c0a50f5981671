"""Model the parsed subset of FHIR R4. A field that R4 lacks fails validation, so none is missed."""

from collections.abc import Iterator
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.alias_generators import to_camel

JsonObject = dict[str, Any]


class FhirElement(BaseModel):
    """The base of the FHIR models, which drops ignored fields and rejects unknown ones."""

    model_config = ConfigDict(
        alias_generator=to_camel, extra="forbid", strict=True, allow_inf_nan=False
    )
    # The space-separated R4 fields that do not affect what may be eaten.
    unread: ClassVar[str] = ""

    @model_validator(mode="before")
    @classmethod
    def _drop_ignored_fields(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        # Modifier extensions are looked for at every depth, by `has_modifiers`.
        ignored = {"id", "extension", "modifierExtension", *cls.unread.split()}
        return {
            name: value
            for name, value in fields.items()
            if name not in ignored and value is not None and not name.startswith("_")
        }


class Coding(FhirElement):
    """A code in a terminology system."""

    unread = "version userSelected"
    system: str = ""
    code: str = ""
    display: str = ""


class CodeableConcept(FhirElement):
    """A concept given as codes, as text or as both."""

    coding: list[Coding] = []
    text: str = ""


class FhirAnnotation(FhirElement):
    """A free-text note."""

    unread = "authorReference authorString time"
    text: str = ""


class FhirReference(FhirElement):
    """A reference to another resource."""

    unread = "type identifier"
    reference: str = ""
    display: str = ""


class FhirQuantity(FhirElement):
    """A value with its unit and an optional comparator."""

    unread = "system"
    value: float | None = None
    comparator: str = ""
    unit: str = ""
    code: str = ""


class Narrative(FhirElement):
    """The XHTML summary of a resource."""

    status: str = ""
    div: str = ""


_IGNORED_RESOURCE_FIELDS = (
    "resourceType meta implicitRules language contained identifier patient encounter"
)


class FhirResource(FhirElement):
    """The fields that allergies and orders share."""

    text: Narrative = Narrative()
    note: list[FhirAnnotation] = []


class AllergyReaction(FhirElement):
    """One reaction event of an allergy."""

    unread = "onset severity exposureRoute"
    substance: CodeableConcept | None = None
    manifestation: list[CodeableConcept] = []
    description: str = ""
    note: list[FhirAnnotation] = []


class AllergyIntolerance(FhirResource):
    """A recorded allergy or intolerance."""

    unread = f"""{_IGNORED_RESOURCE_FIELDS} type criticality onsetDateTime onsetAge
        onsetPeriod onsetRange onsetString recordedDate recorder asserter lastOccurrence"""
    clinical_status: CodeableConcept | None = None
    verification_status: CodeableConcept | None = None
    category: list[str] = []
    code: CodeableConcept | None = None
    reaction: list[AllergyReaction] = []


class OralDietNutrient(FhirElement):
    """The amount of one nutrient in an oral diet."""

    modifier: CodeableConcept = CodeableConcept()
    amount: FhirQuantity = FhirQuantity()


class OralDiet(FhirElement):
    """The part of an order that covers food taken by mouth."""

    type: list[CodeableConcept] = []
    schedule: list[JsonObject] = []
    nutrient: list[OralDietNutrient] = []
    texture: list[JsonObject] = []
    fluid_consistency_type: list[JsonObject] = []
    instruction: str = ""


class NutritionOrder(FhirResource):
    """An order for a diet, supplements or formula."""

    unread = f"{_IGNORED_RESOURCE_FIELDS} dateTime orderer"
    status: str = ""
    intent: str = ""
    instantiates: list[str] = []
    instantiates_canonical: list[str] = []
    instantiates_uri: list[str] = []
    allergy_intolerance: list[FhirReference] = []
    food_preference_modifier: list[CodeableConcept] = []
    exclude_food_modifier: list[CodeableConcept] = []
    oral_diet: OralDiet = OralDiet()
    supplement: list[JsonObject] = []
    enteral_formula: JsonObject | None = None


def iter_objects(value: Any) -> Iterator[JsonObject]:
    """Yield every JSON object nested in `value`, in document order."""
    stack = [value]
    while stack:
        value = stack.pop()
        if isinstance(value, dict):
            yield value
            stack += reversed(value.values())
        elif isinstance(value, list):
            stack += reversed(value)


def get_string(value: Any, *path: str) -> str:
    """Return the string at the field `path` in `value`, or "" if there is none."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def to_list(value: Any) -> list[Any]:
    """Return `value` as a list, wrapping a single value and treating None as empty."""
    return value if isinstance(value, list) else [] if value is None else [value]


def has_modifiers(value: Any) -> bool:
    """Return whether `value` has a modifier extension or implicit rules at any depth.

    FHIR forbids acting on a resource whose modifiers are not understood.
    """
    return any(
        json_object.get("modifierExtension") or json_object.get("implicitRules")
        for json_object in iter_objects(value)
    )


def extract_display_text(value: Any) -> str:
    """Join the human-readable strings nested in `value`."""
    texts = (
        text
        for json_object in iter_objects(value)
        for name, text in json_object.items()
        if isinstance(text, str)
        and name.lower().endswith(("text", "display", "name", "instruction", "description"))
    )
    return "; ".join(dict.fromkeys(texts)) or get_string(value)
