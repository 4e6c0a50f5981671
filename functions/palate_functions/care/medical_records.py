"""Allergies and diet orders from a medical record: preview, then confirm."""

from palate.fhir.findings import FhirImportPreview
from palate.services.prescribed_limits import import_record, preview_record
from palate_functions.care.function import handler
from palate_functions.schemas.profiles import (
    MedicalRecordImportRequest,
    MedicalRecordRequest,
    ProfileView,
    build_profile_view,
)


@handler.post(
    "/v1/diners/<diner_id>/medical-record/preview",
    summary="Show what is understood of a medical record, storing nothing",
)
def preview_medical_record(diner_id: str, body: MedicalRecordRequest) -> FhirImportPreview:
    """Interpret a FHIR bundle without storing anything."""
    return preview_record(handler.app_context, handler.diner, body.bundle)


@handler.post(
    "/v1/diners/<diner_id>/medical-record",
    summary="Import the confirmed restrictions of a medical record",
)
def import_medical_record(diner_id: str, body: MedicalRecordImportRequest) -> ProfileView:
    """Impose the restrictions of a previewed FHIR bundle."""
    app_context, caller = handler.app_context, handler.caller
    diner = import_record(
        app_context, handler.diner, caller, body.bundle, body.confirmation, body.resolutions
    )
    return build_profile_view(app_context, diner, caller)
