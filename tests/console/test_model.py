"""Tests for the console's comparison of the model with its baselines."""

import time
from datetime import datetime

from palate.services.diner_lifecycle import erase_diner_data
from palate_batch.ratings.load import load_ratings
from palate_batch.ratings.options import RatingsReadOptions
from palate_batch.ratings.table import read_ratings
from palate_batch.training.job import run_training_job
from palate_batch.training.predict import FMConfig
from tests.support.catalogs import publish_dishes
from tests.training.synthetic_ratings import MENU, generate_history, write_table


def test_the_report_follows_each_run(api, admin, tmp_path):
    app_context = api.app_context
    publish_dishes(app_context, MENU)
    assert admin("GET", "/model").ok == {"model": None, "refused": None}

    run_training_job(app_context, FMConfig())
    report = admin("GET", "/model").ok
    assert report["model"] is None
    assert "too little data" in report["refused"]["training"]["trials"]["liking"]["verdict"]

    table = read_ratings(
        write_table(tmp_path / "ratings.csv", generate_history()), RatingsReadOptions()
    )
    load_ratings(app_context, table)
    trained = run_training_job(app_context, FMConfig())
    report = admin("GET", "/model").ok
    model, training = report["model"], report["model"]["training"]
    assert (model["id"], report["refused"]) == (trained.snapshot, None)
    assert abs(datetime.fromisoformat(model["trained_at"]).timestamp() - time.time()) < 3600
    assert (training["diners"], training["answers"]) == (60, 600)
    errors = training["trials"]["liking"]["errors"]
    assert errors == trained.trials["liking"].errors
    assert errors["model"] < errors["each diner's usual answer"]

    for diner, _ in list(app_context.diners.iter_all()):
        erase_diner_data(app_context, diner)
    run_training_job(app_context, FMConfig())
    report = admin("GET", "/model").ok
    assert report["model"] == model
    assert report["refused"]["training"]["answers"] == 0
