"""Find sentences in unsupported languages in cells that usually hold names, codes or tags."""

import re
from functools import lru_cache

from palate.ingredients.unparsed_prose import find_unparsed_sentences
from palate_batch.importers.declarations.free_text import remove_references, scan_terms
from palate_batch.importers.declarations.warning_declarations import parse_text

# "Contains", "traces" and "allergy" in languages that the warning parser does not support.
_WARNING_WORD = re.compile(
    r"\b(?:contien\w+|conten(?:ir|er|ere|ga)|cont[eé]m|conter|con[tțţ]ine|tra(?:zas|cce|ços)"
    r"|bevat(?:ten)?|sporen|zawiera\w*|obsah(?:uje|ovat)\w*|in[dn]eh[oå]l\w+|sisält\w+|sisald\w+"
    r"|tartalmaz\w*|sadrž\w+|vsebuje|içer(?:ir|ebilir)|mengandung\w*|chứa"
    r"|содерж\w+|съдърж\w+|міст(?:ить|ити)|следы|аллерг\w+|περιέχ\w+|[يت]حتوي|מכילה?|להכיל)\b",
    re.IGNORECASE,
)
# The same in scripts that do not separate these words with spaces.
_UNSPACED_WARNING_WORD = re.compile(
    r"含[有みむま]|[内內]含|^含|[过過]敏|アレル|함유|포함|알레르|ส่วนผสม"
)
_UNSPACED_SENTENCE = re.compile(r"\w{4}[。\uff01]")
_WORD = re.compile(r"(?<![\w-])[^\W\d_]{3,}(?![\w-])")
_MIN_SENTENCE_WORDS = 3


@lru_cache(maxsize=4096)
def is_unread_sentence(text: str, has_ingredients: bool) -> bool:
    """Return whether `text` may be a warning that the parser cannot read.

    If `has_ingredients` is false, only a text with a warning word counts. Such a dish is cleared
    only by a complete declaration, whatever the language of its prose.
    """
    text = remove_references(text)
    if not (_has_warning_word(text) or (has_ingredients and _is_sentence_like(text))):
        return False
    remainder = parse_text(text).remainder
    # A short warning has too few words for `find_unparsed_sentences`.
    return _has_warning_word(remainder) or bool(
        find_unparsed_sentences(remainder, scan_terms(remainder))
    )


def _has_warning_word(text: str) -> bool:
    return bool(_UNSPACED_WARNING_WORD.search(text) or (" " in text and _WARNING_WORD.search(text)))


def _is_sentence_like(text: str) -> bool:
    """Return whether `text` has several words, and most are not capitalised as in a name."""
    words = _WORD.findall(text)
    capitalised_count = sum(word[0].isupper() for word in words[1:])
    is_prose = len(words) >= _MIN_SENTENCE_WORDS and 2 * capitalised_count < len(words) - 1
    return is_prose or bool(_UNSPACED_SENTENCE.search(text))
