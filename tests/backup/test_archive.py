"""Tests for the backup file format, and for input that is rejected before any write."""

import random
import sqlite3
import stat
import tracemalloc
from contextlib import closing

import pytest

from palate.bootstrap import create_aws_context, create_local_context
from palate.common.errors import InvalidInputError, UnavailableError
from palate.services.dish_lookup import get_dishes
from palate.storage.documents import Document
from palate_batch.backup.archive import BackupArchive, BackupMetadata
from palate_batch.backup.saving import create_backup
from tests.backup.scenario import add_rating_history, dump_storage, run_command
from tests.support.api import Api
from tests.support.catalogs import load_sample_dishes, publish_dishes


def test_it_is_private_and_alone(saved):
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert sorted(path.name for path in saved.parent.iterdir()) == ["monday", "old"]


def test_a_backup_refuses_what_would_lose_data(saved, tmp_path):
    before, old = saved.read_bytes(), tmp_path / "old"
    create_local_context(tmp_path / "empty")
    for cause, line in {
        "exists": (saved, "--data", old),
        "no installation": (saved, "--replace", "--data", tmp_path / "typo"),
        "nothing here": (saved, "--replace", "--data", tmp_path / "empty"),
        "outside": (old / "palate.db", "--replace", "--data", old),
        "folder that exists": (tmp_path / "no" / "file", "--data", old),
        "only one": (tmp_path / "file", "--table", "t", "--data", old),
    }.items():
        with pytest.raises(InvalidInputError, match=cause):
            run_command("backup", *line)
    assert saved.read_bytes() == before
    assert not list(tmp_path.glob("*.part"))


def test_a_damaged_file_changes_nothing(saved, tmp_path):
    whole, rng = saved.read_bytes(), random.Random(0)
    offsets = [whole.index(b"peanut"), whole.index(b"\xff" * 999), whole.index(b"diner#"), 100]
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in offsets]
    cut = [whole[: rng.randrange(100, len(whole))] for _ in range(4)]
    for content in (*flipped, *cut, whole[:-4096], b"", b"id,title\n"):
        saved.write_bytes(content)
        with pytest.raises(InvalidInputError, match=r"damaged|not a file that"):
            run_command("restore", saved, "--data", tmp_path / "new")
    with pytest.raises(InvalidInputError, match="not a file that"):
        run_command("restore", tmp_path / "old" / "palate.db", "--data", tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_newer_format_is_refused_by_name(clinic, saved, tmp_path):
    with closing(sqlite3.connect(saved)) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(InvalidInputError, match="format 2, from a newer release"):
        run_command("restore", saved, "--data", tmp_path / "new")

    with BackupArchive.create(saved, BackupMetadata(made=0, release="99.0.0")):
        pass
    with pytest.raises(InvalidInputError, match=r"from Palate 99\.0\.0"):
        run_command("restore", saved, "--data", tmp_path / "new")

    documents = clinic.app_context.documents
    profile = documents.get(f"diner#{clinic.ben.id}", "now#profile")
    documents.commit(profile._replace(body='{"format": 99}'))
    run_command("backup", saved, "--replace", "--data", tmp_path / "old")
    with pytest.raises(UnavailableError, match="format 99"):
        run_command("restore", saved, "--data", tmp_path / "new")
    assert dump_storage(create_local_context(tmp_path / "new")) == ([], {})


@pytest.mark.parametrize("name", ["../outside", "/outside", "photos/../../outside", "a\\b"])
def test_no_file_is_written_outside_the_installation(tmp_path, name):
    with BackupArchive.create(tmp_path / "file", BackupMetadata(made=0)) as archive:
        archive.add_file(name, [b"x"])
    with pytest.raises(InvalidInputError, match="outside the installation"):
        BackupArchive.open_verified(tmp_path / "file")


def test_a_stray_object_in_the_bucket_makes_no_backup_that_cannot_be_restored(on_aws, tmp_path):
    on_aws.files.write("folder/", b"")
    on_aws.files.write("folder/notes", b"x")
    assert (
        create_backup(
            on_aws.documents, on_aws.files, tmp_path / "file", BackupMetadata(made=0)
        ).files
        == 1
    )
    on_aws.files.write("folder/../../notes", b"x")
    with pytest.raises(InvalidInputError, match="could not be restored"):
        create_backup(on_aws.documents, on_aws.files, tmp_path / "file", BackupMetadata(made=0))


def test_memory_does_not_grow_with_the_data(local, tmp_path):
    Api(local).create_diner()
    run_command("backup", tmp_path / "first", "--data", tmp_path / "data")  # Load modules first.
    run_command("restore", tmp_path / "first", "--dry-run", "--data", tmp_path / "new")
    for number in range(40):
        local.documents.commit(*(Document(f"p{number}-{n}", "s", "z" * 4000) for n in range(100)))
    local.files.write("large/file", bytes(16_000_000))
    tracemalloc.start()
    run_command("backup", tmp_path / "file", "--data", tmp_path / "data")
    run_command("restore", tmp_path / "file", "--data", tmp_path / "new")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12_000_000
    assert dump_storage(create_local_context(tmp_path / "new")) == dump_storage(local)


def test_a_diner_who_changes_during_a_scan_is_saved_as_of_one_moment(on_aws, tmp_path):
    """Scan with a page size of 1, so that the scan sees each transaction only partially."""
    diner, pages = Api(on_aws).create_diner(), []
    writer = create_aws_context("palate", "palate")

    def write_between_pages(params, **_):
        params["Limit"] = 1
        pages.append(1)
        if len(pages) % 3 == 0 and len(pages) < 20:
            add_rating_history(writer, diner.id, 300)

    on_aws.documents._client.meta.events.register(
        "provide-client-params.*.Scan", write_between_pages
    )
    create_backup(on_aws.documents, None, tmp_path / "file", BackupMetadata(made=0))
    run_command("restore", tmp_path / "file", "--nothing-newer", "--data", tmp_path / "new")
    records = create_local_context(tmp_path / "new").diners
    restored = records.require(diner.id)
    assert len(records.load_past_events(restored)) == restored.feedback.past
    assert restored.feedback == writer.diners.require(diner.id).feedback


def test_an_import_during_a_backup_leaves_it_a_whole_catalog(local, tmp_path, monkeypatch):
    publish_dishes(local, load_sample_dishes()[:5])
    fetch, imports = local.files.get_local_path, []

    def fetch_after_import(name):
        if not imports:
            imports.append(1)
            publish_dishes(create_local_context(tmp_path / "data"), load_sample_dishes()[:9])
        return fetch(name)

    monkeypatch.setattr(local.files, "get_local_path", fetch_after_import)
    create_backup(local.documents, local.files, tmp_path / "file", BackupMetadata(made=0))
    run_command("restore", tmp_path / "file", "--data", tmp_path / "new")
    assert list(get_dishes(create_local_context(tmp_path / "new"))) == load_sample_dishes()[:5]


def test_the_next_backup_deletes_what_a_killed_one_left(clinic, tmp_path):
    directory, file = tmp_path / "old", tmp_path / "file"
    (tmp_path / "file.0123abcd.part").write_bytes(b"half")
    (tmp_path / "file.mine.part").touch()
    run_command("backup", file, "--data", directory)
    assert sorted(path.name for path in tmp_path.glob("file*")) == ["file", "file.mine.part"]
