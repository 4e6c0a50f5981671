"""Tests for the `palate` command as an operator or a script runs it."""

import json
import socket

import httpx
import pytest
from PIL import Image

from tests.support.api import DinerClient, HttpApi
from tests.support.server import run_palate, run_server
from tests.support.template import ROOT
from tests.support.tiny_model import write_tiny_model

MENU = """\
Name,Ingredients,Calories,Image
Satay,chicken; peanut butter,640,satay.png
Dal,lentils; glorpnik,420,dal.png
Pilaf,rice; glorpnik,510,broken.png
"""


@pytest.fixture
def menu(tmp_path, monkeypatch):
    monkeypatch.setenv("PALATE_CACHE_DIR", str(tmp_path / "cache"))
    for name, colour in (("satay", "peru"), ("dal", "gold")):
        Image.new("RGB", (64, 48), colour).save(tmp_path / f"{name}.png")
    (tmp_path / "broken.png").write_text("not a photo")
    (tmp_path / "menu.csv").write_text(MENU)
    return tmp_path / "menu.csv"


@pytest.fixture
def data(tmp_path):
    return "--data", tmp_path / "data"


def test_check_prints_a_line_a_dish_with_evidence_and_ranks_unknown_foods(menu):
    done = run_palate("catalog", "check", menu, "--json")
    satay, dal, _ = map(json.loads, done.stdout.splitlines())
    assert (satay["nutrition"]["calories"], satay["nutrition"]["sodium_mg"]) == (640, None)
    assert satay["allergens"]["peanut"]["verdict"] == "contains"
    assert "peanut butter" in satay["allergens"]["peanut"]["because"][0]
    assert satay["diets"]["vegan"]["verdict"] == "conflicts"
    assert {finding["verdict"] for finding in dal["allergens"].values()} == {"unknown"}
    assert "2  glorpnik" in done.stderr
    assert "contains: peanut <- " in run_palate("catalog", "check", menu).stdout


def test_photos_are_embedded_once_and_a_broken_one_costs_only_itself(menu, data, tmp_path):
    write_tiny_model(tmp_path / "model")
    command = ("catalog", "import", menu, *data, "--photo-model", tmp_path / "model", "--json")
    first, again = (json.loads(run_palate(*command).stdout) for _ in range(2))
    assert (first["dishes"], first["photos"], first["embedded"], again["embedded"]) == (3, 2, 2, 0)
    assert "menu.csv, row 4" in first["photo_problems"][0]

    with run_server("serve", *data) as address, httpx.Client(base_url=address) as client:
        dishes = HttpApi(client).create_diner().get("/recommendations")["dishes"]
        kinds = {
            dish["title"]: client.get(dish["image"]).headers["content-type"] for dish in dishes
        }
    assert kinds == {"Satay": "image/webp", "Dal": "image/webp", "Pilaf": "image/svg+xml"}


def test_an_export_imports_again_unchanged(menu, data, tmp_path):
    run_palate("catalog", "import", menu, *data, "--no-photo-model")
    for name in ("out.csv", "out.jsonl"):
        run_palate("catalog", "export", tmp_path / name, *data)
        done = run_palate("catalog", "import", tmp_path / name, *data, "--no-photo-model")
        assert "nothing changed" in done.stderr


def test_a_skipped_row_shows_in_the_exit_status(data, tmp_path):
    (tmp_path / "some.jsonl").write_text('{"title": "Dal"}\n{"title": \n{"title": "Pho"}\n')
    done = run_palate("catalog", "import", tmp_path / "some.jsonl", *data, check=False)
    assert done.returncode == 3
    assert "some.jsonl, row 2" in done.stderr
    assert "Published 2 dishes" in done.stderr


def test_dropping_most_of_a_catalog_takes_a_yes_and_can_be_undone(menu, data, tmp_path):
    run_palate("catalog", "import", menu, *data, "--no-photo-model")
    run_palate("catalog", "template", other := tmp_path / "other.csv")
    refused = run_palate("catalog", "import", other, *data, check=False)
    assert refused.returncode == 1
    assert "drops 3 of the 3" in refused.stderr
    assert "3 removed" in run_palate("catalog", "import", other, *data, "--yes").stderr
    assert "3 dishes from menu.csv" in run_palate("catalog", "rollback", *data).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("catalog", "import", "missing.csv"), "missing.csv"),
        (("catalog", "rollback"), "No catalog is published"),
        (("catalog", "rebuild", "--stack", "palate"), "not both"),
        (("keys", "list"), "no installation"),
        (("webhooks", "secret", "--rotate"), "no installation"),
        (("keys", "revoke", "abc"), "No key has the id"),
        (("serve", "--port", "0", "--engine", "best"), "yum-me"),
        (("invoke", "waiter", "-e", ROOT / "events/web-health.json"), "quiz, nutrients"),
        (("invoke", "quiz", "-e", ROOT / "LICENSE"), "not an HTTP API event"),
    ],
)
def test_a_mistake_gets_one_clear_line(data, arguments, cause):
    done = run_palate(*arguments, *data, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr


def test_a_port_in_use_is_named(data):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_palate("serve", *data, "--port", taken.getsockname()[1], check=False)
    assert "Choose another --port" in done.stderr


def test_a_key_made_by_the_command_works_in_an_invoked_event(data):
    key = json.loads(run_palate("keys", "create", *data, "--name", "shop", "--json").stdout)
    event = ("invoke", "AdminFunction", "-e", ROOT / "events/admin-find-diner.json", *data)
    assert json.loads(run_palate(*event, "--token", key["key"]).stdout)["statusCode"] == 200
    assert "shop" in run_palate("keys", "list", *data).stdout
    run_palate("keys", "revoke", key["id"], *data)
    assert json.loads(run_palate(*event, "--token", key["key"]).stdout)["statusCode"] == 401


def test_the_demo_gives_way_to_an_own_catalog_and_leaves_it_alone(menu, data):
    def get_dish_count(address):
        return httpx.get(f"{address}/v1/health").json()["dishes"]

    with run_server("demo", *data) as address:
        assert get_dish_count(address) >= 200
        run_palate("catalog", "import", menu, *data, "--no-photo-model")
        assert get_dish_count(address) == 3
    with run_server("demo", *data) as address:
        assert get_dish_count(address) == 3


def test_serve_can_close_sign_up_and_keep_diners_for_good(data):
    key = run_palate("keys", "create", *data).stdout.strip()
    line = ("serve", *data, "--closed-sign-up", "--idle-days", 0)
    with run_server(*line) as address, httpx.Client(base_url=address) as client:
        api = HttpApi(client)
        api.call("POST", "/v1/diners", {}).expect_problem(403)
        diner = DinerClient(api, **api.call("POST", "/v1/diners", {}, key).ok)
        assert diner.get("/export")["expires_at"] is None


def test_the_version_is_the_packages():
    assert (
        f'version = "{run_palate("--version").stdout.strip()}"'
        in (ROOT / "pyproject.toml").read_text()
    )
