"""Tests for training, from stored feedback to recommendations."""

import random

import numpy as np
import pytest

from palate.bootstrap import create_context, create_local_context
from palate.common.errors import ConflictError
from palate.services.diner_lifecycle import erase_diner_data
from palate_batch.ratings.load import load_ratings
from palate_batch.ratings.options import RatingsReadOptions
from palate_batch.ratings.table import read_ratings
from palate_batch.training.job import run_training_job
from palate_batch.training.predict import FMConfig
from tests.support.api import Api
from tests.support.catalogs import load_sample_dishes, publish_dishes
from tests.training.synthetic_ratings import (
    MENU,
    build_dish_of_kind,
    generate_history,
    get_dish_kinds,
    write_table,
)


def import_history(app_context, directory, rows, **header):
    table = read_ratings(
        write_table(directory / "history.csv", rows, **header), RatingsReadOptions()
    )
    load_ratings(app_context, table)


def populate_and_train(app_context, directory):
    publish_dishes(app_context, MENU)
    import_history(app_context, directory, generate_history())
    return run_training_job(app_context, FMConfig())


def read_model_pointer(app_context):
    return app_context.files.read("crowd/pointer.json")


def get_top_dish_ids(diner, count=4, **ask):
    dishes = diner.call("POST", "/recommendations", {"limit": count, **ask}).ok["dishes"]
    return [dish["id"] for dish in dishes]


def create_diner_liking(api, kind, **profile):
    diner = api.create_diner(**profile)
    for side in ("rice", "peas", "kale"):
        diner.call("POST", "/feedback", {"dish": f"{kind}-{side}", "rating": 5}).ok  # noqa: B018
    return diner


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    directory = tmp_path_factory.mktemp("town")
    app_context = create_local_context(directory)
    assert all(trial.passed for trial in populate_and_train(app_context, directory).trials.values())
    return Api(app_context)


@pytest.mark.parametrize("kind", ["fish", "beans"])
def test_a_diner_newer_than_the_model_is_folded_in_at_once(town, kind):
    assert get_dish_kinds(
        get_top_dish_ids(create_diner_liking(town, kind), new=True, context={"weather": "warm"})
    ) == {kind}


def test_the_context_changes_the_order(town):
    diner = create_diner_liking(town, "fish")
    assert get_dish_kinds(get_top_dish_ids(diner, context={"Weather": "Cold"})) == {"soup"}
    assert get_top_dish_ids(
        diner, context={"weather": "sleet", "moon": "full"}
    ) == get_top_dish_ids(diner)


def test_only_what_many_chose_at_a_meal_time_is_called_popular_then(api, tmp_path):
    publish_dishes(api.app_context, MENU)
    rows = [(user, dish, rating, "dinner") for user, dish, rating, _ in generate_history()]
    rows += [(user, "soup-peas", 5, "lunch") for user in {row[0] for row in rows}]
    rows += [(f"few-{number}", "fish-kale", 5, "lunch") for number in range(4)]
    import_history(api.app_context, tmp_path, sorted(rows), header="user,dish,rating,meal time")
    run_training_job(api.app_context, FMConfig())

    def get_ids_with_reason(reason, meal_time):
        ask = {"limit": 99, "context": {"meal_time": meal_time}}
        dishes = api.create_diner().call("POST", "/recommendations", ask).ok["dishes"]
        return [dish["id"] for dish in dishes if reason in dish["reasons"]]

    assert get_ids_with_reason("Popular at lunch", "lunch") == ["soup-peas"]
    assert (
        get_ids_with_reason("Popular at lunch", "dinner")
        == get_ids_with_reason("Popular at breakfast", "breakfast")
        == []
    )
    assert "soup-peas" in get_ids_with_reason("Popular with other diners", "breakfast")


def test_the_crowd_never_outranks_a_restriction(town):
    diner = create_diner_liking(town, "fish", allergens=["fish"])
    assert get_dish_kinds(get_top_dish_ids(diner, 100)) == {"beans", "soup"}


def test_a_dish_newer_than_the_model_is_scored_from_its_traits(each_backend, tmp_path):
    populate_and_train(each_backend, tmp_path)
    publish_dishes(
        each_backend,
        [*MENU, build_dish_of_kind("fish", "fennel"), build_dish_of_kind("beans", "fennel")],
    )
    fresh = create_context(each_backend.documents, each_backend.files, "yum-me", 0)
    for kind, other in (("fish", "beans"), ("beans", "fish")):
        order = get_top_dish_ids(
            create_diner_liking(Api(fresh), kind), 100, context={"weather": "warm"}
        )
        assert order.index(f"{kind}-fennel") < 9 <= order.index(f"{other}-fennel")


def test_plain_orders_are_enough(api, tmp_path):
    publish_dishes(api.app_context, MENU)
    orders = [(user, dish) for user, dish, rating, _ in generate_history() if rating > 3]
    import_history(api.app_context, tmp_path, orders, header="customer,item")
    trials = run_training_job(api.app_context, FMConfig()).trials
    assert [name for name in trials if trials[name].passed] == ["choice"]
    order = get_top_dish_ids(create_diner_liking(api, "beans"), 100)
    assert get_dish_kinds(order[-5:]) == {"fish"}


def test_popularity_alone_is_worth_serving_and_a_diners_own_ratings_still_count(api, tmp_path):
    publish_dishes(api.app_context, load_sample_dishes())
    rng, ids = (
        random.Random(0),
        [dish.id for dish in load_sample_dishes() if "Soup" not in dish.tags],
    )
    fame = [1 / rank for rank in range(5, len(ids) + 5)]
    orders = [(user, dish) for user in range(400) for dish in rng.choices(ids, fame, k=6)]
    import_history(api.app_context, tmp_path, orders, header="customer,item")
    assert run_training_job(api.app_context, FMConfig()).trials["choice"].passed
    diner = api.create_diner()
    assert set(get_top_dish_ids(diner, 5, course="any")) < set(ids[:12])
    soups = [dish.id for dish in load_sample_dishes() if "Soup" in dish.tags]

    def sum_soup_ranks():
        order = get_top_dish_ids(diner, 500, course="any")
        return sum(map(order.index, soups[3:]))

    before = sum_soup_ranks()
    for soup in soups[:3]:
        diner.call("POST", "/feedback", {"dish": soup, "rating": 5}).ok  # noqa: B018
    assert sum_soup_ranks() < 0.8 * before


def test_quiz_answers_alone_teach_a_prior_that_a_diners_own_quiz_outweighs(api):
    publish_dishes(api.app_context, load_sample_dishes())
    spicy, soups = (
        {d.id for d in load_sample_dishes() if tag in d.tags} for tag in ("Spicy", "Soup")
    )
    rng = random.Random(0)
    for _ in range(40):
        api.create_diner().complete_quiz(
            lambda dish: rng.random() < (0.8 if dish["id"] in spicy else 0.1)
        )
    assert run_training_job(api.app_context, FMConfig()).trials["liking"].passed
    diner = api.create_diner()
    assert len(spicy.intersection(get_top_dish_ids(diner, 10))) >= 9
    found = []
    for _ in range(5):
        diner = api.create_diner()
        diner.complete_quiz(lambda dish: dish["id"] in soups)
        found.append(len(soups.intersection(get_top_dish_ids(diner, 10))))
    assert np.median(found) >= 6


def test_too_little_data_or_mere_noise_leaves_the_last_model_serving(local, tmp_path):
    assert run_training_job(local, FMConfig()).snapshot is None
    populate_and_train(local, tmp_path)
    before = read_model_pointer(local)
    for diner, _ in list(local.diners.iter_all()):
        erase_diner_data(local, diner)
    assert "too little data" in run_training_job(local, FMConfig()).trials["liking"].verdict

    rng = random.Random(0)
    moods = [rng.randint(1, 4) for _ in range(80)]
    noise = [
        (user, dish.id, mood + rng.randint(0, 1), rng.choice(("warm", "cold")))
        for user, mood in enumerate(moods)
        for dish in rng.sample(MENU, 10)
    ]
    import_history(local, tmp_path, noise)
    trained = run_training_job(local, FMConfig())
    assert all("no better than" in trial.verdict for trial in trained.trials.values())
    assert trained.snapshot is None
    assert read_model_pointer(local) == before


def test_a_crash_or_an_overlapping_run_leaves_a_whole_model_serving(local, tmp_path, monkeypatch):
    populate_and_train(local, tmp_path)
    before, others = read_model_pointer(local), []

    def run_out_of_room(name, source):
        raise OSError("No space left on device")

    with monkeypatch.context() as broken, pytest.raises(OSError, match="No space"):
        broken.setattr(local.files, "write_stream", run_out_of_room)
        run_training_job(local, FMConfig())
    assert read_model_pointer(local) == before

    def start_overlapping_run(items, total, doing):
        if doing == "Liking":
            others.append(run_training_job(local, FMConfig()).snapshot)
        return items

    with pytest.raises(ConflictError, match="Another job"):
        run_training_job(local, FMConfig(), start_overlapping_run)
    assert others[0].encode() in read_model_pointer(local)
    assert get_dish_kinds(
        get_top_dish_ids(create_diner_liking(Api(local), "fish"), context={"weather": "warm"})
    ) == {"fish"}


def test_an_erased_diner_leaves_no_trace_in_the_next_model(local, tmp_path):
    def train_and_read_model():
        prefix = f"crowd/snapshots/{run_training_job(local, FMConfig()).snapshot}/"
        return [local.files.read(name) for name in local.files.list_names(prefix)]

    populate_and_train(local, tmp_path)
    without = train_and_read_model()
    diner = create_diner_liking(Api(local), "soup")
    assert train_and_read_model() != without
    diner.call("DELETE").ok  # noqa: B018
    assert train_and_read_model() == without


def test_a_context_that_one_diner_has_is_not_in_the_model(local, tmp_path):
    publish_dishes(local, MENU)
    import_history(
        local,
        tmp_path,
        [*generate_history(), *(("hermit", dish.id, 5, "monsoon") for dish in MENU)],
    )
    run_training_job(local, FMConfig())
    assert [len(head.context_keys) for head in local.crowd.get().heads.values()] == [2, 0, 2]
