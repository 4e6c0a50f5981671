"""Parse warnings and assurances in free text, for every field, file format and route."""

from palate.ingredients.warning_parser.parser import is_sentence, parse_warnings, strip_statements
from palate.ingredients.warning_parser.results import ParsedWarnings, WarningFindings
from palate.ingredients.warning_parser.subjects import list_known_contents

__all__ = [
    "ParsedWarnings",
    "WarningFindings",
    "is_sentence",
    "list_known_contents",
    "parse_warnings",
    "strip_statements",
]
