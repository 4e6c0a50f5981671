"""Tests for which data a restore recovers and which it must not."""

import random
import shutil
import time

import pytest

from palate.bootstrap import create_local_context
from palate.common.errors import ConflictError, InvalidInputError
from palate.repositories.operator_keys import revoke_key
from palate.repositories.webhooks import (
    WebhookSettings,
    load_webhook_settings,
    update_webhook_settings,
)
from palate.storage.documents import Deletion
from palate.storage.sqlite import SqliteDocumentStore
from palate_batch.catalog.jobs import rebuild_catalog, rollback_catalog
from tests.backup.scenario import (
    add_rating_history,
    dump_storage,
    publish_collaborative_snapshot,
    run_command,
)
from tests.support.api import Api
from tests.support.catalogs import load_sample_dishes, publish_dishes
from tests.venues.scenario import OperatorClient, build_beacon, find_nearby_venues


@pytest.fixture
def restored(clinic, saved, tmp_path):
    def restore_backup(*flags, into="new"):
        report = run_command("restore", saved, "--data", tmp_path / into, *flags)
        return clinic.with_context(create_local_context(tmp_path / into)), report

    return restore_backup


@pytest.fixture(params=["in place", "overwriting", "old folder", "named folder", "later backup"])
def restore_with_newer_state(request, restored, tmp_path):
    """Return a restore function for each mode that has access to state newer than the backup."""

    def restore_with_newer_state():
        old = tmp_path / "old"
        match request.param:
            case "in place":
                return restored(into="old")
            case "overwriting":
                return restored("--overwrite", into="old")
            case "named folder":
                return restored("--newer", shutil.copytree(old, tmp_path / "moved"))
            case "later backup":
                run_command("backup", tmp_path / "tuesday", "--data", old)
                shutil.rmtree(old)
                return restored("--newer", tmp_path / "tuesday")
        return restored()

    return restore_with_newer_state


def delete_partitions(app_context, prefix):
    for document in list(app_context.documents.scan()):
        if document.pk.startswith(prefix):
            app_context.documents.commit(Deletion(document.pk, document.sk))


def test_everything_comes_back_and_a_second_restore_changes_nothing(clinic, restored):
    new, report = restored()
    assert (report["diners"], report["unconfirmed"]) == ({"added": 2}, 0)
    state = dump_storage(new.app_context)
    assert state[1] == dump_storage(clinic.app_context)[1]
    assert restored("--overwrite")[1]["diners"] == {"kept": 2}
    assert dump_storage(new.app_context) == state
    assert new.get_visible_state() == clinic.get_visible_state()
    assert [document.sk for document in new.app_context.documents.query("new-kind")] == [
        "about",
        "plain",
    ]
    assert len(rollback_catalog(new.app_context.files).dishes) == 40


def test_a_dry_run_says_the_same_and_changes_nothing(restored):
    new, report = restored("--dry-run")
    assert dump_storage(new.app_context) == ([], {})
    assert restored()[1] == report


def test_nothing_of_an_erased_diner_comes_back(clinic, restore_with_newer_state):
    clinic.ada.call("DELETE").ok  # noqa: B018
    delete_partitions(clinic.app_context, "new-kind")
    new, report = restore_with_newer_state()
    documents = list(new.app_context.documents.scan())
    assert report["diners"]["erased"] == 1
    assert not [document for document in documents if clinic.ada.id in repr(document)]
    assert not [
        document
        for document in documents
        if document.pk.startswith("user#") or document.pk == "study"
    ]
    assert new.ben.get("/profile")["diets"] == ["vegan"]
    assert new.app_context.diners.was_erased(clinic.ada.id)


def test_a_crowd_model_that_learnt_from_the_erased_stays_out(clinic, saved, restored, tmp_path):
    publish_collaborative_snapshot(clinic.app_context)
    run_command("backup", saved, "--replace", "--data", tmp_path / "old")
    assert "crowd" in restored(into="before")[1]["published"]
    clinic.ben.call("DELETE").ok  # noqa: B018
    new, report = restored()
    assert report["crowd_left_out"]
    assert not list(new.app_context.files.list_names("crowd/"))


def test_what_was_revoked_stays_so_and_a_newer_allergy_stays(clinic, restore_with_newer_state):
    documents = clinic.app_context.documents
    revoke_key(documents, clinic.spare_key.split("_")[2])
    update_webhook_settings(documents, lambda _: WebhookSettings(secrets=("rotated",)))
    clinic.ada.call("DELETE", f"/grants/{clinic.grant}").ok  # noqa: B018
    clinic.ada.call("PUT", "/location-sharing", {"enabled": False}).ok  # noqa: B018
    clinic.ada.call("PUT", "/study", {"consent": False}).ok  # noqa: B018
    clinic.ada.update_profile(allergens=["peanut", "milk"])
    token = clinic.call("POST", f"/v1/dietitians/{clinic.dietitian['id']}/token").ok["token"]
    new, report = restore_with_newer_state()
    assert new.check_credentials() == {"key"}
    assert [message.split()[-1] for message in report["access_withheld"]] == ["spare"]
    assert new.ada.get("/profile")["allergens"] == ["peanut", "milk"]
    assert not new.ada.get("/location-sharing")["enabled"]
    assert new.call("GET", "/v1/admin/study").ok["participants"] == 0
    clients = f"/v1/dietitians/{clinic.dietitian['id']}/clients"
    assert new.call("GET", clients, None, token).ok["clients"] == []
    new.call("GET", clients, None, clinic.dietitian["token"]).expect_problem(401)
    assert load_webhook_settings(new.app_context.documents).secrets == ("rotated",)


def test_with_nothing_newer_the_operator_has_to_say_so_and_to_vouch(clinic, restored, tmp_path):
    before = clinic.get_visible_state()
    shutil.rmtree(tmp_path / "old")
    other_diner = Api(create_local_context(tmp_path / "old")).create_diner()
    for into in ("new", "old"):
        with pytest.raises(ConflictError, match="--nothing-newer"):
            restored("--merge", into=into)
    with pytest.raises(InvalidInputError, match="in common"):
        restored("--newer", tmp_path / "old")
    assert dump_storage(create_local_context(tmp_path / "new")) == ([], {})
    assert other_diner.get("/profile")

    assert restored("--nothing-newer")[1]["unconfirmed"] == 2
    new, report = restored()
    assert (new.check_credentials(), len(report["access_withheld"])) == (set(), 4)
    assert new.ada.get("/grants") == {"grants": []}
    assert not new.ada.get("/location-sharing")["enabled"]
    assert new.ada.get("/profile")["allergens"] == ["peanut"]
    new, report = restored("--with-access")
    assert len(report["access_restored"]) == 4
    assert new.get_visible_state() == before


def test_a_diner_who_has_expired_since_stays_away(clinic, restored, monkeypatch):
    later = time.time() + 500 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert restored()[1]["diners"] == {"added": 1, "expired": 1}


def test_an_older_backup_is_no_witness(saved, tmp_path):
    run_command("backup", tmp_path / "tuesday", "--data", tmp_path / "old")
    with pytest.raises(InvalidInputError, match="not newer"):
        run_command("restore", tmp_path / "tuesday", "--newer", saved, "--data", tmp_path / "new")


def test_lost_documents_and_files_are_mended_in_place(clinic, restored):
    before, app_context = clinic.get_visible_state(), clinic.app_context
    for prefix in (f"diner#{clinic.ben.id}", "user#", "study", "dietitian#", "venue#"):
        delete_partitions(app_context, prefix)
    app_context.documents.commit(Deletion(f"diner#{clinic.ada.id}", "now#quiz"))
    for name in list(app_context.files.list_names("catalog/snapshots/")):
        app_context.files.delete(name)
    new, report = restored(into="old")
    assert (report["diners"], report["unconfirmed"]) == ({"added": 1, "mended": 1}, 1)
    assert new.get_visible_state() == before


def test_only_overwriting_takes_back_history_and_the_catalog(clinic, restored):
    app_context = clinic.app_context
    add_rating_history(app_context, clinic.ada.id, 700)
    publish_dishes(app_context, load_sample_dishes()[:60])
    rebuild_catalog(app_context.files, "glorpnik: peanut")
    OperatorClient(Api(app_context)).serve("mensa", [{"id": "pho", "title": "Pho"}])
    state = dump_storage(app_context)
    assert restored(into="old")[1]["kept"] == ["catalog"]
    assert dump_storage(app_context) == state

    new, _ = restored("--overwrite", into="old")
    assert app_context.diners.require(clinic.ada.id).feedback.event_count == 900
    assert len(new.call("GET", "/v1/venues/mensa/menu").ok["dishes"]) == 4
    catalog = new.app_context.catalog.get()
    assert (len(catalog.dishes), catalog.custom_vocabulary) == (80, "glorpnik: peanut")
    add_rating_history(app_context, clinic.ada.id, 700)
    assert app_context.diners.require(clinic.ada.id).feedback.event_count == 1600


def test_an_installation_that_is_behind_the_backup_is_refused(clinic, saved, restored, tmp_path):
    new, _ = restored()
    new.ada.update_profile(allergens=["egg"])
    run_command("backup", saved, "--replace", "--data", tmp_path / "new")
    state = dump_storage(clinic.app_context)
    with pytest.raises(ConflictError, match="older state"):
        restored(into="old")
    assert dump_storage(clinic.app_context) == state


def test_an_erasure_that_only_a_later_backup_knows_is_made_up_for(clinic, restored, tmp_path):
    restored()
    clinic.ada.call("DELETE").ok  # noqa: B018
    run_command("backup", tmp_path / "tuesday", "--data", tmp_path / "old")
    new, report = restored("--newer", tmp_path / "tuesday")
    assert report["erased_here"] == 1
    new.ada.call("GET", "/profile").expect_problem(401)


def test_a_user_id_and_a_beacon_stay_with_their_newer_owners(clinic, restored):
    delete_partitions(clinic.app_context, (f"diner#{clinic.ada.id}", "user#"))
    again = clinic.call("POST", "/v1/admin/diners", {"user_id": "ada"}).ok["id"]
    clinic.call("DELETE", "/v1/venues/mensa").ok  # noqa: B018
    OperatorClient(clinic.ada.api).open("bistro")
    new, report = restored(into="old")
    assert (report["diners"]["superseded"], len(report["venues_left_out"])) == (1, 1)
    assert new.call("POST", "/v1/admin/diners", {"user_id": "ada"}).ok["id"] == again
    assert find_nearby_venues(new.ben, beacons=[build_beacon(1, rssi=-50)])[0]["id"] == "bistro"


def test_an_erasure_during_a_restore_wins(clinic, restored, monkeypatch):
    add_rating_history(clinic.app_context, clinic.ada.id, 700)

    def erase_diner(*_):
        clinic.ada.call("DELETE").ok  # noqa: B018

    monkeypatch.setattr("palate_batch.backup.restoring._restore_files", erase_diner)
    assert restored("--overwrite", into="old")[1]["changed_meanwhile"] == 1
    assert not clinic.app_context.documents.query(f"diner#{clinic.ada.id}")


@pytest.mark.parametrize("stop", random.Random(0).sample(range(1, 8), 3))
def test_a_restore_that_was_cut_off_can_be_run_again(clinic, restored, monkeypatch, stop):
    commit, count = SqliteDocumentStore.commit, iter(range(99))

    def commit_or_interrupt(documents, *changes):
        if next(count) == stop:
            raise KeyboardInterrupt
        commit(documents, *changes)

    with monkeypatch.context() as patch, pytest.raises((KeyboardInterrupt, SystemExit)):
        patch.setattr(SqliteDocumentStore, "commit", commit_or_interrupt)
        patch.setattr("palate_batch.backup.restoring._MAX_TRANSACTION_CHANGES", 4)
        restored()
    assert restored()[0].get_visible_state() == clinic.get_visible_state()


def test_another_installation_takes_a_backup_only_on_purpose(restored, tmp_path):
    other = create_local_context(tmp_path / "new")
    other_diner, before = Api(other).create_diner(), dump_storage(other)
    with pytest.raises(ConflictError, match="--merge"):
        restored()
    assert dump_storage(other) == before
    assert restored("--merge")[1]["diners"]["added"]
    assert other_diner.get("/profile")


@pytest.mark.parametrize("method", ["PATCH", "DELETE"])
def test_an_older_folder_is_no_witness(tmp_path, method):
    api = Api(create_local_context(tmp_path / "live"))
    diner, _ = api.create_diner(), api.create_diner()
    api.app_context.documents.truncate_wal()
    shutil.copytree(tmp_path / "live", tmp_path / "stale")
    diner.call(method, "/profile" * (method == "PATCH"), {"allergens": ["egg"]}).ok  # noqa: B018
    run_command("backup", tmp_path / "file", "--data", tmp_path / "live")
    with pytest.raises(InvalidInputError, match="older than the backup"):
        run_command(
            "restore", tmp_path / "file", "--data", tmp_path / "new", "--newer", tmp_path / "stale"
        )
