"""Tests for migration to and from a stack, and for DynamoDB's point-in-time restore."""

import boto3
import pytest
from moto import mock_aws

from palate.bootstrap import create_local_context
from palate.common.errors import ConflictError
from palate.storage.documents import Deletion
from palate_cli.options import InstallationOptions
from tests.backup.scenario import run_command
from tests.faults.stacks import create_stack, on_the_emulator


@pytest.fixture(params=["moto", pytest.param("emulator", marks=pytest.mark.stack)])
def stack(request, monkeypatch):
    if request.param == "moto":  # moto is not thread-safe.
        monkeypatch.setattr("palate_batch.threads.STORAGE_THREAD_COUNT", 1)
    with mock_aws() if request.param == "moto" else on_the_emulator():
        yield create_stack()


def restore_table(stack, table):
    dynamodb = boto3.client("dynamodb")
    dynamodb.update_continuous_backups(
        TableName=stack, PointInTimeRecoverySpecification={"PointInTimeRecoveryEnabled": True}
    )
    dynamodb.restore_table_to_point_in_time(
        SourceTableName=stack, TargetTableName=table, UseLatestRestorableTime=True
    )


def test_an_installation_moves_to_a_stack_and_back(clinic, saved, stack, tmp_path):
    run_command("restore", saved, "--stack", stack)
    deployed = clinic.with_context(InstallationOptions(stack=stack).open())
    assert deployed.get_visible_state() == clinic.get_visible_state()

    deployed.ada.update_profile(allergens=["egg"])
    run_command("backup", tmp_path / "back", "--stack", stack)
    home = ("restore", tmp_path / "back", "--data", tmp_path / "home")
    with pytest.raises(ConflictError, match=f"--newer-stack {stack}"):
        run_command(*home)
    run_command(*home, "--newer-stack", stack)
    assert (
        clinic.with_context(create_local_context(tmp_path / "home")).get_visible_state()
        == deployed.get_visible_state()
    )


def test_a_point_in_time_table_mends_the_stack_without_the_erased(clinic, saved, stack, tmp_path):
    run_command("restore", saved, "--stack", stack)
    deployed = clinic.with_context(InstallationOptions(stack=stack).open())
    restore_table(stack, "earlier")
    deployed.ada.call("DELETE").ok  # noqa: B018
    documents = deployed.app_context.documents
    documents.commit(
        *(Deletion(*document[:2]) for document in documents.query(f"diner#{clinic.ben.id}"))
    )

    assert run_command("backup", tmp_path / "earlier", "--table", "earlier")["diners"] == 2
    report = run_command("restore", tmp_path / "earlier", "--stack", stack)
    assert report["diners"] == {"added": 1, "erased": 1}
    assert deployed.ben.get("/profile")["diets"] == ["vegan"]
    assert not documents.query(f"diner#{clinic.ada.id}")


@pytest.mark.stack
def test_a_later_point_in_time_stands_in_for_a_table_that_was_emptied(
    clinic, saved, stack, tmp_path
):
    run_command("restore", saved, "--stack", stack)
    deployed = clinic.with_context(InstallationOptions(stack=stack).open())
    restore_table(stack, "earlier")
    deployed.ada.call("DELETE").ok  # noqa: B018
    deployed.ben.update_profile(allergens=["egg"])
    restore_table(stack, "later")
    documents = deployed.app_context.documents
    documents.commit(*(Deletion(*document[:2]) for document in documents.scan()))

    for table in ("earlier", "later"):
        run_command("backup", tmp_path / table, "--table", table)
    line = ("restore", tmp_path / "earlier", "--stack", stack)
    with pytest.raises(ConflictError, match="Nothing here tells"):
        run_command(*line)
    assert run_command(*line, "--newer", tmp_path / "later")["diners"] == {"added": 1, "erased": 1}
    assert deployed.ben.get("/profile")["allergens"] == ["egg"]
