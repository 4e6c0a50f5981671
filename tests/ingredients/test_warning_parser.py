"""Tests for the warning parser's prefilter, remainder and context across sentences."""

import time

import pytest

from palate.ingredients import vocabulary as vocabulary_module
from palate.ingredients.vocabulary import Vocabulary, compute_vocabulary_hash
from palate.ingredients.warning_parser import parse_warnings
from palate.ingredients.warning_parser.grammar import load_grammars
from palate.ingredients.warning_parser.parser import apply_grammars
from palate.ingredients.warning_parser.prefilter import select_grammars
from tests.support.warning_sentences import expand_label, load_sentences, summarize_assessment


def test_the_prefilter_loses_no_findings():
    vocabulary = Vocabulary.load("")
    for sentence, _ in load_sentences():
        unfiltered = apply_grammars(sentence, load_grammars(), vocabulary)
        assert parse_warnings(sentence, vocabulary).findings == unfiltered.findings, sentence


@pytest.mark.parametrize(
    "step",
    [
        "Cook until the onions are no longer crisp, but do not let them brown.",
        "You can process the herbs in a food processor, then season with kosher salt.",
        "Drain on kitchen paper and store in an airtight container.",
    ],
)
def test_the_prefilter_skips_an_ordinary_step(step):
    assert select_grammars(step) == []


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Nut-free. Except at weekends.", "nuts?"),
        ("Vegan. We cannot guarantee that it is sesame-free.", "sesame?"),
        ("May contain:\nsesame,\nmustard", "sesame? mustard?"),
        ("Not suitable for freezing", ""),
        ("Our peanut-free status is under review", "peanut?"),
        ("We make no gluten-free claim for this item", "gluten?"),
        ("Nur bedingt vegetarisch", "vegetarian? vegan?"),
        ("Allergenangaben ohne Gewähr", "unknown"),
        ("Summer rice salad - gluten free", ""),
        ("Veganer Eintopf", ""),
        ("Vegan, Low carb, Italian", ""),
        ("Please tell us about any allergy before you order", ""),
    ],
)
def test_a_description_is_read_in_context(judge, text, label):
    assert summarize_assessment(judge("rice", description=text)) == expand_label(label)


@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("200 g rice (packed in a factory that handles peanuts)", "peanut?"),
        ("200 g rice (safe for people with a peanut allergy)", ""),
        ("200 g rice, may contain peanuts", "peanut?"),
        ("2 eggs (suitable for people with a peanut allergy)", "egg"),
    ],
)
def test_a_statement_beside_an_ingredient(judge, line, label):
    assert summarize_assessment(judge(line)) == expand_label(label)


def test_an_allergen_with_a_risk_word_is_a_warning():
    assert parse_warnings("Sesame hazard", Vocabulary.load("")).findings.may_contain == {"sesame"}


def test_a_warning_names_a_food_of_the_operators_vocabulary(judge):
    assessment = judge("rice", description="May contain zorble", own="zorble: sesame")
    assert summarize_assessment(assessment) == expand_label("sesame?")


@pytest.mark.parametrize("phrase", ["vegan, ", "nut, ", "no nuts, ", "(nut ", "nicht für "])
def test_the_longest_paragraph_is_parsed_without_exponential_backtracking(phrase):
    start_seconds = time.process_time()
    parse_warnings((phrase * 5_000)[:19_980] + " not nut free", Vocabulary.load(""))
    assert time.process_time() - start_seconds < 10


@pytest.mark.parametrize("name", ["warning_parser/parser.py", "data/warnings/fr.toml"])
def test_the_vocabulary_stamp_covers_subdirectories(monkeypatch, tmp_path, name):
    monkeypatch.setattr(vocabulary_module, "_PACKAGE", tmp_path)
    original_stamp = compute_vocabulary_hash()
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text("# changed")
    assert compute_vocabulary_hash() != original_stamp
