import shutil

import pytest

from palate.bootstrap import create_local_context
from tests.backup.scenario import BackupScenario, run_command


@pytest.fixture(scope="session")
def scenario_template(tmp_path_factory):
    directory = tmp_path_factory.mktemp("clinic")
    clinic = BackupScenario.create(create_local_context(directory))
    clinic.app_context.documents.truncate_wal()
    return directory, clinic


@pytest.fixture
def clinic(scenario_template, tmp_path):
    """Return a copy of an installation that holds every kind of record."""
    shutil.copytree(scenario_template[0], tmp_path / "old")
    return scenario_template[1].with_context(create_local_context(tmp_path / "old"))


@pytest.fixture
def saved(clinic, tmp_path):
    run_command("backup", tmp_path / "monday", "--data", tmp_path / "old")
    return tmp_path / "monday"
