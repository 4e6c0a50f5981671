"""Extract the allergen codes that a menu title has in brackets or superscript."""

import re
import unicodedata

from palate_batch.importers.declarations.lexicon import (
    DIET_ABBREVIATIONS,
    EMPTY_DECLARATION,
    DeclarationParser,
    ParsedDeclaration,
    merge_declarations,
)
from palate_batch.importers.declarations.warning_declarations import parse_text
from palate_batch.importers.values.cells import clean_text

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳ"
_CODE_GROUP = re.compile(
    rf"\s?(?:[(\[]([^()\[\]]{{1,150}})[)\]]|([{_SUPERSCRIPTS}][{_SUPERSCRIPTS},˒]*)(?<!,))"
)
_UNAMBIGUOUS_CODE = re.compile(
    r"\d{1,2}[a-zA-Z]?|(?!II)[A-Za-z]{1,2}\d{0,2}|[A-Z][a-z]?[A-Z][a-z]{1,2}"
)
_LIKELY_CODE = re.compile(r"[^\W\d]{3}\d?")
_MEASURE = re.compile(
    r"\d\s*(?:k?g|[mcd]?l|oz|lbs?|[cm]m|in|pcs?|pc|st|stk|x|min|ct|pk)\.?$|^(?:je|x|for|no\.?) ?\d"
    r"|^\d/\d$|^0[,.]\d"
)


def extract_codes(
    title: str, parser: DeclarationParser, has_ingredients: bool
) -> tuple[str, ParsedDeclaration]:
    """Return a title such as "Linsentopf (Sel,3)" without its codes, and their declaration."""
    declarations: list[ParsedDeclaration] = []

    def extract_group(group: re.Match[str]) -> str:
        content = group[1] or unicodedata.normalize("NFKC", group[2].replace("˒", ","))
        declaration, is_codes = _read_group(content.strip(), parser, has_ingredients)
        declarations.append(declaration)
        return "" if is_codes else group[0]

    while (shorter := clean_text(_CODE_GROUP.sub(extract_group, title))) not in (title, ""):
        title = shorter
    return title, merge_declarations(declarations)


def strip_codes(title: str) -> str:
    """Remove bracketed single codes, which only a legend can distinguish from words."""

    def strip_group(group: re.Match[str]) -> str:
        content = group[1] or ""
        is_word = content.isdigit() or (len(content) > 2 and content.islower())
        return "" if _is_code(content) and not is_word else group[0]

    return _CODE_GROUP.sub(strip_group, title) or title


def _is_code(token: str) -> bool:
    return bool(_UNAMBIGUOUS_CODE.fullmatch(token) or _LIKELY_CODE.fullmatch(token))


def _read_group(
    content: str, parser: DeclarationParser, has_ingredients: bool
) -> tuple[ParsedDeclaration, bool]:
    """Return the declaration of bracketed `content`, and whether to remove it from the title."""
    tokens = [token.strip() for token in re.split(r"[,;/|]|\.(?=\d)", content) if token.strip()]
    words = [part for token in tokens for part in token.split()]
    if all(
        parser.get_code_meaning(part) or (_is_code(part) and not part.islower()) for part in words
    ):
        tokens = words
    in_legend = [token for token in tokens if parser.get_code_meaning(token)]
    if not tokens or (_MEASURE.search(content) and len(in_legend) < len(tokens)):
        return EMPTY_DECLARATION, False
    if not in_legend and all(token in DIET_ABBREVIATIONS for token in tokens):
        return ParsedDeclaration(
            claims=frozenset(DIET_ABBREVIATIONS[token] for token in tokens)
        ), False
    declaration = parser.parse(", ".join(tokens))
    if declaration.contains and not in_legend and parse_text(content).is_statement_only:
        # "(suitable for nut allergy)" is not a list of allergens.
        return EMPTY_DECLARATION, False
    if not declaration.unread and not in_legend:
        # Plain words may be a variant's name, as in "Pizza (ham)", and so are not an entry.
        return declaration.as_supplementary(), False
    codes = [token for token in tokens if parser.get_code_meaning(token) or _is_code(token)]
    is_unambiguous = in_legend or any(map(_UNAMBIGUOUS_CODE.fullmatch, codes))
    known = [token for token in tokens if token in codes or not parser.parse(token).unread]
    if in_legend or (len(tokens) > 1 and is_unambiguous and 2 * len(known) >= len(tokens)):
        return declaration, True
    # With an ingredient list, "(2)" is a count and "(BBQ)" a word. Without one, either may be a
    # code.
    if codes and len(known) == len(tokens):
        may_be_codes = not has_ingredients or (is_unambiguous and not content.isdigit())
        return (declaration if may_be_codes else EMPTY_DECLARATION), False
    return EMPTY_DECLARATION, False
