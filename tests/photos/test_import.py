"""Tests for the food gate, the queue and the map during an import."""

import json
import shutil
from dataclasses import replace
from types import SimpleNamespace

import boto3
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from palate.bootstrap import create_aws_context
from palate.catalog.map_grid import assign_grid_cells
from palate.common.arrays import normalize_rows
from palate.common.errors import InvalidInputError
from palate.services.dish_lookup import get_dishes
from palate_batch.catalog import tsne
from palate_batch.catalog.jobs import rebuild_catalog
from palate_batch.photos import fan_out
from palate_batch.photos.model import SiglipModel
from palate_cli.main import app
from palate_functions import embedding
from palate_vision.decode import decode_image
from tests.photos.images import encode_image, generate_photo
from tests.photos.photo_catalog import build_entries, import_photo_catalog


def with_logo(seed=0):
    first, *others = build_entries()
    return [replace(first, photo=lambda: generate_photo("logo", seed)), *others]


def get_first_photo(app_context):
    return next(iter(get_dishes(app_context))).photo


def test_a_logo_is_reported_and_its_dish_loads_without_it(local, colour_model):
    photo_result = import_photo_catalog(local, colour_model, with_logo()).photo_result
    assert photo_result.non_food_dish_ids == ["pizza-tomato"]
    assert "row 0" in photo_result.problems[0]
    assert get_first_photo(local) is None
    assert (
        get_dishes(local).has_photo.sum() == len(get_dishes(local)) - 1 == len(photo_result.vectors)
    )


def test_an_overruling_lasts_for_that_photo_alone(local, colour_model):
    import_photo_catalog(local, colour_model, with_logo(), keep_photos=frozenset({"pizza-tomato"}))
    assert import_photo_catalog(local, colour_model, with_logo()).quality_statistics is None
    import_photo_catalog(local, None, with_logo())
    assert rebuild_catalog(local.files, "# our foods")
    import_photo_catalog(local, colour_model, with_logo())
    assert get_first_photo(local)
    import_photo_catalog(local, colour_model, with_logo(seed=1))
    assert get_first_photo(local) is None
    with pytest.raises(InvalidInputError, match="No dish has the id 'piza'"):
        import_photo_catalog(local, colour_model, keep_photos=frozenset({"piza"}))


def test_an_overruling_is_remembered_from_an_import_without_the_gate(local, colour_model):
    import_photo_catalog(local, None, with_logo(), keep_photos=frozenset({"pizza-tomato"}))
    import_photo_catalog(local, colour_model, with_logo())
    assert get_first_photo(local)


def test_a_rerun_on_another_computer_gates_without_the_model(
    local, colour_model, colour_model_directory, request
):
    import_photo_catalog(local, colour_model, with_logo())
    empty_cache = request.getfixturevalue("cache")
    assert import_photo_catalog(
        local, SiglipModel(colour_model_directory, print), with_logo()
    ).photo_result.non_food_dish_ids
    assert not empty_cache.exists()


def test_a_model_folder_without_its_tokenizer_imports_ungated(
    local, colour_model_directory, cache, tmp_path
):
    directory = shutil.copytree(colour_model_directory, tmp_path / "copy")
    (directory / "tokenizer.json").unlink()
    assert (
        "tokenizer.json"
        in import_photo_catalog(
            local, SiglipModel(directory, print), with_logo()
        ).photo_result.gate_error
    )
    assert get_first_photo(local)


@pytest.fixture
def queue(on_aws, monkeypatch):
    """Provide a queue that delivers messages to the real handler whenever the import waits."""
    sqs = boto3.client("sqs")
    url = sqs.create_queue(QueueName="photos")["QueueUrl"]
    state = SimpleNamespace(url=url, delivered=0, failed=[], spoil=0, now=0)

    def deliver_messages(seconds):
        state.now += seconds
        while batch := sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages"):
            records = [
                {"messageId": message["MessageId"], "body": message["Body"]} for message in batch
            ]
            if state.spoil:
                state.spoil, records[0]["body"] = state.spoil - 1, "{}"
            state.failed += embedding.handler.handle({"Records": records}, on_aws)[
                "batchItemFailures"
            ]
            state.delivered += len(records)

    monkeypatch.setattr(fan_out, "LOCAL_EMBEDDING_COUNT", 4)
    monkeypatch.setattr(
        fan_out, "time", SimpleNamespace(sleep=deliver_messages, monotonic=lambda: state.now)
    )
    return state


def build_large_and_shared_entries():
    """Build entries with one photo too large for a message, and one shared by two dishes."""
    *others, twin, last = build_entries()
    large = encode_image(
        decode_image(generate_photo("soup", 50, (900, 600))), "PNG", compress_level=0
    )
    return [*others, replace(twin, photo=others[-1].photo), replace(last, photo=lambda: large)]


@pytest.mark.parametrize("fault", [None, "one message fails", "no such queue"])
def test_the_queue_changes_who_embeds_and_nothing_else(on_aws, local, colour_model, queue, fault):
    queue.spoil, messages = fault == "one message fails", []
    url = f"{queue.url}-gone" if fault == "no such queue" else queue.url
    helpers = fan_out.EmbeddingFanOut(url, on_aws.files, colour_model, messages.append)
    shared_out = import_photo_catalog(
        on_aws, colour_model, build_large_and_shared_entries(), fan_out=helpers
    ).photo_result
    alone = import_photo_catalog(local, colour_model, build_large_and_shared_entries()).photo_result
    assert shared_out.dishes == alone.dishes
    assert np.array_equal(shared_out.vectors, alone.vectors)
    assert queue.delivered == (0 if fault == "no such queue" else 24 - 4 - 1)
    assert len(queue.failed) == (fault == "one message fails")
    assert ("did not deliver" in messages[-1]) == bool(fault)


def test_the_command_finds_the_stacks_queue(queue, colour_model, colour_model_directory, tmp_path):
    outputs = {"Table": "palate", "Bucket": "palate", "PhotoQueue": queue.url}
    template = {
        "Resources": {"Spare": {"Type": "AWS::S3::Bucket"}},
        "Outputs": {name: {"Value": value} for name, value in outputs.items()},
    }
    boto3.client("cloudformation").create_stack(StackName="big", TemplateBody=json.dumps(template))
    for seed in range(6):
        (tmp_path / f"{seed}.png").write_bytes(generate_photo("soup", seed))
    menu = tmp_path / "menu.csv"
    menu.write_text("title,image\n" + "".join(f"Soup {n},{n}.png\n" for n in range(6)))
    command = ["catalog", "import", menu, "--stack", "big", "--photo-model", colour_model_directory]
    assert app(list(map(str, command)), result_action="return_value") == 0
    assert queue.delivered == 2
    assert get_dishes(create_aws_context("palate", "palate")).has_photo.all()


def test_a_message_cannot_name_a_file_outside_the_cache(local):
    body = json.dumps({"tower": "../catalog", "photo_id": "0" * 32, "content": ""})
    answer = embedding.handler.handle({"Records": [{"messageId": "m", "body": body}]}, local)
    assert answer == {"batchItemFailures": [{"itemIdentifier": "m"}]}


def compute_neighbour_agreement(points, groups):
    distances = np.linalg.norm(points[:, None] - points, axis=2) + 9 * np.eye(len(points))
    return np.mean(groups[distances.argmin(axis=1)] == groups)


def test_the_map_is_kept_in_row_order_and_through_a_rebuild(local, colour_model):
    import_photo_catalog(local, colour_model)
    points, dishes = np.array(local.catalog.get().map_points), get_dishes(local)
    kinds = np.array([dishes.get_dish(row).id.partition("-")[0] for row in range(len(dishes))])
    assert compute_neighbour_agreement(points, kinds) == 1
    assert rebuild_catalog(local.files, "# our foods")
    assert np.array_equal(local.catalog.get().map_points, points)


def test_dishes_beyond_the_sample_land_among_their_kind(monkeypatch):
    monkeypatch.setattr(tsne, "SAMPLE_SIZE", 200)
    random = np.random.default_rng(0)
    groups = random.integers(12, size=600)
    vectors = normalize_rows(
        random.normal(size=(12, 32))[groups] + 0.5 * random.normal(size=(600, 32))
    )
    assert compute_neighbour_agreement(tsne.compute_map_points(vectors), groups) > 0.99


@given(st.integers(1, 30), st.integers(1, 30), st.integers(1, 5), st.integers(2, 6))
def test_any_catalog_has_a_map_with_a_shown_dish_in_each_used_cell(count, distinct, width, side):
    random = np.random.default_rng(count)
    vectors = normalize_rows(random.normal(size=(distinct, width)))[
        random.integers(distinct, size=count)
    ]
    points = tsne.compute_map_points(vectors)
    assert points.shape == (count, 2)
    assert ((points >= 0) & (points <= 1)).all()
    shown, has_photo = random.random((2, count)) < 0.6
    grid = assign_grid_cells(points, shown, has_photo, side)
    across, down = np.minimum(points * side, side - 1).astype(int).T
    chosen = grid[down, across]
    assert (chosen[shown] >= 0).all() and shown[grid[grid >= 0]].all()
    assert has_photo[chosen[shown & has_photo]].all()
