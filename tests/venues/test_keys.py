"""Tests that a deleted venue's keys stay revoked."""

import pytest

from palate.bootstrap import create_local_context
from palate.repositories.operator_keys import create_key
from tests.backup.scenario import run_command
from tests.support.api import Api
from tests.support.server import run_palate
from tests.venues.scenario import HERE, OperatorClient


def open_venue(app_context, venue_id="mensa", minor=1):
    """Return an admin, and an operator with the key of the new venue."""
    admin = OperatorClient(Api(app_context))
    admin.open(venue_id, minor)
    return admin, OperatorClient(admin.api, venue_id)


def get_status(app_context, operator):
    return Api(app_context).call("GET", "/v1/key", None, operator.key).status


def list_key_venues(admin):
    keys = admin.api.call("GET", "/v1/admin/keys", None, admin.key).ok["keys"]
    return [key["venue"] for key in keys if key["venue"]]


@pytest.mark.parametrize("uses_own_key", [False, True])
def test_deleting_a_venue_revokes_its_keys_and_no_others(each_backend, uses_own_key):
    admin, till = open_venue(each_backend)
    kitchen, (_, neighbour) = (
        OperatorClient(admin.api, "mensa"),
        open_venue(each_backend, "bistro", 2),
    )
    assert (till if uses_own_key else admin).call("DELETE", "/mensa").status == 204
    till.call("PUT", "/mensa", {"name": "Mensa", "location": HERE}).expect_problem(401)
    admin.open()
    statuses = [get_status(each_backend, client) for client in (till, kitchen, neighbour)]
    assert statuses == [401, 401, 200]
    assert list_key_venues(admin) == ["bistro"]
    assert get_status(each_backend, OperatorClient(admin.api, "mensa")) == 200


def test_the_command_revokes_them_too(local, tmp_path):
    _, till = open_venue(local)
    run_palate("venues", "remove", "mensa", "--data", tmp_path / "data")
    assert get_status(local, till) == 401
    assert "mensa" not in run_palate("keys", "list", "--data", tmp_path / "data").stdout


def test_a_key_that_outlived_its_venue_in_an_earlier_release_is_revoked(each_backend):
    admin = OperatorClient(Api(each_backend))
    key = create_key(each_backend.documents, "till", 0, "mensa").text
    details = {"name": "Mensa", "location": HERE}
    admin.api.call("PUT", "/v1/venues/mensa", details, key).expect_problem(401)
    assert list_key_venues(admin) == []
    admin.open()
    admin.api.call("PUT", "/v1/venues/mensa", details, key).expect_problem(401)


def test_replacing_a_venue_keeps_its_keys(each_backend):
    admin, till = open_venue(each_backend)
    admin.open(name="Mensa Two")
    assert get_status(each_backend, till) == 200


@pytest.mark.parametrize("target_name", ["data", "new"])
@pytest.mark.parametrize("flags", [(), ("--overwrite", "--with-access")])
def test_a_restore_returns_the_venue_without_its_keys(local, tmp_path, target_name, flags):
    admin, till = open_venue(local)
    _, neighbour = open_venue(local, "bistro", 2)
    run_command("backup", tmp_path / "backup", "--data", tmp_path / "data")
    assert admin.call("DELETE", "/mensa").status == 204
    for _ in range(2):
        run_command("restore", tmp_path / "backup", "--data", tmp_path / target_name, *flags)
        target = create_local_context(tmp_path / target_name)
        assert [entry.id for entry in target.venues.list_entries()] == ["bistro", "mensa"]
        assert [get_status(target, client) for client in (till, neighbour)] == [401, 200]
