"""Profiles, and the requests that impose restrictions on them."""

from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import Field

from palate.common.base_models import FrozenModel
from palate.context import AppContext
from palate.fhir.findings import FindingResolution
from palate.models.dietitian import Caller
from palate.models.diner import Diner
from palate.models.profile import ActorKind, Restrictions, Survey
from palate.services.eligibility import list_restriction_notes
from palate.services.prescribed_limits import (
    get_removal_denial_reason,
)


class ImposedRestrictions(Restrictions):
    """A set of restrictions that applies in addition to the diner's own."""

    id: str = Field(description="The set's id.")
    author: Literal["dietitian", "record"] = Field(
        description="Whether the set was prescribed or imported from a medical record."
    )
    set_by: ActorKind = Field(description="The kind of caller who set it.")
    name: str = Field(description="The name of the dietitian who set it, or else empty.")
    note: str = Field(description="A note for the diner. Empty for other dietitians.")
    at: datetime = Field(description="When it was set.")
    removable: bool = Field(description="Whether the caller may remove it.")


class ProfileView(Survey):
    """A diner's survey answers and imposed restrictions."""

    imposed: list[ImposedRestrictions] = Field(
        description="The restrictions that were prescribed or imported from a medical record."
    )
    notes: list[str] = Field(
        description="How restrictions are applied, such as a word that is matched literally."
    )


def build_profile_view(app_context: AppContext, diner: Diner, caller: Caller) -> ProfileView:
    """Build the diner's profile as `caller` may see it."""
    profile = diner.profile
    imposed = [
        ImposedRestrictions(
            **restriction_set.model_dump(exclude={"dietitian", "at", "note"}),
            note=restriction_set.note
            if caller.dietitian_id in (None, restriction_set.dietitian)
            else "",
            at=datetime.fromtimestamp(restriction_set.at, UTC),
            removable=not get_removal_denial_reason(diner, restriction_set, caller),
        )
        for restriction_set in profile.imposed
    ]
    notes = list_restriction_notes(app_context, profile)
    # A time zone reveals the diner's location, which a grant does not cover.
    hidden_fields = {"time_zone": None} if caller.dietitian else {}
    return ProfileView(**dict(profile.survey) | hidden_fields, imposed=imposed, notes=notes)


class MedicalRecordRequest(FrozenModel):
    """A medical record to preview."""

    # Without a repr, since Powertools' debug log prints a route's arguments.
    bundle: dict[str, Any] = Field(
        description="A FHIR R4 Bundle of one patient, or one resource.", repr=False
    )


class MedicalRecordImportRequest(MedicalRecordRequest):
    """A previewed medical record to import."""

    confirmation: str = Field(max_length=100, description="From the preview of this bundle.")
    resolutions: dict[str, FindingResolution] = Field(
        {},
        description="By finding id. Each unresolved finding needs one; others may add one.",
        repr=False,
    )


class SetRestrictionsRequest(Restrictions):
    """All the restrictions that this caller sets. An omitted field is empty."""

    note: str = Field(
        "", max_length=1000, description="For the diner. Other dietitians do not see it."
    )
