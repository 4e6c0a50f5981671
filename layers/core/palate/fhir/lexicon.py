"""Split a record's text into known phrases, and interpret its codes and foods."""

import tomllib
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, TypeVar

from palate.common.text import match_longest_phrases, tokenize_words
from palate.fhir.interpretation import Interpretation, RestrictionRule, create_unresolved
from palate.fhir.roles import PhraseRole
from palate.fhir.schema import CodeableConcept, Coding
from palate.ingredients.foods import ANY_FOOD, PREPARED_FOOD, Food
from palate.ingredients.vocabulary import Vocabulary
from palate.ingredients.vocabulary_format import normalize_name
from palate.ingredients.word_lists import split_list
from palate.models.verdicts import Allergen, Diet

T = TypeVar("T")

_MAX_PHRASE_WORDS = 6
_ALLERGENS_BY_NAME = {allergen.replace("_", " "): allergen for allergen in Allergen}


class ClinicalPhrase(NamedTuple):
    """A phrase of a medical record, with its role and the food or rules that it denotes."""

    text: str
    role: PhraseRole
    meaning: Interpretation = Interpretation()
    food: Food | None = None


@cache
def load_data_file(name: str) -> dict[str, Any]:
    """Load the TOML data file whose stem is `name`."""
    return tomllib.loads(files(__package__).joinpath(f"data/{name}.toml").read_text("utf-8"))


def split_known_phrases(
    text: str, find_phrase: Callable[[str], T | None]
) -> Iterator[tuple[str, T | None]]:
    """Yield each phrase that `find_phrase` knows with its value, and each other word with None."""
    latin_words = set(
        tokenize_words(unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode())
    )
    for name, value in match_longest_phrases(tokenize_words(text), find_phrase, _MAX_PHRASE_WORDS):
        # `tokenize_words` prefixes "zz" to the transliteration of a word in another script.
        yield (name if name in latin_words else name.removeprefix("zz")), value


def parse_phrases(text: str) -> list[ClinicalPhrase]:
    """Split `text` into the longest known phrases and the remaining single words."""
    phrases: list[ClinicalPhrase] = []
    for name, phrase in split_known_phrases(text, _find_known_phrase):
        previous_food = phrases[-1].food if phrases else None
        # "Cashew nuts" are cashews, not cashews and all nuts.
        if not (
            name == "nut"
            and previous_food
            and "tree nut" in previous_food.kinds - {previous_food.id}
        ):
            phrases.append(phrase or _classify_unlisted_word(name))
    return phrases


def split_phrase(phrase: ClinicalPhrase) -> list[ClinicalPhrase]:
    """Parse each word of `phrase` separately."""
    return [part for word in phrase.text.split() for part in parse_phrases(word)]


def get_code_name(coding: Coding) -> str:
    """Return the name of `coding` in codes.toml, or "" if it is not listed."""
    name: str = load_data_file("codes").get(coding.system.strip(), {}).get(coding.code.strip(), "")
    return name


def list_concept_names(concept: CodeableConcept) -> list[str]:
    """List the text, displays and code names of `concept`. Each counts, in case they disagree."""
    names = [
        concept.text,
        *(name for coding in concept.coding for name in (coding.display, get_code_name(coding))),
    ]
    return list(dict.fromkeys(name.strip() for name in names if name.strip()))


def report_unnamed_codes(concept: CodeableConcept) -> Interpretation:
    """Return an issue for each code that has neither a display nor a known name."""
    return Interpretation(
        doubts=tuple(
            f"Palate does not know the code {coding.code[:40]}, and the record does not name it."
            for coding in concept.coding
            if coding.code and not (coding.display.strip() or get_code_name(coding))
        )
    )


def format_concept(concept: CodeableConcept) -> str:
    """Join the distinct names of `concept` for display."""
    code_names = [
        coding.display or get_code_name(coding) or f"code {coding.code}"
        for coding in concept.coding
    ]
    names_by_key: dict[str, str] = {}
    for name in filter(None, map(str.strip, [concept.text, *code_names])):
        names_by_key.setdefault(name.casefold(), name)
    return " / ".join(names_by_key.values())


def parse_exclusion(phrase: ClinicalPhrase) -> Interpretation:
    """Interpret `phrase` as excluded by an order, which excludes only the food that is named."""
    if not phrase.food:
        return phrase.meaning
    food_ids = {phrase.food.id, *phrase.food.covers}
    if phrase.food.id in _ALLERGENS_BY_NAME or (
        phrase.food.covers and phrase.food.covers <= {*_ALLERGENS_BY_NAME}
    ):
        return Interpretation(tuple(_select_allergens(food_ids)))
    return Interpretation((phrase.text,))


def parse_allergen_phrase(phrase: ClinicalPhrase) -> Interpretation:
    """Interpret `phrase` as the cause of a reaction, widening a food to its whole allergen."""
    food, exact = phrase.food, parse_exclusion(phrase)
    if not food or isinstance(exact.rules[0], Allergen):
        return exact
    allergens = _select_allergens(food.certain_foods)
    if Allergen.WHEAT in allergens:
        allergens.remove(Allergen.GLUTEN)
    is_mixture = (
        PREPARED_FOOD in food.certain_foods
        or "alcohol" in food.certain_foods - {food.id}
        or Allergen.SULPHITE in allergens
    )
    if len(allergens) > 1 or is_mixture:
        issue = f"“{phrase.text}” is made of several things, and any could be the cause."
        return Interpretation(
            exact.rules,
            tuple(_select_allergens(food.certain_foods | food.possible_foods)),
            (issue,),
        )
    if not allergens:
        # A patient who reacts to apple juice also reacts to apple.
        ingredient_ids = food.certain_foods - food.kinds
        sources = (
            part.text
            for part in split_phrase(phrase)
            if part.food and part.food.id in ingredient_ids
        )
        return Interpretation((*exact.rules, *sources))
    remark = f"“{phrase.text}” counts as the whole allergen {allergens[0].replace('_', ' ')}."
    return Interpretation(tuple(allergens), remarks=(remark,))


def report_unknown_words(unknown_words: list[str]) -> Interpretation:
    """Return an issue that quotes the first four `unknown_words`, if there are any."""
    if not unknown_words:
        return Interpretation()
    distinct = list(dict.fromkeys(unknown_words))
    quoted = ", ".join(f"“{word[:40]}”" for word in distinct[:4])
    suffix = " and more" if len(distinct) > 4 else ""
    return create_unresolved(f"Palate does not understand {quoted}{suffix}.")


def _select_allergens(ids: set[str] | frozenset[str]) -> list[Allergen]:
    return [allergen for name, allergen in _ALLERGENS_BY_NAME.items() if name in ids]


def _find_known_phrase(name: str) -> ClinicalPhrase | None:
    if phrase := _load_clinical_phrases().get(name):
        return phrase
    term = Vocabulary.load().scanner.terms.get(name)
    # A word such as "meal" could be any food, so to avoid it would protect nobody.
    if term and term.food and ANY_FOOD not in term.food.ambiguous_foods:
        return ClinicalPhrase(term.text, PhraseRole.FOOD, food=term.food)
    return None


def _classify_unlisted_word(word: str) -> ClinicalPhrase:
    if word.endswith(_load_drug_suffixes()):
        return ClinicalPhrase(word, PhraseRole.NOT_FOOD)
    return ClinicalPhrase(word, PhraseRole.NUMBER if word.isdigit() else PhraseRole.UNKNOWN)


@cache
def get_drug_qualifiers() -> frozenset[str]:
    """Return the salts and dosage forms that are recognised only beside a drug."""
    return frozenset(map(normalize_name, split_list(load_data_file("words")["drug_qualifiers"])))


@cache
def _load_drug_suffixes() -> tuple[str, ...]:
    return tuple(split_list(load_data_file("words")["drug_endings"]))


@cache
def _load_clinical_phrases() -> dict[str, ClinicalPhrase]:
    lists = load_data_file("words")
    phrases = [
        ClinicalPhrase(text, PhraseRole(key))
        for key, word_list in lists["roles"].items()
        for text in split_list(word_list)
    ]
    phrases += [
        ClinicalPhrase(diet.value, PhraseRole.DIET, Interpretation((diet,))) for diet in Diet
    ]
    for entry in (*lists["meanings"], *load_data_file("substances")["meanings"]):
        issues, remarks = (tuple(filter(None, [entry.get(name)])) for name in ("ask", "remark"))
        interpretation = Interpretation(
            _parse_rules(entry), _parse_rules(entry.get("suggest", {})), issues, remarks
        )
        role = PhraseRole(entry.get("role", PhraseRole.MEANING))
        phrases += [
            ClinicalPhrase(text, role, interpretation) for text in split_list(entry["said"])
        ]
    return {normalize_name(phrase.text): phrase for phrase in phrases}


def _parse_rules(entry: Mapping[str, Any]) -> tuple[RestrictionRule, ...]:
    return (*map(Allergen, entry.get("allergens", ())), *entry.get("avoid", ()))
