"""Parse allergen declarations in words or legend codes, and keep the text that is not parsed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial

from palate.ingredients.declaration_terms import find_phrases, find_terms, is_allergen_term
from palate.ingredients.roles import Role
from palate.ingredients.vocabulary import Vocabulary
from palate.ingredients.vocabulary_format import normalize_name
from palate.models.dish import Declaration
from palate_batch.importers.values.cells import clean_text, is_blank, tokenize_words

# For each broad term, the foods that it certainly means and those that it may also mean.
_BROAD_TERM_FOODS = {
    "lactose": ({"milk"}, set[str]()),
    "nut": ({"tree_nut"}, {"peanut"}),
    "shellfish": ({"crustacean", "mollusc"}, set()),
    "seafood": ({"fish", "crustacean", "mollusc"}, set()),
}
# Diet abbreviations of English menus. V and VG mean vegan on only some, so they claim vegetarian.
DIET_ABBREVIATIONS = {"GF": "gluten-free", "DF": "dairy-free"} | dict.fromkeys(
    ("V", "VG", "VE"), "vegetarian"
)

_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3})[.!](?:\s+|$)|[\n;|)\]]")
_TRACE_SUFFIX = re.compile(r"\((may contain|may|traces?|spuren)\)", re.IGNORECASE)
# A certificate's number, and the threshold that the law prints beside sulphites.
_REGULATORY_BOILERPLATE = re.compile(r"\b[MA]SC-C-\d+|>? ?10 ?mg ?/ ?(?:kg|l)\b", re.IGNORECASE)
_AMBIGUOUS_ROLES = (Role.VAGUE, Role.AMBIGUOUS, Role.TREATMENT)


@dataclass(frozen=True, slots=True)
class ParsedDeclaration:
    """A partial allergen declaration. Parts are merged with `|`."""

    contains: frozenset[str] = frozenset()
    may_contain: frozenset[str] = frozenset()
    claims: frozenset[str] = frozenset()
    unread: frozenset[str] = frozenset()
    # True if the source has an allergen entry for the dish, even if it is "none".
    has_allergen_entry: bool = False

    def __or__(self, other: "ParsedDeclaration") -> "ParsedDeclaration":
        if other is EMPTY_DECLARATION or self is EMPTY_DECLARATION:
            return self if other is EMPTY_DECLARATION else other
        return ParsedDeclaration(
            self.contains | other.contains,
            self.may_contain | other.may_contain,
            self.claims | other.claims,
            self.unread | other.unread,
            self.has_allergen_entry or other.has_allergen_entry,
        )

    @classmethod
    def from_declaration(cls, declaration: Declaration) -> "ParsedDeclaration":
        """Convert a stored `Declaration`, without its `complete` flag."""
        lists = (declaration.contains, declaration.may_contain, declaration.claims)
        contains, may_contain, claims = map(frozenset, lists)
        return cls(contains, may_contain, claims, frozenset(declaration.unread))

    @property
    def foods(self) -> frozenset[str]:
        """Return the union of `contains` and `may_contain`."""
        return self.contains | self.may_contain

    def as_supplementary(self) -> "ParsedDeclaration":
        """Return a copy that can restrict a dish, but does not count as its allergen entry."""
        return ParsedDeclaration(self.contains, self.may_contain, self.claims, self.unread)

    def as_traces(self) -> "ParsedDeclaration":
        """Return a copy with every food in `may_contain`, and no claims or allergen entry."""
        return ParsedDeclaration(may_contain=self.foods, unread=self.unread)

    def to_declaration(self, complete: bool) -> Declaration:
        """Convert to a `Declaration`, which is never complete if any text is unparsed."""
        return _build_declaration(self, complete and not self.unread)


EMPTY_DECLARATION = ParsedDeclaration()


def mark_unparsed(text: str) -> ParsedDeclaration:
    """Return a declaration that records the first 200 characters of `text` as unparsed."""
    return ParsedDeclaration(unread=frozenset([clean_text(clean_text(text)[:200])]))


def merge_declarations(parts: Iterable[ParsedDeclaration]) -> ParsedDeclaration:
    """Return the union of `parts`."""
    merged = EMPTY_DECLARATION
    for part in parts:
        merged |= part
    return merged


def build_food_declaration(term: str) -> ParsedDeclaration:
    """Declare the food `term`, expanding broad terms such as "shellfish"."""
    certain, possible = _BROAD_TERM_FOODS.get(term, ({term}, set()))
    return ParsedDeclaration(frozenset(certain), frozenset(possible), has_allergen_entry=True)


def find_food_terms(text: str) -> list[str]:
    """Return the declarable food terms in `text`."""
    return find_terms("food", tokenize_words(text))


def mentions_allergen(text: str) -> bool:
    """Return whether `text` contains an allergen term."""
    return any(map(is_allergen_term, find_food_terms(text)))


def is_allergen_name(text: str) -> bool:
    """Return whether `text` names an allergen and has no unknown word, unlike "Fish pie"."""
    kinds = (kind for kind, _ in find_phrases(tokenize_words(text)))
    return mentions_allergen(text) and "unknown" not in kinds


def find_claim_terms(text: str) -> list[str]:
    """Return the dietary claims in `text`, such as "vegan"."""
    return find_terms("claim", tokenize_words(text))


def build_free_from_claims(text: str) -> ParsedDeclaration:
    """Return a "-free" claim for each food in `text`."""
    return ParsedDeclaration(
        claims=frozenset(f"{term.replace('_', ' ')}-free" for term in find_food_terms(text))
    )


def invert_claims(claims: Iterable[str]) -> ParsedDeclaration:
    """Return the declaration that denies `claims`: traces for "nut-free", else "not vegan"."""
    merged = EMPTY_DECLARATION
    for claim in claims:
        food_traces = merge_declarations(
            map(build_food_declaration, find_food_terms(claim.removesuffix("-free")))
        ).as_traces()
        merged |= (
            food_traces
            if food_traces.foods
            else ParsedDeclaration(claims=frozenset([f"not {claim}"]))
        )
    return merged


class DeclarationParser:
    """A parser for the built-in declaration terms and the codes of one `legend`."""

    def __init__(self, legend: Mapping[str, str]) -> None:
        self._codes: dict[str, ParsedDeclaration] = {}
        self._case_insensitive_codes: dict[str, ParsedDeclaration] = {}
        # Most cells repeat within a file, so results are cached.
        self.parse = lru_cache(maxsize=4096)(self._parse)
        # An allergen cell may name any food. A header or a title that does so declares nothing.
        self.parse_entry = lru_cache(maxsize=4096)(partial(self._parse, any_food=True))
        codes = {code: self._parse_code_meaning(code, meaning) for code, meaning in legend.items()}
        lowercase_codes = [code.lower() for code in codes]
        self._codes = codes
        # Legends distinguish "S" from "s", so only longer codes are matched case-insensitively.
        self._case_insensitive_codes = {
            code.lower(): declaration
            for code, declaration in codes.items()
            if len(code) > 1 and lowercase_codes.count(code.lower()) == 1
        }

    def get_code_meaning(self, text: str) -> ParsedDeclaration | None:
        """Return the declaration of the legend code `text`, or None if it is not a code."""
        return self._codes.get(text, self._case_insensitive_codes.get(text.lower()))

    def has_code(self, text: str) -> bool:
        """Return whether any word of `text` is a code of the legend."""
        return bool(self._codes) and any(map(self.get_code_meaning, re.findall(r"\w+", text)))

    def find_code_in_any_case(self, text: str) -> ParsedDeclaration | None:
        """Return the meanings of all codes that equal the lower-case `text`, if there are any."""
        meanings = [
            declaration for code, declaration in self._codes.items() if code.lower() == text
        ]
        return merge_declarations(meanings) if meanings else None

    def _parse_code_meaning(self, code: str, meaning: str) -> ParsedDeclaration:
        return mark_unparsed(code) if is_blank(meaning) else self._parse(meaning)

    def _parse(self, text: str, any_food: bool = False) -> ParsedDeclaration:
        merged = EMPTY_DECLARATION
        cleaned = _REGULATORY_BOILERPLATE.sub(" ", _TRACE_SUFFIX.sub(r" \1", text))
        for sentence in _SENTENCE_END.split(cleaned):
            is_traces = False
            for segment in re.split(r"[,(\[]", sentence):
                if not is_blank(segment):
                    declaration, is_traces = self._parse_segment(
                        clean_text(segment), is_traces, any_food
                    )
                    merged |= declaration
        is_remark = self.get_code_meaning(text) or any(
            kind == "remark" for kind, _ in find_phrases(tokenize_words(text))
        )
        if (
            merged == EMPTY_DECLARATION
            and not is_remark
            and not all(map(is_blank, _SENTENCE_END.split(text)))
        ):
            return mark_unparsed(text)
        return merged

    def _parse_segment(
        self, segment: str, is_traces: bool, any_food: bool
    ) -> tuple[ParsedDeclaration, bool]:
        """Parse a comma-separated `segment`. Also return whether "may contain" still applies."""
        codes, remainder = self._extract_codes(segment)
        phrases = list(find_phrases(tokenize_words(remainder)))
        use_vocabulary = any_food and any(kind == "unknown" for kind, _ in phrases)
        phrases = (
            list(find_phrases(tokenize_words(remainder), _find_vocabulary_food))
            if use_vocabulary
            else phrases
        )
        significant = [(kind, term) for kind, term in phrases if kind != "filler"]
        kinds = [kind for kind, _ in significant if kind != "contains"]
        is_neither_nor = kinds == ["without", "food", "food"] and re.search(
            r"\b(?:n?or|oder)\b", remainder
        )
        if is_neither_nor or kinds in (["without", "food"], ["food", "without"]):
            return codes | build_free_from_claims(remainder), is_traces
        if kinds == ["without"] and not is_traces:
            return codes | ParsedDeclaration(
                has_allergen_entry=remainder.lower() in ("no", "nein")
            ), is_traces
        declaration = EMPTY_DECLARATION
        # In "nuts (traces)" the qualifier follows its food, and applies only to that food.
        is_trailing = kinds[-2:] == ["food", "may_contain"] and kinds.count("may_contain") == 1
        for index, (kind, term) in enumerate(significant):
            if kind in ("contains", "may_contain") and not is_trailing:
                is_traces = kind == "may_contain"
            elif kind == "food":
                is_possible = is_traces or (is_trailing and index == len(significant) - 2)
                declaration |= (
                    build_food_declaration(term).as_traces()
                    | ParsedDeclaration(has_allergen_entry=True)
                    if is_possible
                    else build_food_declaration(term)
                )
            elif kind == "other food":
                other_food = ParsedDeclaration(frozenset([term]))
                declaration |= other_food.as_traces() if is_traces else other_food
            elif kind == "claim":
                declaration |= ParsedDeclaration(claims=frozenset([term]))
            elif kind in ("harmless", "nothing"):
                declaration |= ParsedDeclaration(has_allergen_entry=True)
        # A sign, or a short word on its own, is a code, even if it is also a word.
        is_bare_code = not significant and 0 < len(remainder.strip("=:.* ")) <= 3
        if "unknown" in kinds or "without" in kinds or is_bare_code or "?" in remainder:
            declaration = ParsedDeclaration(
                declaration.contains, declaration.may_contain
            ) | mark_unparsed(segment)
        return declaration | (
            codes.as_traces() if is_traces and codes is not EMPTY_DECLARATION else codes
        ), is_traces

    def _extract_codes(self, segment: str) -> tuple[ParsedDeclaration, str]:
        if not self._codes:
            return EMPTY_DECLARATION, segment
        if meaning := self.get_code_meaning(segment):
            return meaning, ""
        # A spreadsheet may have turned the codes "1,3" into the number 1.3.
        tokens = [
            part
            for token in re.split(r"[\s/+:]+", segment)
            for part in ([token] if self.get_code_meaning(token) else token.split("."))
        ]
        declaration = merge_declarations(filter(None, map(self.get_code_meaning, tokens)))
        return declaration, " ".join(token for token in tokens if not self.get_code_meaning(token))


def _find_vocabulary_food(name: str) -> tuple[str, str] | None:
    """Look up a vocabulary food, unless `name` is ambiguous or as short as a code."""
    term = Vocabulary.load("").scanner.terms.get(normalize_name(name))
    if term and term.food and len(name) > 3 and term.roles.isdisjoint(_AMBIGUOUS_ROLES):
        return "other food", term.food.id
    return None


@lru_cache(maxsize=4096)
def _build_declaration(declaration: ParsedDeclaration, complete: bool) -> Declaration:
    return Declaration(
        contains=tuple(sorted(declaration.contains)),
        may_contain=tuple(sorted(declaration.may_contain - declaration.contains)),
        claims=tuple(sorted(declaration.claims)),
        unread=tuple(sorted(declaration.unread)[:100]),
        complete=complete,
    )
