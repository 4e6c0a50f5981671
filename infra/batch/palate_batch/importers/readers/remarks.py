"""Detect remarks in a table, and parse what they state about all of its dishes."""

import re

from palate.ingredients.warning_parser import is_sentence
from palate_batch.importers.declarations.free_text import parse_foods_in_text
from palate_batch.importers.declarations.lexicon import (
    EMPTY_DECLARATION,
    DeclarationParser,
    ParsedDeclaration,
)
from palate_batch.importers.declarations.warning_declarations import (
    UNKNOWN_ALLERGENS_CLAIM,
    parse_text,
    read_warnings,
)
from palate_batch.importers.values.nutrition import infer_quality

_WHOLE_MENU = (
    r"(?:all|our|every|each|any|some|most|these|alle|unsere[rn]?)(?: of)?(?: our| the| unsere)? "
    r"(?:\w+ )?(?:dish(?:es)?|foods?|meals?|items?|products?|mains|starters|desserts|sides|salads"
    r"|soups|sauces|cakes|kitchens?|fryers?|prices|values|figures|speisen|gerichte|küche)\b"
)
_VERB = (
    r"(?:is|are|was|were|has|have|cannot|can't|comes?|includes?|handles?|uses?|process(?:es)?"
    r"|excludes?|sind|ist|wird|werden|können|verarbeite[nt]|verwende[nt])\b"
)
_PREPARATION_PHRASE = (
    r"(?:produced|prepared|made|cooked|fried|baked|served|packed|processed|manufactured|finished"
    r"|topped|garnished|brushed|dressed) (?:in|on|with|using|alongside)\b"
)
_CONTAINS = r"(?:may|might|contains?|kann|enthält|enthalten)\b"
_LABEL = r"(?:(?:please )?notes?|nb|warning|caution|allerg\w+(?: \w+)?|key|legend|hinweis)\s*:"
_SITE_WIDE_PHRASE = (
    r"(?:on (?:the |our )?(?:premises|site)|in (?:everything|(?:the|our) kitchen)|throughout)\b"
)
_NUTRITION = (
    r"(?:\w*angaben|\w*werte?|[ck]alorie[sn]|kcal|energ\w+|nutri\w+|values|figures|amounts|salt"
    r"|sodium|fat|protein|carb\w+|sugars|macros|shown|given|stated)\b"
)
# Text that is never a dish name, whatever else its row contains.
_STATEMENT = re.compile(
    rf"\W*(?:{_LABEL}|{_WHOLE_MENU}(?: \w+)? (?:{_VERB}|{_CONTAINS}|{_PREPARATION_PHRASE}"
    r")|may contain"
    rf"|(?:we|wir) (?:also )?(?:{_VERB}|can |do |fry|cook)|please (?:note|be|ask)|kann spuren"
    rf"|(?:\w+ (?:is |are )?)?{_PREPARATION_PHRASE} (?:an?|the|our) (?:\w+ )?"
    r"(?:same|shared|kitchen|facility|factory|premises|environment))"
)
# Text that is not a dish name if it is the only cell in its row.
_SINGLE_CELL_REMARK = re.compile(
    r"#|//|\*|(?:source|stand|quelle)\s*:|\(?\d+ (?:rows|records|items)\b|\w{1,3} ?= ?\w"
    r"|(?:exported|generated|printed|created|last updated|updated)\b|page \d|end of (?:report|file)"
    rf"|{_WHOLE_MENU}|{_PREPARATION_PHRASE}|{_CONTAINS}|(?:please|we|wir|not suitable)\b|allerg"
    r"|\(?(?:nutrition|values|figures|amounts|n(?:ä|ae)hrwert|angaben|(?:per|pro|je) )"
    rf"|[^(\[]*\b(?:{_VERB} \S+ ?\S|{_WHOLE_MENU}|used (?:in|for|through))"
    rf"|[^(\[]*\b(?:{_SITE_WIDE_PHRASE}(?! \w+$)"
    rf"|{_NUTRITION}.{{0,60}}(?:\b(?:per|pro|je) |/ ?)100 ?(?:g|ml)\b)"
    r"|(?:\w+ ){1,3}may (?:contain|be|have)\b|n\.?b\b"
    r"|(?:\w+ )?(?:prepared|compiled|written|checked|reviewed|approved|signed|edited) by\b"
    rf"|no \w.*\b{_PREPARATION_PHRASE}|our \w+ may |(?:[^ (]+ ){{5,}}[^ (]+\.$"
)
# Distinguishes a sentence, whose foods count, from a title such as "Fish Friday menu".
_SENTENCE_CUE = re.compile(
    rf"\b(?:{_PREPARATION_PHRASE}|{_CONTAINS}|{_SITE_WIDE_PHRASE}|(?:use[ds]?|handle[ds]?|frying|present|traces?|premises"
    r"|warning|caution|allerg\w+|we|wir|not|spuren)\b|(?:oils?|fats?)\s*:)"
)
_STATEMENT_CUE = re.compile(
    rf"\b(?:{_VERB}|{_PREPARATION_PHRASE}|{_WHOLE_MENU}\W+\w|used\b|present\b)"
)
# A statement of a food's origin does not imply that other dishes contain it.
_PROVENANCE = re.compile(
    r"\bour \w+(?: and \w+)? (?:(?:is|are) (?:\w+ly |100% )?"
    r"(?:free.range|halal|kosher|organic|british|local|sourced|certified)"
    r"|may contain (?:\w+ )?bones)"
    r"|^\W*\w+(?: dishes)? (?:may contain (?:\w+ )?(?:bones|stones|pits|shot)"
    r"|(?:may be|is|are) unpasteuri[sz]ed)\W*$"
)
_CREDIT = re.compile(r"(?<=ed) by(?: [A-Z][a-z]+){1,3}")
_NOTE_PREFIX = re.compile(r"^\W*(?:n\.?b\b\.?|(?:please )?note:|achtung\b)[:!]?", re.IGNORECASE)
_AVAILABILITY_PHRASE = re.compile(r"\b(?:available|on request|ask for|erhältlich|auf wunsch)\b")
# An offer of other dishes, which does not affect those in the table.
_OTHER_DISHES = re.compile(r"\b(?:options|alternatives|versions)\b[\w ]*(?:available|request)\W*$")
# A shorter text with a warning and other words may be the name of a dish.
_MIN_WARNING_WORDS = 6
_LEGEND = re.compile(
    r"^(?i:key|legende?)\b|\b\w{1,3} ?=|(?:^|[,:] ?)\(?(?:\d\d?|[A-Z]{1,2}\d?)(?:[):,]| [-–] )"
    r"|\b(?:\d\d?|[A-Z]{1,2}) \w+, (?:\d\d?|[A-Z]{1,2}) \w"
)
_KITCHEN_KEYWORDS = re.compile(r"\b(?:our|we|kitchens?|facility|premises|unsere\w?|wir|küche)\b")


def is_remark(first_cell: str, alone: bool) -> bool:
    """Return whether a row is a remark. `alone` is true if `first_cell` is its only content."""
    text = first_cell[:300].lower()
    return bool(
        _STATEMENT.match(text)
        or (alone and (_SINGLE_CELL_REMARK.match(text) or _is_statement(text)))
    )


def _is_statement(text: str) -> bool:
    """Return whether `text` is a warning or an assurance, and not a dish's name with one."""
    parsed, word_count = parse_text(text), len(text.split())
    if (
        re.search(r"\w ?[(\[]", text)
        and not parse_text(re.split(r"[(\[]", text)[0]).is_statement_only
    ):
        return False
    return parsed.is_statement_only or bool(parsed.sentences and word_count >= _MIN_WARNING_WORDS)


def split_sentences(text: str) -> list[str]:
    """Split the first 5,000 characters of `text` at sentence ends and vertical bars."""
    return re.split(r"(?<=[.!])\s+|\s*\|\s*", text[:5_000])


def is_kitchen_wide(text: str) -> bool:
    """Return whether `text` refers to the whole kitchen."""
    return bool(_KITCHEN_KEYWORDS.search(text.lower()))


def parse_remark_warnings(text: str, parser: DeclarationParser) -> ParsedDeclaration:
    """Return the traces and negative dietary claims that the remark `text` gives every dish."""
    mentioned, statements = EMPTY_DECLARATION, []
    for raw_sentence in split_sentences(text):
        sentence = _NOTE_PREFIX.sub("", _CREDIT.sub("", raw_sentence))
        lower = _PROVENANCE.sub("", sentence.lower()).strip()
        statement_cue = _STATEMENT_CUE.search(lower)
        if (_LEGEND.search(sentence) and not statement_cue) or _OTHER_DISHES.search(lower):
            continue
        statements.append(lower if lower.endswith(".") else f"{lower}\n")
        is_prose = (
            statement_cue
            or (is_sentence(lower) and lower.count(" ") + 1 >= _MIN_WARNING_WORDS)
            or _NOTE_PREFIX.match(text)
            or (lower.endswith((".", "!")) and lower.count(" ") > 3)
        )
        has_cue = _SENTENCE_CUE.search(lower) or parse_text(lower).sentences
        if has_cue or (is_prose and not _AVAILABILITY_PHRASE.search(lower)):
            mentioned |= parse_foods_in_text(lower)
    # One sentence can retract the assurance of another, so they are parsed together.
    warnings = read_warnings(" ".join(statements), parser)
    claims = warnings.claims | {UNKNOWN_ALLERGENS_CLAIM} if warnings.unread else warnings.claims
    return ParsedDeclaration(may_contain=mentioned.foods | warnings.foods, claims=claims)


def find_nutrition_caveats(remarks: list[str]) -> list[str]:
    """Return up to 10 sentences that mark nutrient values as estimated or incomplete."""
    caveats = (
        sentence
        for remark in remarks
        for sentence in split_sentences(remark)
        if infer_quality(sentence) != "stated"
    )
    return list(dict.fromkeys(caveats))[:10]


def extract_basis_sentences(remarks: list[str]) -> str:
    """Join the sentences that may state the nutrition basis, such as "per 100 g"."""
    return " ".join(
        sentence
        for remark in remarks
        for sentence in split_sentences(remark.lower())
        if re.search(r"\b(?:per|pro|je)\b|/|\b(?:values|nutrition)", sentence)
        and not re.search(r"price|preis|sold|cost|[€£$]", sentence)
    )
