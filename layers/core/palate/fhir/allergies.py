"""Parse an `AllergyIntolerance` resource."""

from dataclasses import replace

from palate.fhir.free_text import NO_KNOWN_ALLERGY_REASON, NOT_FOOD_REASON, parse_allergen_text
from palate.fhir.interpretation import (
    FhirStatement,
    Interpretation,
    create_unresolved,
    merge_interpretations,
)
from palate.fhir.lexicon import (
    format_concept,
    list_concept_names,
    parse_phrases,
    report_unnamed_codes,
)
from palate.fhir.schema import AllergyIntolerance, CodeableConcept

_NON_FOOD_CATEGORIES = {"medication", "environment", "biologic"}
_ENDED_STATUSES = {"inactive", "resolved"}
_INVALID_STATUSES = {"refuted", "entered-in-error"}
_EFFECTIVE_STATUSES = {"active", "confirmed", "unconfirmed"}


def parse_allergy(allergy: AllergyIntolerance) -> list[FhirStatement]:
    """Return one statement for `allergy`, covering its substances, notes, reactions and status."""
    substances = [
        concept
        for concept in (allergy.code, *(reaction.substance for reaction in allergy.reaction))
        if concept
    ]
    notes = [note.text for note in allergy.note]
    for reaction in allergy.reaction:
        notes += [reaction.description, *(note.text for note in reaction.note)]
    notes = [note for note in notes if note.strip()]
    interpretation = _parse_substances(substances, set(allergy.category))
    additional = [
        _check_additional_foods(interpretation, parse_allergen_text(note), "A note")
        for note in notes
    ]
    source_text = (
        "; ".join(dict.fromkeys(filter(None, map(format_concept, substances)))) or "An allergy"
    )
    for symptom in (concept for reaction in allergy.reaction for concept in reaction.manifestation):
        # Symptoms have too many names to know, so only a food among them raises a question.
        symptom_foods = merge_interpretations(map(parse_allergen_text, list_concept_names(symptom)))
        if {*symptom_foods.rules, *symptom_foods.suggested} - {*interpretation.rules}:
            additional.append(
                _check_additional_foods(
                    interpretation, replace(symptom_foods, doubts=()), "A reaction"
                )
            )
            notes.append(format_concept(symptom))
    source_text += "".join(f"\nNote: {note}" for note in dict.fromkeys(notes))
    return [
        FhirStatement(
            "allergy",
            source_text,
            _apply_status(allergy, merge_interpretations([interpretation, *additional])),
        )
    ]


def _parse_substances(concepts: list[CodeableConcept], categories: set[str]) -> Interpretation:
    interpretation = merge_interpretations(map(_parse_substance, concepts))
    if interpretation.rules or interpretation.doubts:
        return interpretation
    # "Food and drug allergy" is not set aside for its drug.
    phrase_texts = (
        phrase.text
        for concept in concepts
        for name in list_concept_names(concept)
        for phrase in parse_phrases(name)
    )
    if not interpretation.asides or "food" in phrase_texts:
        return create_unresolved("It does not say what the allergy is to.")
    if NOT_FOOD_REASON in interpretation.asides and categories - _NON_FOOD_CATEGORIES:
        return create_unresolved(
            "It is filed under food or an unknown category, but names no food."
        )
    return interpretation


def _parse_substance(concept: CodeableConcept) -> Interpretation:
    """Interpret every name of `concept`.

    Only known words set a concept aside, because a category can be wrong and RxNorm also codes
    foods.
    """
    interpretations = list(map(parse_allergen_text, list_concept_names(concept)))
    if (
        len(
            {
                frozenset(interpretation.rules)
                for interpretation in interpretations
                if interpretation.rules
            }
        )
        > 1
    ):
        interpretations.append(
            Interpretation(remarks=("Its code and its words differ, so both count.",))
        )
    return merge_interpretations([*interpretations, report_unnamed_codes(concept)])


def _check_additional_foods(
    interpretation: Interpretation, additional: Interpretation, source_label: str
) -> Interpretation:
    """Suggest the rules that only `additional` has, since a note may name a food for any reason."""
    if new_rules := [
        rule for rule in additional.rules + additional.suggested if rule not in interpretation.rules
    ]:
        return create_unresolved(f"{source_label} names another food.", *new_rules)
    return (
        create_unresolved(f"{source_label} says more than Palate can read.")
        if additional.doubts
        else Interpretation()
    )


def _apply_status(allergy: AllergyIntolerance, interpretation: Interpretation) -> Interpretation:
    """Apply the allergy's status. Only an unambiguous status sets an allergy aside."""
    clinical_codes, verification_codes = (
        _get_status_codes(allergy.clinical_status),
        _get_status_codes(allergy.verification_status),
    )
    if verification_codes == {"refuted"} and NO_KNOWN_ALLERGY_REASON in interpretation.asides:
        return interpretation.with_issue(
            "It refutes that no allergy is known, so there may be one."
        )
    for status, inactive_statuses in (
        (verification_codes, _INVALID_STATUSES),
        (clinical_codes, _ENDED_STATUSES),
    ):
        if status and status <= inactive_statuses:
            return Interpretation(
                asides=(f"The record marks it as {min(status).replace('-', ' ')}.",)
            )
    if (clinical_codes | verification_codes) - _EFFECTIVE_STATUSES and (
        interpretation.rules or interpretation.doubts
    ):
        return interpretation.with_issue("Its status is unclear, so it counts.")
    if "unconfirmed" in verification_codes:
        return merge_interpretations(
            [
                interpretation,
                Interpretation(remarks=("It is unconfirmed, and counts all the same.",)),
            ]
        )
    return interpretation


def _get_status_codes(concept: CodeableConcept | None) -> set[str]:
    if not concept:
        return set()
    texts = [concept.text, *(coding.code for coding in concept.coding)]
    return {"-".join(text.lower().split()) for text in texts if text.strip()}
