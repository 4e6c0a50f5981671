"""End-to-end tests of catalog import, survey, quiz and recommendations."""

from concurrent.futures import ThreadPoolExecutor
from statistics import median

import httpx
import pytest

from tests.support.api import Api, HttpApi
from tests.support.catalogs import load_sample_dishes, publish_dishes
from tests.support.server import run_server

MEAT = ("chicken", "beef", "pork", "lamb", "bacon", "salmon", "prawn", "fish sauce", "anchov")


def test_a_vegetarian_who_wants_fewer_calories(each_backend):
    publish_dishes(each_backend, load_sample_dishes())
    diner = Api(each_backend).create_diner(diets=["vegetarian"], goals={"calories": "reduce"})

    screens = diner.complete_quiz(lambda dish: "Salad" in dish["title"])
    dishes = diner.get("/recommendations")["dishes"]

    assert [(s["kind"], len(s["dishes"])) for s in screens] == [("grid", 10)] * 2 + [
        ("pair", 2)
    ] * 13
    assert [(s["step"], s["steps"]) for s in screens] == [(step, 15) for step in range(1, 16)]
    assert len(dishes) == 10
    usual = median(dish.nutrition.amounts["calories"] for dish in load_sample_dishes())
    for dish in dishes:
        assert not any(meat in " ".join(dish["ingredients"]).lower() for meat in MEAT)
        assert dish["nutrition"]["calories"] < usual
        assert dish["reasons"]
        assert diner.api.call("GET", dish["image"]).headers["Content-Type"] == "image/svg+xml"
    assert len(diner.get("/export")["quiz"]["answered"]) == 15
    diner.call("DELETE").ok  # noqa: B018
    assert [document.sk for document in each_backend.documents.scan()] == ["mark"]


def test_tapping_only_soups_gives_mostly_soups(sample_api, monkeypatch):
    soups = {dish.id for dish in load_sample_dishes() if "Soup" in dish.tags}
    found = []
    for seed in range(10):
        monkeypatch.setattr("secrets.randbits", lambda bits, seed=seed: seed)
        diner = sample_api.create_diner()
        diner.complete_quiz(lambda dish: dish["id"] in soups)
        found.append(len(soups.intersection(diner.get_recommended_ids("limit=10"))))
    assert len(soups) < len(load_sample_dishes()) / 5
    assert median(found) >= 7


@pytest.mark.parametrize("workers", [1, 2])
def test_sixteen_diners_at_once_see_only_their_own_data(local, tmp_path, workers):
    publish_dishes(local, load_sample_dishes())

    def run_client(number):
        with httpx.Client(base_url=address, timeout=60) as client:
            diner = HttpApi(client).create_diner(avoid=[f"secret{number}x"])
            screens = diner.complete_quiz(lambda dish: len(dish["id"]) % 16 == number)
            return diner.id, screens, diner.get("/recommendations"), diner.get("/export")

    with (
        run_server("serve", "--data", tmp_path / "data", "--workers", workers) as address,
        ThreadPoolExecutor(16) as pool,
    ):
        journeys = list(pool.map(run_client, range(16)))

    for number, (diner_id, screens, results, export) in enumerate(journeys):
        assert export["id"] == diner_id
        assert export["profile"]["restrictions"][0]["avoid"] == [f"secret{number}x"]
        assert [
            [(d["id"], d["picked"]) for d in shown] for shown in export["quiz"]["answered"]
        ] == [
            [(d["id"], len(d["id"]) % 16 == number) for d in screen["dishes"]] for screen in screens
        ]
        assert len(screens) == 15
        assert len(results["dishes"]) == 10
        assert f"secret{number}x" in results["notes"][0]
