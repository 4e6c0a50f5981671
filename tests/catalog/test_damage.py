"""Tests that a corrupt snapshot is detected, never served, and repaired by a command."""

import re
import subprocess
from pathlib import Path
from zipfile import ZipFile

import httpx
import numpy as np
import pytest

from palate.bootstrap import create_local_context
from palate.services.dish_lookup import get_dishes
from palate.storage.checksums import BLOCK_BYTES
from palate.storage.faults import DamagedSnapshotError
from palate.storage.snapshots import Snapshot
from tests.photos.photo_catalog import import_photo_catalog, install_photo_model
from tests.stack.test_calls import record_aws_calls
from tests.support.api import Api, DinerClient
from tests.support.catalogs import load_sample_dishes, publish_dishes
from tests.support.damage import (
    DAMAGE_KINDS,
    convert_to_legacy,
    damage_content,
    damage_file,
    damage_published_file,
    get_published_file,
    run_command,
)
from tests.support.server import PALATE
from tests.training.synthetic_ratings import MENU, generate_history, write_table

ROWS = [
    {"id": "satay", "title": "Satay", "ingredients": ["chicken", "peanuts"]},
    {"id": "pilaf", "title": "Pilaf", "ingredients": ["rice", "glorpnik"]},
    {"id": "dal", "title": "Dal", "ingredients": ["lentils", "zibblet"]},
]
ARCHIVES = sorted((Path(__file__).parents[1] / "stored").glob("*.zip"))


def import_with_vocabulary(deployment):
    """Return a diner who may eat only the dal, and that only with the operator's vocabulary."""
    words = deployment.directory / "words.txt"
    words.write_text("glorpnik: peanuts\nzibblet: rice\n")
    deployment.import_rows(ROWS, "--vocabulary", words)
    return deployment.start_api().create_diner(allergens=["peanut"])


def get_health(deployment):
    return deployment.start_api().call("GET", "/v1/health")


def request_recommendations(deployment, diner):
    return DinerClient(deployment.start_api(), diner.id, diner.token).call(
        "GET", "/recommendations"
    )


def assert_damage_is_detected(deployment, name):
    problem = get_health(deployment).expect_problem(503)
    assert name in problem
    commands = ["import FILE", "rollback"] if name == "dishes.npy" else ["rebuild"]
    assert re.findall("`palate catalog (.*?)`", problem) == commands
    with pytest.raises(DamagedSnapshotError, match=f"No backup .* `palate catalog {commands[0]}`"):
        deployment.run("backup", deployment.directory / "refused")
    assert not list(deployment.directory.glob("refused*"))


def assert_repaired(deployment, diner):
    assert get_health(deployment).ok["dishes"] == len(ROWS)
    assert [dish["id"] for dish in request_recommendations(deployment, diner).ok["dishes"]] == [
        "dal"
    ]


@pytest.mark.parametrize("kind", DAMAGE_KINDS)
def test_damage_to_any_file_is_detected_and_never_served(local_deployment, kind):
    deployment, snapshot_store = (
        local_deployment,
        local_deployment.app_context.catalog.snapshot_store,
    )
    diner = import_with_vocabulary(deployment)
    names = [
        *snapshot_store.blob_store.list_names(
            snapshot_store.get_prefix(snapshot_store.read_pointer().current)
        ),
        snapshot_store.pointer_file,
    ]
    assert len(names) > 30
    for name in names:
        content = snapshot_store.blob_store.read(name)
        if not content and kind != "missing":
            continue
        damage_file(snapshot_store.blob_store, name, kind)
        assert_damage_is_detected(deployment, Path(name).name)
        reply = request_recommendations(deployment, diner)
        if reply.status == 200:
            assert [dish["id"] for dish in reply.json["dishes"]] == ["dal"], name
        else:
            assert "is damaged" in reply.expect_problem(503), name
        snapshot_store.blob_store.write(name, content)
    assert_repaired(deployment, diner)


@pytest.mark.parametrize("command", ["import", "rebuild"])
def test_damage_to_any_file_is_repaired(local_deployment, capsys, command):
    deployment, snapshot_store = (
        local_deployment,
        local_deployment.app_context.catalog.snapshot_store,
    )
    diner = import_with_vocabulary(deployment)
    names = [
        *Snapshot(snapshot_store, snapshot_store.read_pointer().current).manifest.files,
        "manifest.json",
    ]
    for name in (*names, "pointer.json"):
        if (name, command) == ("dishes.npy", "rebuild"):
            continue
        damage_published_file(snapshot_store, name, "missing")
        if command == "import":
            deployment.import_rows(ROWS)
        else:
            deployment.run("catalog", "rebuild")
        assert re.search("repaired it|Rebuilt the catalog", capsys.readouterr().err), name
        assert_repaired(deployment, diner)
    assert not snapshot_store.read_pointer().earlier


def test_damage_on_s3_is_detected_and_repaired(aws_deployment):
    deployment, snapshot_store = aws_deployment, aws_deployment.app_context.catalog.snapshot_store
    diner = import_with_vocabulary(deployment)
    for name, kind in (
        ("verdicts.npy", "flipped"),
        ("vectors.npy", "truncated"),
        ("calendar.npy", "missing"),
        ("manifest.json", "flipped"),
        ("pointer.json", "truncated"),
    ):
        damage_published_file(snapshot_store, name, kind)
        assert_damage_is_detected(deployment, name)
        assert name in request_recommendations(deployment, diner).expect_problem(503)
        deployment.run("catalog", "rebuild")
        assert_repaired(deployment, diner)


def test_damaged_dishes_need_an_import_or_a_rollback(deployment):
    snapshot_store, diner = (
        deployment.app_context.catalog.snapshot_store,
        import_with_vocabulary(deployment),
    )
    for repair in (
        lambda: deployment.run("catalog", "rollback"),
        lambda: deployment.import_rows(ROWS),
    ):
        deployment.import_rows(ROWS[:2])
        damage_published_file(snapshot_store, "dishes.npy", "flipped")
        with pytest.raises(DamagedSnapshotError, match=r"Import the catalog again .* or roll back"):
            deployment.run("catalog", "rebuild")
        repair()
        assert_repaired(deployment, diner)


def test_a_lost_vocabulary_is_not_replaced_by_an_empty_one(local_deployment):
    deployment, snapshot_store = (
        local_deployment,
        local_deployment.app_context.catalog.snapshot_store,
    )
    diner = import_with_vocabulary(deployment)
    snapshot_store.delete(snapshot_store.read_pointer().current)
    with pytest.raises(DamagedSnapshotError, match="--vocabulary"):
        deployment.import_rows(ROWS)
    import_with_vocabulary(deployment)
    assert_repaired(deployment, diner)


def test_a_restored_pointer_does_not_undo_a_rollback(local_deployment):
    deployment, snapshot_store = (
        local_deployment,
        local_deployment.app_context.catalog.snapshot_store,
    )
    import_with_vocabulary(deployment)
    deployment.import_rows(ROWS[:2])
    deployment.run("catalog", "rollback")
    expected_pointer = snapshot_store.read_pointer()
    snapshot_store.blob_store.write(snapshot_store.pointer_file, b"")
    assert_damage_is_detected(deployment, "pointer.json")
    deployment.run("catalog", "rebuild")
    assert snapshot_store.read_pointer() == expected_pointer


def test_an_outdated_pointer_copy_is_not_trusted(local_deployment):
    deployment, snapshot_store = (
        local_deployment,
        local_deployment.app_context.catalog.snapshot_store,
    )
    diner = import_with_vocabulary(deployment)
    outdated_copy = snapshot_store.blob_store.read(snapshot_store.pointer_copy_file)
    deployment.import_rows(ROWS[:2])
    snapshot_store.blob_store.write(snapshot_store.pointer_copy_file, outdated_copy)
    damage_published_file(snapshot_store, "pointer.json")
    with pytest.raises(DamagedSnapshotError, match="Import the catalog again"):
        deployment.run("catalog", "rebuild")
    deployment.import_rows(ROWS)
    assert_repaired(deployment, diner)


@pytest.mark.parametrize("kind", ["truncated", "flipped"])
def test_a_warm_server_notices_a_change_to_a_mapped_file(local_deployment, tmp_path, kind):
    snapshot_store, diner = (
        local_deployment.app_context.catalog.snapshot_store,
        import_with_vocabulary(local_deployment),
    )
    assert diner.get_recommended_ids() == ["dal"] and diner.api.call("GET", "/v1/health").ok
    path = tmp_path / "data/files" / get_published_file(snapshot_store, "verdicts.npy")
    content = path.read_bytes()
    path.write_bytes(damage_content(content, kind))
    assert "verdicts.npy" in diner.call("GET", "/recommendations").expect_problem(503)
    assert "verdicts.npy" in diner.api.call("GET", "/v1/health").expect_problem(503)
    path.write_bytes(content)
    assert diner.get_recommended_ids() == ["dal"] and diner.api.call("GET", "/v1/health").ok


@pytest.mark.parametrize("kind", ["truncated", "flipped"])
def test_a_damaged_download_is_fetched_again(aws_deployment, kind):
    diner = import_with_vocabulary(aws_deployment)
    snapshot_store = diner.api.app_context.catalog.snapshot_store
    path = snapshot_store.blob_store.get_local_path(
        get_published_file(snapshot_store, "verdicts.npy")
    )
    content = path.read_bytes()
    for _ in ("before it is mapped", "while it is mapped"):
        path.write_bytes(damage_content(content, kind))
        assert diner.get_recommended_ids() == ["dal"]
        assert path.read_bytes() == content


def test_health_downloads_no_intact_column_and_requests_no_damaged_one_again(aws_deployment):
    diner = import_with_vocabulary(aws_deployment)
    _, calls = record_aws_calls(lambda: diner.api.call("GET", "/v1/health").ok)
    assert not [key for _, key in calls if str(key).endswith(".npy")]
    damage_published_file(aws_deployment.app_context.catalog.snapshot_store, "vectors.npy")
    diner.call("GET", "/recommendations").expect_problem(503)
    _, calls = record_aws_calls(lambda: diner.call("GET", "/recommendations").expect_problem(503))
    assert not [key for _, key in calls if str(key).endswith(".npy")]


def test_a_record_is_verified_in_whichever_blocks_it_spans(local):
    publish_dishes(local, load_sample_dishes())
    snapshot_store = local.catalog.snapshot_store
    name = get_published_file(snapshot_store, "dishes.npy")
    content = bytearray(snapshot_store.blob_store.read(name))
    content[BLOCK_BYTES] ^= 1
    snapshot_store.blob_store.write(name, bytes(content))
    dishes, failure_count = get_dishes(local), 0
    for row, expected_dish in zip(dishes.source_order, load_sample_dishes(), strict=True):
        try:
            assert dishes.get_dish(row) == expected_dish
        except DamagedSnapshotError:
            failure_count += 1
    assert 0 < failure_count < len(load_sample_dishes())


def test_damaged_vectors_are_fitted_again_from_cached_photo_vectors(local_deployment, colour_model):
    app_context = local_deployment.app_context
    import_photo_catalog(app_context, colour_model)
    expected_vectors = np.array(get_dishes(app_context).vectors)
    damage_published_file(app_context.catalog.snapshot_store, "vectors.npy")
    local_deployment.run("catalog", "rebuild")
    assert np.allclose(get_dishes(app_context).vectors, expected_vectors, atol=1e-5)
    assert app_context.catalog.get().manifest.photo_model == colour_model.name


def test_a_damaged_crowd_model_is_repaired_or_unpublished(deployment, capsys):
    snapshot_store = deployment.app_context.crowd.snapshot_store
    publish_dishes(deployment.app_context, MENU)
    deployment.run(
        "ratings", "import", write_table(deployment.directory / "r.csv", generate_history(30))
    )
    deployment.run("train")
    diner = deployment.start_api().create_diner()
    for name, expected_message in (
        ("manifest.json", "Repaired the damaged crowd data"),
        ("pointer.json", "Repaired the damaged crowd data"),
        ("keys.npy", "no longer served. Run `palate train`"),
    ):
        damage_published_file(snapshot_store, name, "flipped")
        assert_damage_is_detected(deployment, name)
        assert name in request_recommendations(deployment, diner).expect_problem(503)
        deployment.run("catalog", "rebuild")
        assert expected_message in capsys.readouterr().err
        assert get_health(deployment).ok and request_recommendations(deployment, diner).ok
    assert snapshot_store.read_pointer() is None


def test_a_damaged_photo_model_is_replaced(deployment, colour_model):
    snapshot_store = deployment.app_context.photo_model.snapshot_store
    earlier_id = install_photo_model(deployment.app_context, colour_model, ("pizza", "soup"))
    for repair in (
        lambda: install_photo_model(deployment.app_context, colour_model),
        lambda: deployment.run("catalog", "rebuild"),
    ):
        install_photo_model(deployment.app_context, colour_model)
        damage_published_file(snapshot_store, "weights.npy", "flipped")
        assert_damage_is_detected(deployment, "weights.npy")
        repair()
        assert get_health(deployment).ok["photos"]
    assert snapshot_store.read_pointer().current == earlier_id


def test_a_backup_leaves_out_a_damaged_earlier_snapshot(local_deployment, tmp_path, capsys):
    deployment, snapshot_store = (
        local_deployment,
        local_deployment.app_context.catalog.snapshot_store,
    )
    import_with_vocabulary(deployment)
    earlier_prefix = snapshot_store.get_prefix(snapshot_store.read_pointer().current)
    deployment.import_rows(ROWS[:2])
    damage_file(snapshot_store.blob_store, earlier_prefix + "dishes.npy", "truncated")
    deployment.run("backup", tmp_path / "backup")
    assert f"left out:\n  {earlier_prefix}" in capsys.readouterr().err


def test_a_backup_of_damaged_dishes_still_restores_its_diners(
    local_deployment, tmp_path, monkeypatch, capsys
):
    diner = import_with_vocabulary(local_deployment)
    damage_published_file(local_deployment.app_context.catalog.snapshot_store, "dishes.npy")
    with monkeypatch.context() as older_release:
        older_release.setattr(Snapshot, "verify", lambda snapshot: None)
        local_deployment.run("backup", tmp_path / "backup")
    run_command("restore", tmp_path / "backup", "--data", tmp_path / "new")
    assert "Import the catalog again" in capsys.readouterr().err
    assert create_local_context(tmp_path / "new").diners.load(diner.id)


def test_the_server_starts_with_damage_and_recovers(local_deployment, tmp_path):
    import_with_vocabulary(local_deployment)
    damage_published_file(local_deployment.app_context.catalog.snapshot_store, "dishes.npy")
    command = [PALATE, "serve", "--data", tmp_path / "data", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            health_url = re.search(r"http://\S+", server.stdout.readline())[0] + "/v1/health"
            assert httpx.get(health_url, timeout=60).status_code == 503
            local_deployment.import_rows(ROWS)
            assert httpx.get(health_url, timeout=60).status_code == 200
        finally:
            server.terminate()


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.stem)
def test_truncated_and_missing_columns_of_a_release_are_detected(
    archive, local_deployment, tmp_path
):
    with ZipFile(archive) as stored:
        stored.extractall(
            tmp_path / "data", [n for n in stored.namelist() if n.startswith("files/")]
        )
    deployment, files = local_deployment, local_deployment.app_context.files
    assert get_health(deployment).ok
    for name in [name for name in files.list_names("") if name.endswith(".npy")]:
        content = files.read(name)
        for kind in ("truncated", "missing"):
            damage_file(files, name, kind)
            assert Path(name).name in get_health(deployment).expect_problem(503)
            files.write(name, content)
    damage_published_file(deployment.app_context.catalog.snapshot_store, "verdicts.npy")
    damage_published_file(deployment.app_context.catalog.snapshot_store, "pointer.json")
    deployment.run("catalog", "rebuild")
    assert get_health(deployment).ok
    assert deployment.app_context.catalog.get().snapshot.has_checksums


def test_a_missing_column_of_a_release_is_not_taken_for_an_older_format(local):
    publish_dishes(local, MENU)
    convert_to_legacy(local.catalog.snapshot_store, without=["calendar.npy"])
    assert "calendar.npy" in Api(local).create_diner().call(
        "GET", "/recommendations"
    ).expect_problem(503)


def test_damaged_dishes_are_reported_before_derived_columns(local_deployment):
    import_with_vocabulary(local_deployment)
    for name in ("calendar.npy", "dishes.npy"):
        damage_published_file(
            local_deployment.app_context.catalog.snapshot_store, name, "truncated"
        )
    assert_damage_is_detected(local_deployment, "dishes.npy")
