"""Manage imposed restrictions, which survive profile edits and the revocation of grants."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from palate.common.errors import ForbiddenError, InvalidInputError, NotFoundError, TooLargeError
from palate.context import AppContext
from palate.fhir.findings import FhirImportPreview, FindingResolution
from palate.fhir.record_import import build_import_preview, resolve_findings
from palate.models.credentials import generate_id
from palate.models.dietitian import Caller
from palate.models.diner import Diner
from palate.models.profile import Restrictions, RestrictionSet
from palate.services.diner_lifecycle import renew_expiry

MAX_RESTRICTION_SETS = 20
# The imposed sets and the diner's own restrictions must fit in one DynamoDB item.
_MAX_IMPOSED_BYTES = 200_000


def set_prescription(
    app_context: AppContext, diner: Diner, caller: Caller, rules: Restrictions, note: str
) -> Diner:
    """Replace the restrictions that `caller` prescribed, and return the updated diner."""
    if rules.rules == Restrictions().rules:
        raise InvalidInputError("Give at least one restriction. To lift them all, remove the set.")
    new_set = _build_restriction_set(app_context, "dietitian", caller, rules).model_copy(
        update={"note": note}
    )

    def replace_prescription(diner: Diner) -> list[RestrictionSet]:
        sets = diner.profile.imposed
        previous_set = next(
            (
                candidate
                for candidate in sets
                if candidate.author == "dietitian" and _is_set_by_caller(candidate, caller)
            ),
            None,
        )
        replacement = (
            new_set.model_copy(update={"id": previous_set.id}) if previous_set else new_set
        )
        return [
            *(restriction_set for restriction_set in sets if restriction_set is not previous_set),
            replacement,
        ]

    return _update_imposed_sets(app_context, diner, replace_prescription)


def add_record_restrictions(
    app_context: AppContext, diner: Diner, caller: Caller, rules: Restrictions
) -> Diner:
    """Add a medical record's restrictions to those of earlier imports, so that none is loosened."""

    def append_record_set(diner: Diner) -> list[RestrictionSet]:
        sets = list(diner.profile.imposed)
        existing_rules = (
            candidate.rules
            for candidate in sets
            if candidate.author == "record" and _is_set_by_caller(candidate, caller)
        )
        if rules.rules not in (Restrictions().rules, *existing_rules):
            sets.append(_build_restriction_set(app_context, "record", caller, rules))
        return sets

    return _update_imposed_sets(app_context, diner, append_record_set)


def remove_restriction_set(
    app_context: AppContext, diner: Diner, caller: Caller, set_id: str
) -> None:
    """Remove the imposed set `set_id`, or raise `ForbiddenError` if `caller` may not."""

    def remove_set(diner: Diner) -> list[RestrictionSet]:
        target = next(
            (
                restriction_set
                for restriction_set in diner.profile.imposed
                if restriction_set.id == set_id
            ),
            None,
        )
        if target is None:
            raise NotFoundError("There is no such set of restrictions.")
        if denial_reason := get_removal_denial_reason(diner, target, caller):
            raise ForbiddenError(denial_reason)
        return [
            restriction_set
            for restriction_set in diner.profile.imposed
            if restriction_set is not target
        ]

    _update_imposed_sets(app_context, diner, remove_set)


def get_removal_denial_reason(diner: Diner, rules: RestrictionSet, caller: Caller) -> str | None:
    """Return why `caller` may not remove `rules`, or None if they may."""
    if caller.kind == "operator" or _is_set_by_caller(rules, caller):
        return None
    if caller.kind == "dietitian":
        return "A dietitian may remove only the restrictions that they set."
    if rules.dietitian is None:
        return "The operator set these restrictions. Ask them to remove them."
    if diner.account.find_grant(rules.dietitian):
        return f"Ask {rules.name} to remove these restrictions, or revoke their access first."
    return None


def _is_set_by_caller(rules: RestrictionSet, caller: Caller) -> bool:
    return (rules.set_by, rules.dietitian) == (caller.kind, caller.dietitian_id)


def _build_restriction_set(
    app_context: AppContext,
    author: Literal["dietitian", "record"],
    caller: Caller,
    rules: Restrictions,
) -> RestrictionSet:
    return RestrictionSet(
        **rules.rules,
        author=author,
        id=generate_id(),
        set_by=caller.kind,
        dietitian=caller.dietitian_id,
        name=caller.dietitian.name if caller.dietitian else "",
        at=int(app_context.clock()),
    )


def _update_imposed_sets(
    app_context: AppContext, diner: Diner, change: Callable[[Diner], list[RestrictionSet]]
) -> Diner:
    def apply_change(diner: Diner) -> Diner:
        sets = change(diner)
        if len(sets) > MAX_RESTRICTION_SETS:
            raise TooLargeError(
                f"A diner may have {MAX_RESTRICTION_SETS} sets of restrictions. Remove one first."
            )
        if (
            sum(len(restriction_set.model_dump_json().encode()) for restriction_set in sets)
            > _MAX_IMPOSED_BYTES
        ):
            raise TooLargeError(
                "A diner's imposed restrictions may take 200 KB. Remove some first."
            )
        return replace(diner, profile=diner.profile.with_imposed_sets(sets))

    return renew_expiry(app_context, app_context.diners.update(diner, apply_change))


def preview_record(
    app_context: AppContext, diner: Diner, bundle: dict[str, Any]
) -> FhirImportPreview:
    """Interpret a FHIR `bundle` for this diner, without storing anything."""
    return build_import_preview(bundle, diner.id, diner.profile.restrictions, app_context.clock())


def import_record(
    app_context: AppContext,
    diner: Diner,
    caller: Caller,
    bundle: dict[str, Any],
    confirmation: str,
    resolutions: dict[str, FindingResolution],
) -> Diner:
    """Impose the restrictions of `bundle`. `confirmation` must come from its preview."""
    preview = preview_record(app_context, diner, bundle)
    restrictions = resolve_findings(preview, confirmation, resolutions)
    return add_record_restrictions(app_context, diner, caller, restrictions)
