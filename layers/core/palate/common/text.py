"""Text normalisation, which removes differences of case, accents, plurals and spelling."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

from anyascii import anyascii

T = TypeVar("T")

_WORD = re.compile(r"[a-z]+|[0-9]+")
# Letters of other scripts, and pictures such as emoji.
_NON_LATIN_PATTERN = re.compile(
    r"[\u0370-\u1dff\u1f00-\u1fff\u2e80-\ud7ff\uf900-\ufaff\ufb50-\ufdff"
    r"\ufe70-\ufefe\uff66-\uffdc\ufffd\U00010000-\U0001d3ff\U0001e000-\U0003ffff]+"
)
_TRADE_MARK = re.compile("[®™©]")
_IRREGULAR_SINGULARS = {
    "leaves": "leaf", "halves": "half", "loaves": "loaf", "calves": "calf", "knives": "knife",
    "hooves": "hoof", "feet": "foot", "geese": "goose", "chilies": "chili", "chillies": "chilli",
    "octopi": "octopus", "octopuses": "octopus", "cacti": "cactus", "citruses": "citrus",
    "bitters": "bitters", "greens": "greens", "sweets": "sweets", "grits": "grits",
    "mints": "mints", "jacks": "jacks",
    "fries": "fries", "sandies": "sandies", "frosties": "frosties", "aromatics": "aromatics",
    "chips": "chip", "peas": "pea", "tofus": "tofu", "tiramisus": "tiramisu", "yuzus": "yuzu",
    "menus": "menu", "lasagnes": "lasagne", "ramens": "ramen", "eis": "eis", "reis": "reis",
    "mais": "mais", "this": "this", "plus": "plus", "does": "does", "has": "has", "was": "was",
}  # fmt: skip
# One spelling for words that have several.
_CANONICAL_SPELLINGS = {
    "chili": "chilli", "chile": "chilli", "chilly": "chilli", "chily": "chilli", "soya": "soy",
    "yoghurt": "yogurt", "yoghourt": "yogurt", "yogourt": "yogurt", "filet": "fillet",
    "bbq": "barbecue", "barbeque": "barbecue", "flavor": "flavour", "flavored": "flavoured",
    "flavoring": "flavouring", "unflavored": "unflavoured",
    "color": "colour", "colored": "coloured", "coloring": "colouring",
    "savoury": "savory", "mold": "mould", "gray": "grey", "fiber": "fibre", "liter": "litre",
    "gelatin": "gelatine", "sulfite": "sulphite", "szechuan": "sichuan", "szechwan": "sichuan",
}  # fmt: skip
_SINGULARS_ENDING_IN_E = frozenset(
    "cookie brownie blondie smoothie veggie pie tie brie hoagie pierogie "  # noqa: SIM905
    "calorie krispie potpie toastie sweetie "
    "bowtie smartie twinkie rotisserie patisserie charcuterie scrapie crappie beanie "
    "quiche brioche ganache ceviche mache fraiche leche mousse bouillabaisse demitasse wrasse "
    "sloe aloe roe shoe toe joe hoe".split()
)


def fold_to_ascii(text: str) -> str:
    """Convert `text` to lower-case ASCII, keeping punctuation other than apostrophes.

    A word in another script becomes its transliteration with the prefix "zz", so that it matches
    itself but never an English word with the same transliteration.
    """
    if not text.isascii():
        text = _TRADE_MARK.sub("", text)
        text = _NON_LATIN_PATTERN.sub(_format_transliteration, unicodedata.normalize("NFC", text))
        text = anyascii(text)
    return text.lower().replace("'", "")


def find_foreign_script(text: str) -> str:
    """Return the words of `text` that are in a script other than Latin, as they are written."""
    runs = () if text.isascii() else _NON_LATIN_PATTERN.findall(text)
    return " ".join(run for run in runs if any(map(str.isalpha, run)))


def _format_transliteration(match: re.Match[str]) -> str:
    return " zz" + "".join(filter(str.isalpha, anyascii(match[0]))) + " "


@lru_cache(maxsize=65_536)
def get_base_form(word: str) -> str:
    """Return the singular of a lower-case `word`, in its canonical spelling."""
    word = _to_singular(word)
    return _CANONICAL_SPELLINGS.get(word, word)


def _to_singular(word: str) -> str:
    if word in _IRREGULAR_SINGULARS:
        return _IRREGULAR_SINGULARS[word]
    if len(word) < 3 or word[-1] != "s" or word.endswith(("ss", "us")):
        return word
    if word.endswith("leaves"):
        return word[:-3] + "f"
    if word[:-1] in _SINGULARS_ENDING_IN_E:
        return word[:-1]
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("oes", "ches", "shes", "sses", "xes")):
        return word[:-2]
    return word[:-1]


def tokenize_words(text: str) -> list[str]:
    """Return the words of `text` in lower-case ASCII, singular and canonically spelled."""
    return [get_base_form(word) for word in _WORD.findall(fold_to_ascii(text))]


def match_longest_phrases(
    words: Sequence[str], lookup: Callable[[str], T | None], max_word_count: int
) -> Iterator[tuple[str, T | None]]:
    """Split `words` greedily into phrases of up to `max_word_count` words, with their values.

    A phrase's value is `lookup(phrase)`. A word that starts no known phrase is yielded with None.
    """
    start = 0
    while start < len(words):
        for end in range(min(len(words), start + max_word_count), start, -1):
            phrase = " ".join(words[start:end])
            if (value := lookup(phrase)) is not None:
                break
        yield phrase, value
        start = end


_SEPARATORS = re.compile(r"[\s_-]+")


@lru_cache(maxsize=65_536)
def compute_hash64(text: str) -> int:
    """Return a 64-bit hash of `text` that is stable across processes and releases."""
    digest = hashlib.blake2b(text.encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


@lru_cache(maxsize=4096)
def normalize_tag(tag: str) -> str:
    """Case-fold `tag`, and replace each run of separators with one space."""
    return _SEPARATORS.sub(" ", tag.casefold()).strip()
