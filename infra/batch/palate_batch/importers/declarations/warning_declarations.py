"""Convert the warning parser's findings to a declaration, for text that a dish does not store."""

from palate.ingredients.vocabulary import Vocabulary
from palate.ingredients.warning_parser import ParsedWarnings, WarningFindings, parse_warnings
from palate_batch.importers.declarations.lexicon import (
    DIET_ABBREVIATIONS,
    DeclarationParser,
    ParsedDeclaration,
    build_food_declaration,
    mark_unparsed,
    merge_declarations,
)

# The warning parser converts these claims back to the original findings.
_ANY_ALLERGEN_CLAIM = "not suitable for allergy sufferers"
UNKNOWN_ALLERGENS_CLAIM = "not checked for allergens"


def parse_text(text: str) -> ParsedWarnings:
    """Parse `text` with the built-in vocabulary, which is the only one that file readers have."""
    return parse_warnings(text, Vocabulary.load(""))


def read_warnings(text: str, parser: DeclarationParser) -> ParsedDeclaration:
    """Return the declaration that gives the same verdicts as the warnings in `text`."""
    sentences = parse_text(text).sentences
    return merge_declarations(_convert_findings(findings, parser) for _, findings in sentences)


def read_unsuitable(people: str, parser: DeclarationParser) -> ParsedDeclaration:
    """Return the declaration of a dish that does not suit `people`, such as "vegans"."""
    return read_warnings(f"Not suitable for {DIET_ABBREVIATIONS.get(people, people)}", parser)


def select_warning_claims(declaration: ParsedDeclaration) -> ParsedDeclaration:
    """Return the claims of `declaration` that are warnings, such as "not vegan"."""
    return ParsedDeclaration(
        claims=frozenset(claim for claim in declaration.claims if parse_text(claim).sentences)
    )


def _convert_findings(findings: WarningFindings, parser: DeclarationParser) -> ParsedDeclaration:
    claims = {f"not {diet}" for diet in findings.denied_diets}
    claims |= {f"possibly not {diet}" for diet in findings.doubted_diets}
    if findings.may_contain_any_allergen and not findings.unrecognised:
        claims.add(_ANY_ALLERGEN_CLAIM)
    if findings.is_unknown:
        claims.add(UNKNOWN_ALLERGENS_CLAIM)
    # An item that the parser does not recognise may be a code of the legend.
    codes = merge_declarations(
        parser.find_code_in_any_case(item) or mark_unparsed(item) for item in findings.unrecognised
    )
    return (
        _build_foods_declaration(findings.contains).as_supplementary()
        | _build_foods_declaration(findings.may_contain).as_traces()
        | codes.as_traces()
        | ParsedDeclaration(claims=frozenset(claims))
    )


def _build_foods_declaration(names: frozenset[str]) -> ParsedDeclaration:
    return merge_declarations(
        build_food_declaration("tree_nut" if name == "tree nut" else name) for name in names
    )
