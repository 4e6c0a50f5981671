"""Tests for key management over HTTP, and for console authorization."""

import json

import pytest

from tests.support.server import run_palate


def test_a_key_is_shown_once_and_works_until_revoked(api, admin):
    created = admin("POST", "/keys", {"name": " Backend "})
    assert created.status == 201
    key = created.json.pop("key")
    listed = api.call("GET", "/v1/admin/keys", None, key)
    assert listed.ok["keys"][-1] | {"key": key} == created.json
    assert created.json["name"] == "Backend"
    assert key[-48:].encode() not in listed.content and b"digest" not in listed.content

    assert admin("DELETE", f"/keys/{created.json['id']}").status == 204
    api.call("GET", "/v1/admin/keys", None, key).expect_problem(401)
    admin("DELETE", f"/keys/{created.json['id']}").expect_problem(404)


def test_the_command_sees_the_same_keys(admin, tmp_path):
    admin("POST", "/keys", {"name": "Backend"})
    printed = run_palate("keys", "list", "--json", "--data", tmp_path / "data").stdout
    assert list(map(json.loads, printed.splitlines())) == admin("GET", "/keys").ok["keys"]


@pytest.mark.parametrize(
    "request_body",
    [{"venue": "nowhere"}, {"venue": ""}, {"venu": "a"}, {"name": "x" * 81}, {"name": "a\x1b[2J"}],
)
def test_a_mistake_makes_no_key(admin, request_body):
    admin("POST", "/keys", request_body).expect_problem(422)
    assert len(admin("GET", "/keys").ok["keys"]) == 1
