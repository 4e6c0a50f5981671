"""Import allergies and diet orders from a FHIR R4 record. This package neither stores nor logs."""
