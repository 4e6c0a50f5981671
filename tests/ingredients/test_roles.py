"""Tests that the keys of the word lists in the data files are valid roles."""

import copy

import pytest

from palate.ingredients import scanner
from palate.ingredients.word_lists import load_word_lists


@pytest.mark.parametrize(
    ("file_stem", "table_name"), [("words", "roles"), ("harmless", None), ("modifiers", "neutral")]
)
def test_a_list_whose_key_is_not_a_role_raises_at_load(monkeypatch, file_stem, table_name):
    lists = copy.deepcopy(load_word_lists(file_stem))
    table = lists[table_name] if table_name else lists
    table["hegde"] = "perhaps"
    monkeypatch.setattr(
        scanner,
        "load_word_lists",
        lambda name="words": lists if name == file_stem else load_word_lists(name),
    )
    with pytest.raises(ValueError, match=rf"{file_stem}\.toml: .* got 'hegde'"):
        scanner.TermScanner({}, {})
