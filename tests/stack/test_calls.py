"""Tests for the number of AWS calls per warm request."""

from unittest.mock import patch

from botocore.client import BaseClient

from palate.services.dish_lookup import get_dishes
from tests.support.api import Api
from tests.support.catalogs import load_sample_dishes, publish_dishes


def record_aws_calls(request):
    with patch.object(
        BaseClient, "_make_api_call", autospec=True, side_effect=BaseClient._make_api_call
    ) as spy:
        answer = request()
    return answer, [(call.args[1], call.args[2].get("Key")) for call in spy.call_args_list]


def test_a_warm_quiz_step_is_one_read_and_one_write_besides_the_pointers(on_aws):
    publish_dishes(on_aws, load_sample_dishes())
    api = Api(on_aws)
    api.create_diner(allergens=["egg"], goals={"fat": "reduce"}).complete_quiz()
    diner = api.create_diner(allergens=["egg"], goals={"fat": "reduce"})
    screen, pointers = diner.get("/quiz"), {"catalog/pointer.json", "crowd/pointer.json"}
    on_aws.catalog.expire(), on_aws.crowd.expire()
    checked = []

    while not screen["done"]:
        screen, calls = record_aws_calls(
            lambda s=screen: diner.submit_answer(s, [s["dishes"][0]["id"]]).ok
        )
        assert [name for name, key in calls if key not in pointers] == ["Query", "PutItem"]
        checked += [key for _, key in calls if key in pointers]
    assert sorted(checked[:2]) == sorted(pointers)
    assert len(checked) <= 4


def test_columns_are_fetched_in_threads_and_opened_in_none(on_aws):
    publish_dishes(on_aws, load_sample_dishes())
    on_aws.catalog.expire()
    with patch("numpy.load") as load:
        _, calls = record_aws_calls(lambda: get_dishes(on_aws))
    assert sum(key.endswith(".npy") for _, key in calls) == 8
    load.assert_not_called()
