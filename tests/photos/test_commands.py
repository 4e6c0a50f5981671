"""Tests for the photo CLI commands."""

import json

import httpx
import pytest
from PIL import Image

from palate_batch.photos.local_photos import group_photos_by_label
from palate_cli.main import app
from tests.photos.images import generate_photo
from tests.photos.photo_catalog import KINDS, get_dish_kinds, import_photo_catalog
from tests.support.api import HttpApi
from tests.support.server import run_palate, run_server


@pytest.fixture
def run(local, colour_model, tmp_path, capsys, monkeypatch):
    """Return a function that runs a command on `local` and returns exit status and JSON lines."""
    monkeypatch.chdir(tmp_path)

    def run_command(*words):
        capsys.readouterr()
        status = app([*map(str, words), "--data", "data", "--json"], result_action="return_value")
        return status or 0, list(map(json.loads, capsys.readouterr().out.splitlines()))

    return run_command


@pytest.fixture
def labelled(tmp_path):
    """Create train and test directories with class names that are meaningless to the model."""
    for split, seeds in (("train", range(8)), ("test", range(8, 11))):
        for number, kind in enumerate(KINDS):
            directory = tmp_path / "set" / split / f"special_{number}"
            directory.mkdir(parents=True)
            (directory / "._0.png").write_text("a Mac's twin")
            for seed in seeds:
                (directory / f"{seed}.PNG").write_bytes(generate_photo(kind, seed))
    return tmp_path / "set"


def test_photo_needs_nothing_installed_and_a_bad_file_costs_only_itself(
    run, colour_model_directory, tmp_path
):
    for look in ("logo", "salad"):
        (tmp_path / f"{look}.png").write_bytes(generate_photo(look))
    (tmp_path / "empty").mkdir()
    files = ("logo.png", "absent.png", "salad.png", "empty")
    status, (logo, absent, salad, empty) = run(
        "photo", *files, "--photo-model", colour_model_directory
    )
    assert (status, logo["food"], salad["food"], salad["file"]) == (3, False, True, "salad.png")
    assert "salad" in salad["labels"][0]
    assert absent == {"file": "absent.png", "error": "No such file or directory."}
    assert "holds no" in empty["error"]


def test_a_diners_lookalikes_come_with_what_a_photo_cannot_tell(
    local, colour_model, colour_model_directory, api, tmp_path, capsys
):
    import_photo_catalog(local, colour_model)
    (tmp_path / "lunch.png").write_bytes(generate_photo("pizza"))
    options = [
        "--diner",
        api.create_diner(allergens=["peanut"]).id,
        "--photo-model",
        colour_model_directory,
    ]
    command = ["photo", *[tmp_path / "lunch.png"] * 2, "--data", tmp_path / "data", *options]
    assert app(list(map(str, command)), result_action="return_value") == 0
    output = capsys.readouterr()
    assert "like:" in output.out and "peanuts" not in output.out
    assert output.err.count("free of an allergen") == 1


def test_linked_folders_count_and_what_is_left_out_is_named(labelled):
    train, messages = labelled / "train", []
    (train / "cre\u0302pe").symlink_to(labelled / "test/special_0")
    (train / "special_1/again").symlink_to(train / "special_1")
    (train / "laksa").mkdir()
    (train / "loose.jpg").touch()
    counts = {
        name: len(paths) for name, paths in group_photos_by_label(train, messages.append).items()
    }
    assert counts == {"crêpe": 3, "special 0": 8, "special 1": 8, "special 2": 8}
    assert "laksa is left out" in messages[0] and "1 in" in messages[1]


def test_a_trained_head_is_published_and_rolled_back(
    run, local, colour_model, colour_model_directory, labelled, api
):
    import_photo_catalog(local, colour_model)
    (labelled / "names.txt").write_text("Pizza\nSalad\n", "utf-8-sig")
    model = ("--photo-model", colour_model_directory)
    install = ("photo-model", "install", "--labels", labelled / "names.txt", *model)
    assert run(*install) == run(*install)
    photo = ("photo", labelled / "test/special_1/8.PNG", "--limit", 30)
    (plain,) = run(*photo)[1]
    assert plain["labels"] == ["Salad", "Pizza"]

    (labelled / "train/special_0/broken.jpg").write_text("not a photo")
    status, (trained,) = run("photo-model", "train", labelled / "train", *model)
    assert (status, trained["labels"], trained["trained_on"]) == (3, 3, 24)
    (seen,) = run(*photo, "--diner", api.create_diner(allergens=["peanut"]).id)[1]
    assert (seen["labels"][0], len(seen["vector"])) == ("special 1", 3)
    assert seen["model"] == trained["model"] != plain["model"]
    assert (get_dish_kinds(seen["dishes"][:3]), len(seen["dishes"])) == ({"salad"}, 21)

    run("photo-model", "rollback")
    assert run(*photo)[1] == [plain]


def test_evaluation_compares_the_heads(run, colour_model_directory, labelled):
    (result,) = run("evaluate", "photos", labelled, "--photo-model", colour_model_directory)[1]
    assert list(result["heads"]) == ["none", "untrained", "softmax", "contrastive", "multitask"]
    assert result["heads"]["none"]["top1"] == 0
    assert (result["top1"], result["map"], result["test"], result["in_both"]) == (1, 1, 9, 0)


def test_a_wrong_folder_is_named_before_any_model_is_needed(labelled, tmp_path):
    (labelled / "test/special_2").rename(labelled / "test/stew")
    for words, cause in (
        (("photo-model", "train", labelled), "holds splits"),
        (("photo-model", "train", labelled / "train/special_0"), "at least two dishes"),
        (("evaluate", "photos", labelled), "no photo to train on: stew"),
        (("photo", tmp_path / "absent.jpg"), "There is no photo"),
    ):
        done = run_palate(
            *words, "--data", tmp_path / "data", "--photo-model", tmp_path, check=False
        )
        assert done.returncode == 1
        assert cause in done.stderr


def test_keeping_all_photos_overrules_the_gate(run, colour_model_directory, tmp_path):
    (tmp_path / "logo.png").write_bytes(generate_photo("logo"))
    (tmp_path / "menu.csv").write_text("id,title,image\n7,Dal,logo.png\n")
    command = ("catalog", "import", "menu.csv", "--photo-model", colour_model_directory)
    assert run(*command)[1][0]["not_food"] == ["7"]
    assert run(*command, "--keep-all-photos")[1][0]["photos"] == 1


def test_the_map_is_a_picture_and_a_grid_of_ids(run, local, colour_model, tmp_path):
    ids = {dish.id for dish in import_photo_catalog(local, colour_model).photo_result.dishes}
    (result,) = run("catalog", "map", "map.png", "--cells", 4)[1]
    shown = [cell for row in result["cells"] for cell in row if cell]
    assert 3 <= len(shown) == len(ids.intersection(shown))
    with Image.open(tmp_path / "map.png") as poster:
        assert poster.size == (384, 384)
    assert len(run("catalog", "map")[1][0]["cells"]) == 7


def test_the_server_takes_a_photo_of_some_megabytes(
    run, colour_model_directory, tmp_path, monkeypatch
):
    (tmp_path / "names.txt").write_text("pizza\nsoup\n")
    run("photo-model", "install", "--labels", "names.txt", "--photo-model", colour_model_directory)
    monkeypatch.setenv("PALATE_PHOTOS_PER_DINER", "1")
    with run_server("serve", "--data", "data") as address, httpx.Client(base_url=address) as client:
        diner, photo = HttpApi(client).create_diner(), generate_photo("soup") + bytes(3 << 20)
        assert diner.call("POST", "/photos", photo).ok["labels"][0] == "soup"
        diner.call("POST", "/photos", photo).expect_problem(429)
        diner.call("POST", "/photos", photo * 3).expect_problem(413)
