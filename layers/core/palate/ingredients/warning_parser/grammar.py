"""Load and compile each language's patterns from data/warnings."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from palate.common.text import fold_to_ascii

_MACRO = re.compile(r"\{([a-z_]+)\}")
_HYPHEN = re.compile(r"(?<=\w)-")
_SEPARATORS = str.maketrans('_*"', "   ")
_LINE_BREAK = re.compile(r"^  |\n(?:  )?")


class RuleEffect(StrEnum):
    """What a rule's match states about its subject."""

    IGNORE = "ignore"
    UNKNOWN = "unknown"
    DOUBT = "doubt"
    DENIAL = "denial"
    MAY_CONTAIN = "may_contain"
    CONTAINS = "contains"


class RuleFallback(StrEnum):
    """What a rule does when its subject names no food or diet."""

    NONE = "none"
    ALL_ALLERGENS = "all_allergens"
    ASSURANCES = "assurances"


@dataclass(frozen=True, slots=True)
class WarningRule:
    """A compiled pattern with its effect and preconditions."""

    pattern: re.Pattern[str]
    effect: RuleEffect
    fallback: RuleFallback
    is_list: bool
    requires: re.Pattern[str] | None
    excludes: re.Pattern[str] | None
    requires_assurance: bool
    after_assurances: bool

    def is_applicable(self, sentence: str) -> bool:
        """Return whether `sentence` matches `requires` and does not match `excludes`."""
        if self.requires and not self.requires.search(sentence):
            return False
        return not (self.excludes and self.excludes.search(sentence))


class WarningGrammar:
    """One language's patterns, compiled on first use. data/warnings/README.md has the schema."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        self._data = data
        self.compile_pattern = cache(self._compile)
        self.filler = frozenset(data["filler"].split())
        self.plain_words = frozenset(data["plain_words"].split())
        self.false_friends = frozenset(data["false_friends"].split())
        self.has_compounds: bool = data["has_compounds"]

    @cached_property
    def triggers(self) -> list[tuple[re.Pattern[str], str]]:
        """Each keyword of the prefilter, with the context that it needs."""
        return [
            (self.compile_pattern(keyword), context)
            for keyword, context in self._data["prefilter"].items()
        ]

    @cached_property
    def any_keyword(self) -> re.Pattern[str]:
        """A pattern that matches any keyword of the prefilter."""
        return self.compile_pattern("|".join(self._data["prefilter"]))

    @cached_property
    def rules(self) -> list[WarningRule]:
        """The compiled rules, in the order in which they are applied."""
        return [
            WarningRule(
                pattern=self.compile_pattern(rule["pattern"]),
                effect=RuleEffect(rule["effect"]),
                fallback=RuleFallback(rule.get("fallback", RuleFallback.NONE)),
                is_list=rule.get("is_list", False),
                requires=self.compile_pattern(rule["requires"]) if "requires" in rule else None,
                excludes=self.compile_pattern(rule["excludes"]) if "excludes" in rule else None,
                requires_assurance=rule.get("requires_assurance", False),
                after_assurances=rule.get("after_assurances", False),
            )
            for rule in self._data["rules"]
        ]

    @cached_property
    def assurances(self) -> list[re.Pattern[str]]:
        """The compiled patterns of assurances, such as "nut-free"."""
        return [
            self.compile_pattern(assurance["pattern"]) for assurance in self._data["assurances"]
        ]

    def translate_subject(self, subject: str) -> str:
        """Apply the language's substitutions, which turn "coeliacs" into "gluten"."""
        for pattern, replacement in self._data["substitutions"].items():
            subject = re.sub(pattern, replacement, subject)
        return subject

    def get_pattern(self, key: str) -> re.Pattern[str]:
        """Return the compiled pattern of a top-level `key`."""
        return self.compile_pattern(self._data[key])

    def _compile(self, source: str) -> re.Pattern[str]:
        return re.compile(self._expand_macros(source))

    def _expand_macros(self, source: str) -> str:
        macros = self._data["macros"]
        return _MACRO.sub(
            lambda match: f"(?:{self._expand_macros(macros[match[1]])})",
            _LINE_BREAK.sub("", source),
        )


@cache
def load_grammars() -> tuple[WarningGrammar, ...]:
    """Load the grammar of every language."""
    paths = sorted(files("palate.ingredients").joinpath("data/warnings").iterdir(), key=str)
    return tuple(
        WarningGrammar(tomllib.loads(path.read_text("utf-8")))
        for path in paths
        if path.name.endswith(".toml")
    )


def normalize_text(text: str) -> str:
    """Convert `text` to the form that the patterns are written for."""
    text = fold_to_ascii(text).translate(_SEPARATORS).replace("&", " and ")
    return " ".join(_HYPHEN.sub(" ", text).split()).replace(" ,", ",")


def get_subject(match: re.Match[str]) -> str:
    """Join the `subject` groups of `match`."""
    return ", ".join(filter(None, match.groupdict().values()))
