"""Apply the rules and assurances of one or more languages to one sentence."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from palate.ingredients.vocabulary import Vocabulary
from palate.ingredients.warning_parser.grammar import (
    RuleEffect,
    RuleFallback,
    WarningGrammar,
    WarningRule,
    get_subject,
)
from palate.ingredients.warning_parser.results import NO_FINDINGS, WarningFindings
from palate.ingredients.warning_parser.subjects import SubjectResolver

# Replaces a match, so that the words around it do not join into one name.
_MATCH_REPLACEMENT = " , "
_MAX_HEDGE_DISTANCE_CHARS = 120
_LABEL_SEPARATOR = re.compile(r"[,;|/]")
_MAX_LABEL_WORDS = 3


class _Assurance(NamedTuple):
    match: re.Match[str]
    grammar: WarningGrammar
    # True for "is nut-free", and false for "nut-free pesto".
    is_about_dish: bool


class SentenceParser:
    """Parses a normalised sentence: warnings first, then assurances, then "contains"."""

    def __init__(
        self, sentence: str, grammars: Sequence[WarningGrammar], vocabulary: Vocabulary
    ) -> None:
        self._resolvers = {grammar: SubjectResolver(grammar, vocabulary) for grammar in grammars}
        self._sentence = sentence
        self.remainder = sentence
        self._findings = NO_FINDINGS
        # The findings that apply if any sentence of the text retracts its assurances.
        self._findings_if_retracted = NO_FINDINGS
        self.retracts_assurances = False
        self._has_dish_assurance = False
        self._has_ignored_phrase = False
        self._qualifiers: list[str] = []
        # The findings that apply unless the sentence is a plain assurance.
        self._findings_unless_plain = NO_FINDINGS

        self._apply_rules(after_assurances=False)
        self._apply_assurances()
        self._apply_rules(after_assurances=True)
        self._apply_fail_safe()
        if self.has_statement and not self._findings.is_unknown and not self._has_remaining_food():
            for resolver in self._resolvers.values():
                self.remainder = resolver.remove_foreign_filler(self.remainder)

    def get_findings(self, is_retracted: bool) -> WarningFindings:
        """Return the findings, which include the sentence's assurances if `is_retracted`."""
        return self._findings | self._findings_if_retracted if is_retracted else self._findings

    @property
    def has_statement(self) -> bool:
        """Whether the sentence has a warning, an assurance, a retraction or an ignored phrase."""
        is_harmless = self._has_dish_assurance or self._has_ignored_phrase
        return bool(self._findings) or is_harmless or self.retracts_assurances

    @property
    def unqualified_remainder(self) -> str:
        """The remainder without qualifiers such as "gluten-free"."""
        text = self.remainder
        for qualifier in dict.fromkeys(self._qualifiers):
            text = text.replace(qualifier, _MATCH_REPLACEMENT)
        return text

    def is_remainder_filler(self) -> bool:
        """Return whether the remainder has only hedges and words that name no food."""
        if self._has_remaining_food():
            return False
        text = self.remainder
        for grammar in self._resolvers:
            patterns = [grammar.get_pattern(key) for key in ("strong_hedge", "weak_hedge")]
            patterns += [
                rule.pattern for rule in grammar.rules if rule.effect is RuleEffect.UNKNOWN
            ]
            for pattern in patterns:
                text = pattern.sub(_MATCH_REPLACEMENT, text)
        return any(resolver.is_filler(text) for resolver in self._resolvers.values())

    def _has_remaining_food(self) -> bool:
        return any(resolver.find_foods(self.remainder) for resolver in self._resolvers.values())

    def _apply_rules(self, after_assurances: bool) -> None:
        for grammar, resolver in self._resolvers.items():
            for rule in grammar.rules:
                is_enabled = self._has_dish_assurance or not rule.requires_assurance
                is_enabled &= rule.after_assurances == after_assurances
                if is_enabled and rule.is_applicable(self.remainder):
                    apply_match = partial(self._apply_match, rule, resolver)
                    self.remainder = rule.pattern.sub(apply_match, self.remainder)

    def _apply_match(
        self, rule: WarningRule, resolver: SubjectResolver, match: re.Match[str]
    ) -> str:
        """Record the findings of `match`, and return the text that replaces it."""
        if rule.effect is RuleEffect.IGNORE:
            self._has_ignored_phrase = True
            return _MATCH_REPLACEMENT
        if rule.effect is RuleEffect.UNKNOWN:
            self._findings |= WarningFindings(is_unknown=True)
            # The match can span other statements, such as a warning.
            return _MATCH_REPLACEMENT if resolver.is_filler(match[0]) else match[0]
        subject = get_subject(match)
        findings = resolver.resolve_subject(subject, rule.effect, rule.is_list)
        if not findings:
            self.retracts_assurances |= rule.fallback is RuleFallback.ASSURANCES
            if rule.fallback is RuleFallback.ALL_ALLERGENS:
                self._findings |= WarningFindings(may_contain_any_allergen=True)
            # A later rule may still find a subject in the match.
            return match[0]
        self._findings |= findings
        is_kept = rule.effect is RuleEffect.CONTAINS and not resolver.is_food_list(subject)
        return match[0] if is_kept else _MATCH_REPLACEMENT

    def _apply_assurances(self) -> None:
        text, pieces, position = self.remainder, [], 0
        for assurance in self._find_assurances(text):
            match, resolver = assurance.match, self._resolvers[assurance.grammar]
            doubt = resolver.resolve_subject(get_subject(match), RuleEffect.DOUBT)
            if not doubt:
                # "Keine Angabe" has the form of an assurance, but names no food.
                continue
            if is_hedged := self._is_hedged(assurance):
                self._findings |= doubt
            self._findings_if_retracted |= doubt
            if self._is_unverified_claim(assurance):
                self._findings_unless_plain |= doubt
            self._has_dish_assurance |= assurance.is_about_dish
            if assurance.is_about_dish or is_hedged or resolver.has_food_term(match[0]):
                pieces += [text[position : match.start()], _MATCH_REPLACEMENT]
                position = match.end()
            else:
                self._qualifiers.append(match[0])
        self.remainder = "".join(pieces) + text[position:]

    def _is_unverified_claim(self, assurance: _Assurance) -> bool:
        """Return whether `assurance` names a restriction and could be about the whole dish."""
        match = assurance.match
        if not assurance.grammar.get_pattern("restriction").search(match[0]):
            return False
        if assurance.is_about_dish:
            return match[0].strip() not in self._labels
        return not any(
            resolver.has_food_at(match.string, match.end()) for resolver in self._resolvers.values()
        )

    def _apply_fail_safe(self) -> None:
        """Doubt each restriction that neither a rule nor a plain assurance accounts for."""
        text = self.unqualified_remainder
        if self._findings_unless_plain and not self._is_plain(text):
            self._findings |= self._findings_unless_plain
        for grammar, resolver in self._resolvers.items():
            for match in grammar.get_pattern("unparsed_claim").finditer(text):
                self._findings |= resolver.resolve_subject(get_subject(match), RuleEffect.DOUBT)
            if not grammar.get_pattern("risk_word").search(text):
                continue
            if grammar.get_pattern("allergy").search(text) and not self._findings:
                self._findings |= WarningFindings(is_unknown=True)
            names = ", ".join(grammar.compile_pattern(r"\b{allergen}\b").findall(text))
            if not self._is_plain(text):
                self._findings |= WarningFindings(may_contain=resolver.find_foods(names))

    def _is_plain(self, text: str) -> bool:
        """Return whether no word of `text` could negate or limit an assurance."""
        for grammar in self._resolvers:
            text = grammar.get_pattern("plain_phrase").sub(_MATCH_REPLACEMENT, text)
        return any(resolver.is_plain(text) for resolver in self._resolvers.values())

    def _find_assurances(self, text: str) -> Iterator[_Assurance]:
        """Yield the leftmost longest assurances, without overlaps."""
        by_span = defaultdict(list)
        for grammar in self._resolvers:
            predicate_end = grammar.get_pattern("predicate_end")
            for match in (
                match for pattern in grammar.assurances for match in pattern.finditer(text)
            ):
                is_about_dish = bool(predicate_end.match(text, match.end()))
                by_span[match.span()].append(_Assurance(match, grammar, is_about_dish))
        position = 0
        for start, end in sorted(by_span, key=lambda span: (span[0], -span[1])):
            if start >= position:
                position = end
                # Languages share words such as "vegan", which may qualify a food in one of them.
                yield min(by_span[start, end], key=lambda assurance: assurance.is_about_dish)

    def _is_hedged(self, assurance: _Assurance) -> bool:
        match = assurance.match
        before = match.string[max(0, match.start() - _MAX_HEDGE_DISTANCE_CHARS) : match.start()]
        if self._has_strong_hedge or self._matches_any("adjacent_hedge", before):
            return True
        if not assurance.is_about_dish:
            return False
        trailing_hedges = (grammar.get_pattern("trailing_hedge") for grammar in self._resolvers)
        return (
            self._has_weak_hedge
            or self._matches_any("leading_hedge", before)
            or any(hedge.match(match.string, match.end()) for hedge in trailing_hedges)
        )

    @cached_property
    def _labels(self) -> frozenset[str]:
        """The items of a sentence that is a list of labels, such as "vegan, low carb"."""
        items = frozenset(item.strip() for item in _LABEL_SEPARATOR.split(self._sentence))
        is_list = all(len(item.split()) <= _MAX_LABEL_WORDS for item in items)
        has_limiter = self._matches_any("limiter", self._sentence)
        return items if is_list and not has_limiter else frozenset()

    @cached_property
    def _has_strong_hedge(self) -> bool:
        return self._matches_any("strong_hedge", self._sentence)

    @cached_property
    def _has_weak_hedge(self) -> bool:
        return self._matches_any("weak_hedge", self._sentence)

    def _matches_any(self, key: str, text: str) -> bool:
        """Return whether any language's pattern for `key` occurs in `text`."""
        return any(grammar.get_pattern(key).search(text) for grammar in self._resolvers)
