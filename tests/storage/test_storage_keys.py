"""Tests for the registry of document types."""

import ast
import re

import pytest

from palate.repositories import storage_keys
from palate.repositories.storage_keys import (
    DOCUMENT_TYPES,
    RestorePolicy,
    UnregisteredDocumentTypeError,
    get_document_type,
    get_restore_policy,
)
from tests.support.template import ROOT

KEY_CONSUMERS = {"Document", "Deletion"}


def is_string_literal(node):
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str)
    return isinstance(node, ast.JoinedStr)


@pytest.mark.parametrize("key", [("new-type", "x"), ("diner#1", "now#new"), ("settings", "new")])
def test_an_unregistered_type_is_an_error(key):
    with pytest.raises(UnregisteredDocumentTypeError, match=f"pk='{key[0]}', sk='{key[1]}'"):
        get_document_type(*key)


def test_a_backup_document_of_an_unknown_type_gets_the_default_policy():
    assert get_restore_policy("new-type", "x") is RestorePolicy.COPY
    assert get_restore_policy("diner#1", "now#new") is RestorePolicy.DINER_LATEST


def test_no_type_shadows_another():
    for document_type in DOCUMENT_TYPES:
        ids = ["1"] * (document_type.pk + document_type.sk).count("*")
        assert get_document_type(*document_type.build_key(*ids)) is document_type


def test_build_key_rejects_a_wrong_id_count():
    with pytest.raises(ValueError, match="got 1"):
        storage_keys.DIETITIAN_CLIENT.build_key("dietitian-id")


def test_every_document_type_in_the_contract_is_registered():
    recording = (ROOT / "tests/contract/recorded/documents.txt").read_text("utf-8")
    keys = set(re.findall(r"^(?!SQLite)(\S+) (\S+): ", recording, re.MULTILINE))
    keys.remove(("cell#*", "*"))  # The recording masks the prefix of this sort key.
    keys |= {("cell#*", "wide#*"), ("cell#*", "narrow#*")}
    assert len(keys) > 25
    for key in keys:
        assert get_document_type(*key) in DOCUMENT_TYPES


def test_no_other_module_spells_a_key():
    patterns = " ".join(f"{entry.pk} {entry.sk}" for entry in DOCUMENT_TYPES)
    prefixes = tuple(re.findall(r"\w+#", patterns))
    violations = []
    for directory in ("functions", "layers", "infra"):
        for path in (ROOT / directory).rglob("*.py"):
            if path.name == "storage_keys.py":
                continue
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                match node:
                    case ast.Constant(str(value)) if value.startswith(prefixes):
                        violations.append(f"{path}:{node.lineno}")
                    case ast.Call(ast.Name(name), [pk, *_]) if name in KEY_CONSUMERS:
                        if is_string_literal(pk):
                            violations.append(f"{path}:{node.lineno}")
    assert violations == []
