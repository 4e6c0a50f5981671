import csv
import json

import boto3
import pytest

from palate.bootstrap import create_aws_context
from palate_cli.main import app
from tests.support.catalogs import build_dish, publish_dishes
from tests.support.server import run_palate
from tests.training.synthetic_ratings import MENU, generate_history, get_dish_kinds, write_table


@pytest.fixture
def ratings(tmp_path):
    return write_table(tmp_path / "ratings.csv", generate_history())


def run_json_command(*arguments):
    return json.loads(run_palate(*arguments, "--json").stdout)


def test_import_train_and_a_newsletter(local, tmp_path, ratings):
    publish_dishes(local, [*MENU, build_dish("=1+1 Bowl", "rice")])
    data, letter = ("--data", tmp_path / "data"), tmp_path / "letter.csv"
    assert run_json_command("ratings", "import", ratings, *data)["added"] == 600
    assert run_json_command("train", *data)["published"]
    run_palate(
        "recommend", "--all", letter, "--limit", 99, "--new", "--context", "weather=warm", *data
    )

    rows = list(csv.DictReader(letter.open(encoding="utf-8-sig")))
    assert len(rows) == 60 * 15
    assert {row["title"] for row in rows if "=" in row["title"]} == {"'=1+1 Bowl"}
    firsts = {row["user_id"]: row["dish_id"] for row in rows if row["rank"] == "1"}
    assert len(firsts) == 60
    assert all(get_dish_kinds([user]) == get_dish_kinds([first]) for user, first in firsts.items())


def test_the_commands_reach_a_stack_by_its_name(on_aws, ratings, capsys):
    outputs = {name: {"Value": "palate"} for name in ("Table", "Bucket")}
    topic = {"Spare": {"Type": "AWS::S3::Bucket"}}
    template = json.dumps({"Resources": topic, "Outputs": outputs})
    boto3.client("cloudformation").create_stack(StackName="town", TemplateBody=template)
    publish_dishes(on_aws, MENU)
    for command in (["ratings", "import", str(ratings)], ["train"]):
        app([*command, "--stack", "town"], result_action="return_value")
    assert "Published the crowd model" in capsys.readouterr().err
    assert len(create_aws_context("palate", "palate").crowd.get().keys) == len(MENU)


def test_evaluation_uses_the_files_own_folds_and_beats_the_baselines(tmp_path):
    rows = [(*row, number % 3) for number, row in enumerate(generate_history())]
    ratings = write_table(tmp_path / "r.csv", rows, "user,item,rating,weather,fold")
    items = write_table(tmp_path / "items.csv", [(d.id, *d.tags) for d in MENU], "item,kind")
    scores = run_json_command("evaluate", "fm", ratings, "--items", items, "--fold", 1)
    assert scores["folds"] == {"1": {"rmse": scores["rmse"], "mae": scores["mae"], "ratings": 200}}
    assert (scores["features"], scores["context"]) == (["kind", "raters"], ["weather"])
    assert scores["rmse"] < 0.6 * min(baseline["rmse"] for baseline in scores["baselines"].values())
    refused = run_palate("evaluate", "fm", ratings, "--fold", 4, check=False)
    assert refused.returncode == 1
    assert "The folds are 0, 1, 2." in refused.stderr


def test_the_papers_experiment_filters_and_runs_what_the_items_allow(tmp_path):
    ratings = write_table(
        tmp_path / "r.csv", [*generate_history(), ("passer-by", "fish-rice", 5, "warm")]
    )
    items = write_table(tmp_path / "items.csv", [(d.id, *d.tags) for d in MENU], "id,Cuisine")
    found = run_json_command("evaluate", "fm", ratings, "--items", items, "--paper", "--fold", 0)
    assert (found["ratings"], found["missing"]) == (600, ["diet", "ingredients"])
    assert len(found["models"]) == 2 * 9
    settings = {
        (m["rank"], m["iterations"], m["likelihood"], *m["context"]) for m in found["models"]
    }
    assert settings == {(5, 100, "gaussian"), (25, 100, "gaussian")}
    assert found["rmse"] < found["baselines"]["user average"]["rmse"]
