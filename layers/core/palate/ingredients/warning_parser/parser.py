"""Split a text into sentences, and parse each in every language that its prefilter admits."""

import re
from functools import cache, lru_cache

from palate.ingredients.markup import strip_markup
from palate.ingredients.vocabulary import Vocabulary
from palate.ingredients.warning_parser.grammar import WarningGrammar, load_grammars, normalize_text
from palate.ingredients.warning_parser.prefilter import select_grammars
from palate.ingredients.warning_parser.results import ParsedWarnings
from palate.ingredients.warning_parser.sentences import SentenceParser

# A line break after a colon or a comma continues a list.
_SENTENCE_END = re.compile(r"(?<=[.!])(?![\d.!)])|(?<=\|)|(?<=[^:,]\n)")
# Brackets, or the text after a full stop or a dash.
_ANNOTATION_PATTERN = re.compile(r"\([^()]{8,300}\)|(?:\. | [-–] )[^()]{8,300}$")


def parse_warnings(text: str, vocabulary: Vocabulary) -> ParsedWarnings:
    """Parse the warnings and assurances in `text`.

    "Nut-free" has no findings, "We aim to be nut-free" may contain nuts, and "Not vegan" denies
    that diet.
    """
    grammars = select_grammars(text)
    if grammars:
        return apply_grammars(text, tuple(grammars), vocabulary)
    return ParsedWarnings((), text, text)


@lru_cache(maxsize=4096)
def apply_grammars(
    text: str, grammars: tuple[WarningGrammar, ...], vocabulary: Vocabulary
) -> ParsedWarnings:
    """Parse `text` with `grammars`, without consulting their prefilters."""
    text = _get_abbreviation_pattern().sub(
        lambda match: match[0].replace(".", ""), strip_markup(text)
    )
    parsed = [
        (sentence, SentenceParser(normalize_text(sentence), grammars, vocabulary))
        for sentence in _SENTENCE_END.split(text)
    ]
    is_retracted = any(parser.retracts_assurances for _, parser in parsed)
    sentences = [
        (sentence.strip(), findings)
        for sentence, parser in parsed
        if (findings := parser.get_findings(is_retracted))
    ]
    return ParsedWarnings(
        tuple(sentences),
        "".join(_select_text(sentence, parser.remainder) for sentence, parser in parsed),
        "".join(_select_text(text, parser.unqualified_remainder) for text, parser in parsed),
        is_statement_only=any(parser.has_statement for _, parser in parsed)
        and all(parser.is_remainder_filler() for _, parser in parsed),
    )


@lru_cache(maxsize=4096)
def is_sentence(label: str) -> bool:
    """Return whether `label` is a sentence, unlike the keyword "Fish suppers"."""
    text = normalize_text(label)
    return any(grammar.get_pattern("sentence_marker").search(text) for grammar in load_grammars())


def strip_statements(line: str, vocabulary: Vocabulary) -> str:
    """Return `line` without the statements that stand apart, or "" if nothing else is left.

    "rice (packed in a factory that handles nuts)" gives "rice". A remark such as "(not vegan)"
    is kept, because it can qualify the ingredient.
    """
    if parse_warnings(line, vocabulary).is_statement_only:
        return ""

    def remove_statement(annotation: re.Match[str]) -> str:
        is_statement = parse_warnings(annotation[0], vocabulary).is_statement_only
        qualifiers = (
            grammar.get_pattern("qualifier") for grammar in select_grammars(annotation[0])
        )
        may_qualify = any(pattern.search(annotation[0].lower()) for pattern in qualifiers)
        return "" if is_statement and not may_qualify else annotation[0]

    return _ANNOTATION_PATTERN.sub(remove_statement, line).strip()


def _select_text(sentence: str, remainder: str) -> str:
    """Return `sentence` as written if nothing was removed from it, and otherwise `remainder`."""
    return sentence if remainder == normalize_text(sentence) else f" {remainder} "


@cache
def _get_abbreviation_pattern() -> re.Pattern[str]:
    names = "|".join(grammar.get_pattern("abbreviations").pattern for grammar in load_grammars())
    return re.compile(rf"\b(?:{names})\.", re.IGNORECASE)
