"""Tests that a rollback needs confirmation to relax a verdict, and serves no outdated verdict."""

import json
import os
import pty

import pytest

from palate.catalog.analysis import compute_rules_hash
from palate.catalog.snapshot import Catalog
from palate.common.errors import ConflictError
from palate.storage.faults import DamagedSnapshotError
from palate.storage.snapshots import Snapshot, SnapshotPointer
from tests.support.damage import damage_published_file


def make_rows(*ingredients, **fields):
    curry = {"id": "curry", "title": "Curry", "ingredients": ["rice", *ingredients], **fields}
    return [curry, {"id": "dal", "title": "Dal", "ingredients": ["lentils"]}]


def list_recommended_ids(deployment, **profile):
    return sorted(deployment.start_api().create_diner(**profile).get_recommended_ids())


def test_removing_an_allergen_lists_the_dish_and_needs_the_flag(deployment, capsys):
    deployment.import_rows(make_rows())
    deployment.import_rows(make_rows("peanuts"))
    with pytest.raises(ConflictError, match=r"from 1 dish\. Nothing was changed; pass --yes"):
        deployment.run("catalog", "rollback")
    assert "Curry (curry): peanut contains -> not_found\n" in capsys.readouterr().err
    assert list_recommended_ids(deployment, allergens=["peanut"]) == ["dal"]

    deployment.run("catalog", "rollback", "--yes", "--json")
    assert json.loads(capsys.readouterr().out)["relaxed"] == [
        {"id": "curry", "title": "Curry", "verdicts": {"peanut": ["contains", "not_found"]}}
    ]
    assert list_recommended_ids(deployment, allergens=["peanut"]) == ["curry", "dal"]


@pytest.mark.parametrize(
    ("earlier_rows", "published_rows", "expected_change"),
    [
        (make_rows(), make_rows("glorpnik"), "sesame unknown -> not_found"),
        (make_rows(), make_rows(may_contain=["egg"]), "egg maybe -> not_found"),
        (make_rows("glorpnik"), make_rows("peanuts"), "peanut contains -> unknown"),
        (make_rows(), make_rows("pork"), "halal conflicts -> no_conflict"),
        (make_rows(diets=["vegan"]), make_rows(), "vegan no_conflict -> declared"),
    ],
)
def test_each_kind_of_relaxation_is_listed(
    local_deployment, capsys, earlier_rows, published_rows, expected_change
):
    local_deployment.import_rows(earlier_rows)
    local_deployment.import_rows(published_rows)
    with pytest.raises(ConflictError):
        local_deployment.run("catalog", "rollback")
    assert expected_change in capsys.readouterr().err


def test_a_stricter_catalog_needs_no_confirmation(local_deployment):
    local_deployment.import_rows(make_rows("peanuts"))
    local_deployment.import_rows(make_rows())
    local_deployment.run("catalog", "rollback")
    assert list_recommended_ids(local_deployment, allergens=["peanut"]) == ["dal"]


def test_a_terminal_is_asked(local_deployment, monkeypatch):
    local_deployment.import_rows(make_rows())
    local_deployment.import_rows(make_rows("peanuts"))
    controller, terminal = pty.openpty()
    with os.fdopen(controller, "wb", buffering=0) as keyboard, os.fdopen(terminal) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        keyboard.write(b"\ny\n")
        with pytest.raises(ConflictError):
            local_deployment.run("catalog", "rollback")
        local_deployment.run("catalog", "rollback")
    assert list_recommended_ids(local_deployment, allergens=["peanut"]) == ["curry", "dal"]


def test_a_refusal_leaves_no_rebuilt_snapshot(local_deployment, tmp_path):
    (tmp_path / "words.txt").write_text("glorpnik: peanuts")
    local_deployment.import_rows(make_rows())
    local_deployment.import_rows(make_rows("glorpnik"), "--vocabulary", tmp_path / "words.txt")
    with pytest.raises(ConflictError):
        local_deployment.run("catalog", "rollback")
    snapshot_store = local_deployment.app_context.catalog.snapshot_store
    assert snapshot_store.list_snapshot_times().keys() == snapshot_store.read_pointer().active_ids


def test_damaged_verdicts_cannot_be_compared_and_need_confirmation(local_deployment):
    local_deployment.import_rows(make_rows())
    local_deployment.import_rows(make_rows("peanuts"))
    damage_published_file(local_deployment.app_context.catalog.snapshot_store, "verdicts.npy")
    with pytest.raises(ConflictError, match="cannot list the dishes"):
        local_deployment.run("catalog", "rollback")
    local_deployment.run("catalog", "rollback", "--yes")
    assert local_deployment.start_api().call("GET", "/v1/health").ok


@pytest.mark.parametrize("name", ["verdicts.npy", "dishes.npy"])
def test_a_damaged_earlier_snapshot_is_rebuilt_or_refused(local_deployment, name):
    snapshot_store = local_deployment.app_context.catalog.snapshot_store
    local_deployment.import_rows(make_rows("peanuts"))
    earlier_file = snapshot_store.get_prefix(snapshot_store.read_pointer().current) + name
    local_deployment.import_rows(make_rows("peanuts", price=4))
    snapshot_store.blob_store.delete(earlier_file)
    if name == "dishes.npy":
        with pytest.raises(DamagedSnapshotError, match="was not published"):
            local_deployment.run("catalog", "rollback")
    else:
        local_deployment.run("catalog", "rollback")
    assert list_recommended_ids(local_deployment, allergens=["peanut"]) == ["dal"]


@pytest.mark.parametrize("command", ["rollback", "restore"])
def test_outdated_verdicts_are_never_published(local_deployment, tmp_path, monkeypatch, command):
    words, backup = tmp_path / "words.txt", tmp_path / "backup"
    with monkeypatch.context() as older_release:
        older_release.setattr("palate.catalog.analysis.compute_vocabulary_hash", lambda: "older")
        words.write_text("glorpnik: rice")
        local_deployment.import_rows(make_rows("glorpnik"), "--vocabulary", words)
        local_deployment.run("backup", backup)
    words.write_text("glorpnik: peanuts")
    local_deployment.import_rows(make_rows("glorpnik", price=4), "--vocabulary", words)
    snapshot_store, published_rules = local_deployment.app_context.catalog.snapshot_store, []
    swap = type(snapshot_store.blob_store).compare_and_swap

    def record_swap(files, name, expected, content):
        catalog = Catalog(Snapshot(snapshot_store, SnapshotPointer.decode(content).current))
        published_rules.append((catalog.manifest.rules, catalog.custom_vocabulary))
        swap(files, name, expected, content)

    monkeypatch.setattr(type(snapshot_store.blob_store), "compare_and_swap", record_swap)
    arguments = (
        ("catalog", "rollback") if command == "rollback" else ("restore", backup, "--overwrite")
    )
    local_deployment.run(*arguments)
    assert published_rules == [(compute_rules_hash(), "glorpnik: peanuts")]
    assert list_recommended_ids(local_deployment, allergens=["peanut"]) == ["dal"]


def test_a_restore_that_removes_an_allergen_needs_the_flag(local_deployment, tmp_path, capsys):
    local_deployment.import_rows(make_rows())
    local_deployment.run("backup", tmp_path / "backup")
    local_deployment.import_rows(make_rows("peanuts"))
    with pytest.raises(ConflictError, match="pass --yes"):
        local_deployment.run("restore", tmp_path / "backup", "--overwrite")
    assert "Curry (curry): peanut contains -> not_found" in capsys.readouterr().err
    assert list_recommended_ids(local_deployment, allergens=["peanut"]) == ["dal"]
    local_deployment.run("restore", tmp_path / "backup", "--overwrite", "--yes")
    assert list_recommended_ids(local_deployment, allergens=["peanut"]) == ["curry", "dal"]


@pytest.mark.parametrize("rows", [make_rows("mango"), make_rows(title="Mango curry")])
def test_removing_an_avoidable_food_needs_confirmation(local_deployment, capsys, rows):
    local_deployment.import_rows(make_rows())
    local_deployment.import_rows(rows)
    with pytest.raises(ConflictError, match="from 1 dish"):
        local_deployment.run("catalog", "rollback")
    assert "avoid mango excluded -> allowed" in capsys.readouterr().err
    assert list_recommended_ids(local_deployment, avoid=["mango"]) == ["dal"]
    local_deployment.run("catalog", "rollback", "--yes")
    assert list_recommended_ids(local_deployment, avoid=["mango"]) == ["curry", "dal"]


def test_damaged_term_index_needs_confirmation(local_deployment):
    local_deployment.import_rows(make_rows())
    local_deployment.import_rows(make_rows("mango"))
    damage_published_file(local_deployment.app_context.catalog.snapshot_store, "term_rows.npy")
    with pytest.raises(ConflictError, match="cannot list the dishes"):
        local_deployment.run("catalog", "rollback")
