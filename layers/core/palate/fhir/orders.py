"""Parse a `NutritionOrder` resource into one statement for each of its parts."""

from collections import defaultdict
from collections.abc import Iterator

from palate.fhir import schema
from palate.fhir.amounts import SidesByNutrient, parse_coded_amount, parse_nutrient_entry
from palate.fhir.free_text import extract_amounts, parse_diet_text
from palate.fhir.interpretation import (
    BoundSide,
    FhirStatement,
    Interpretation,
    NutrientBound,
    create_unresolved,
    merge_interpretations,
)
from palate.fhir.lexicon import format_concept, list_concept_names, report_unnamed_codes
from palate.fhir.schedules import apply_schedule
from palate.fhir.schema import CodeableConcept, NutritionOrder, OralDiet, extract_display_text
from palate.models.nutrients import Nutrient
from palate.models.verdicts import Diet

OrderPart = tuple[str, Interpretation]

_ENDED_STATUSES = ("revoked", "completed", "entered-in-error")
_BINDING_INTENTS = (
    "order",
    "original-order",
    "reflex-order",
    "filler-order",
    "instance-order",
    "directive",
)


def parse_order(order: NutritionOrder, now: float) -> list[FhirStatement]:
    """Return the statements of `order`. Its schedule is checked at the Unix time `now`."""
    oral_parts = [
        (source_text, apply_schedule(interpretation, order.oral_diet.schedule, now))
        for source_text, interpretation in _iter_oral_diet_parts(order.oral_diet)
    ]
    parts = [*oral_parts, *_iter_other_parts(order)]
    parts = parts or [("A diet order", create_unresolved("It does not say what is ordered."))]
    return [
        FhirStatement("order", source_text, _apply_status(order, interpretation))
        for source_text, interpretation in parts
    ]


def _iter_oral_diet_parts(diet: OralDiet) -> Iterator[OrderPart]:
    implied_sides, quantified_sides = _collect_bound_sides(diet)
    for concept in diet.type:
        yield (
            f"Diet: {format_concept(concept)}",
            _parse_concept(concept, implied_sides, quantified_sides),
        )
    for entry in diet.nutrient:
        yield f"Nutrient: {_format_amount(entry)}", parse_nutrient_entry(entry, implied_sides)
    for texture in diet.texture:
        yield (
            f"Texture: {extract_display_text(texture)}",
            create_unresolved("Palate knows nothing of a dish's texture."),
        )
    for fluid in diet.fluid_consistency_type:
        yield (
            f"Fluids: {extract_display_text(fluid)}",
            create_unresolved("Palate knows nothing of how thick a liquid is."),
        )
    if diet.instruction.strip():
        interpretation = _mark_unresolved_if_empty(
            parse_diet_text(diet.instruction, implied_sides, quantified_sides)
        )
        yield f"Instruction: {diet.instruction}", interpretation


def _iter_other_parts(order: NutritionOrder) -> Iterator[OrderPart]:
    for concept in order.food_preference_modifier:
        yield f"Preference: {format_concept(concept)}", _parse_concept(concept, {}, {})
    for concept in order.exclude_food_modifier:
        interpretation = _parse_concept(concept, {}, {}, excluding=True)
        yield f"Exclude: {format_concept(concept)}", interpretation
    for supplement in order.supplement:
        issue = "Palate neither plans supplements nor counts them towards a daily limit."
        yield f"Supplement: {extract_display_text(supplement)}", create_unresolved(issue)
    if order.enteral_formula is not None:
        issue = "The patient is fed by formula, and may be allowed no other food."
        yield f"Formula: {extract_display_text(order.enteral_formula)}", create_unresolved(issue)
    for protocol in order.instantiates + order.instantiates_canonical + order.instantiates_uri:
        yield (
            f"Protocol: {protocol}",
            create_unresolved("It follows a protocol that Palate cannot read."),
        )
    for note in order.note:
        if note.text.strip():
            yield (
                f"Note: {note.text}",
                _mark_unresolved_if_empty(parse_diet_text(note.text, {}, {})),
            )


def _collect_bound_sides(diet: OralDiet) -> tuple[SidesByNutrient, SidesByNutrient]:
    """Return the sides that the diet's names imply, and the sides that have an amount."""
    implied_sides: dict[Nutrient, set[BoundSide]] = defaultdict(set)
    quantified_sides: dict[Nutrient, set[BoundSide]] = defaultdict(set)
    named_amounts = [
        amount
        for concept in diet.type
        for name in list_concept_names(concept)
        for amount in extract_amounts(name)
    ]
    for amount in named_amounts:
        if amount.nutrient and not amount.values:
            implied_sides[amount.nutrient] |= amount.sides
    for amount in (
        *named_amounts,
        *map(parse_coded_amount, diet.nutrient),
        *extract_amounts(diet.instruction),
    ):
        if amount.nutrient and amount.values:
            quantified_sides[amount.nutrient] |= amount.sides or implied_sides[amount.nutrient]
    return implied_sides, quantified_sides


def _parse_concept(
    concept: CodeableConcept,
    implied_sides: SidesByNutrient,
    quantified_sides: SidesByNutrient,
    *,
    excluding: bool = False,
) -> Interpretation:
    interpretations = [
        parse_diet_text(name, implied_sides, quantified_sides, excluding=excluding)
        for name in list_concept_names(concept)
    ]
    interpretation = _mark_unresolved_if_empty(
        merge_interpretations([*interpretations, report_unnamed_codes(concept)])
    )
    if excluding and any(isinstance(rule, Diet | NutrientBound) for rule in interpretation.rules):
        return interpretation.with_rules_as_suggestions(
            "It excludes a diet or an amount, where a food is expected."
        )
    return (
        interpretation
        if interpretation.rules or interpretation.doubts or not excluding
        else _mark_unresolved_if_empty(Interpretation())
    )


def _mark_unresolved_if_empty(interpretation: Interpretation) -> Interpretation:
    """Return `interpretation`, or an unresolved one if it has no rule, issue or remark."""
    if interpretation.rules or interpretation.doubts or interpretation.remarks:
        return interpretation
    return create_unresolved("Palate finds no food, diet or nutrient in it.")


def _format_amount(entry: schema.OralDietNutrient) -> str:
    amount = entry.amount
    value = "" if amount.value is None else f"{amount.value:.12g}"
    code = f"({amount.code})" if amount.unit and amount.code not in ("", amount.unit) else ""
    parts = (
        format_concept(entry.modifier),
        amount.comparator,
        value,
        amount.unit or amount.code,
        code,
    )
    return " ".join(filter(None, parts))


def _apply_status(order: NutritionOrder, interpretation: Interpretation) -> Interpretation:
    if order.status in _ENDED_STATUSES:
        return Interpretation(asides=(f"The order is {order.status.replace('-', ' ')}.",))
    for name, value, binding_values in (
        ("status", order.status, ("active",)),
        ("intent", order.intent, _BINDING_INTENTS),
    ):
        if value not in binding_values:
            quoted_value = f"“{value[:40]}”" if value else "missing"
            interpretation = interpretation.with_rules_as_suggestions(
                f"The order's {name} is {quoted_value}, so it may not be in force."
            )
    return interpretation
