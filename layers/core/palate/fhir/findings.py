"""Define the findings of an import preview, and the resolutions that a user submits."""

from typing import Literal, Self

from pydantic import Field, model_validator

from palate.common.base_models import FrozenModel
from palate.models.profile import Restrictions

FindingKind = Literal["allergy", "order", "record"]
NO_RESTRICTIONS = Restrictions()


class FhirFinding(FrozenModel):
    """One allergy, one part of a diet order, or a gap in the record itself."""

    id: str = Field(description="The same for the same statement, wherever it stands.")
    kind: FindingKind
    says: str = Field(description="What the record says, in its own words.")
    outcome: Literal["understood", "unresolved", "set_aside"]
    restrictions: Restrictions = Field(
        description="Imported in any case. Of an unresolved finding, the part that is understood."
    )
    reasons: list[str] = Field(description="Why it is unresolved or set aside, or how it was read.")
    suggested: Restrictions | None = Field(
        description="A likely resolution, to start a form with. It is never imported by itself."
    )


class FhirImportPreview(FrozenModel):
    """The findings of a record, for a person to confirm before they are imported."""

    confirmation: str = Field(description="Send it with the import, once a person has agreed.")
    patient: str | None = Field(description="Whose record it is, if the bundle says so.")
    findings: list[FhirFinding]


class FindingResolution(FrozenModel):
    """Either the restrictions that stand for a finding, or `handled_outside`."""

    restrictions: Restrictions = NO_RESTRICTIONS
    handled_outside: bool = Field(
        False, strict=True, description="Palate need not screen for what it did not understand."
    )

    @model_validator(mode="after")
    def _validate_exactly_one_option(self) -> Self:
        restricts = any(v for name, v in self.restrictions.rules.items() if name != "diet_policy")
        if restricts == self.handled_outside:
            raise ValueError('Give either at least one restriction or "handled_outside": true')
        return self
