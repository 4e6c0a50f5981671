"""Measure Recall@10 of the served scores, against popularity and implicit's ALS.

    python benchmarks/ranking.py RATINGS ITEMS [FOLD]

The fold's training ratings are imported and trained on as an operator's would be. Each stored diner
is then scored as a request scores them, before diversification, without their training dishes.
Recall is the mean over the users who have a held-out rating.
"""

import csv
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

from palate.bootstrap import create_local_context
from palate.catalog.dish_table import compute_dish_key
from palate.models.dish import Dish
from palate.services.dish_lookup import get_dishes
from palate.services.taste import build_taste_profile
from palate_batch.catalog.jobs import CatalogImportSettings, import_catalog
from palate_batch.evaluation.folds import CrossValidator
from palate_batch.importers import DishEntry
from palate_batch.ratings.load import load_ratings
from palate_batch.ratings.options import RatingsReadOptions
from palate_batch.ratings.table import read_ratings
from palate_batch.training.job import run_training_job
from palate_batch.training.predict import FMConfig


def compute_served_scores(table, held, items, directory):
    app_context = create_local_context(Path(directory))
    with items.open(encoding="utf-8") as file:
        dishes = [
            Dish(id=row["item"], title=row["name"] or "Untitled", cuisine=row["cuisine"],
                 ingredients=tuple(filter(None, row["ingredients"].split("|"))))
            for row in csv.DictReader(file)
        ]  # fmt: skip
    import_catalog(
        app_context.files, [DishEntry(d, d.id) for d in dishes], CatalogImportSettings(source="")
    )
    load_ratings(app_context, table.filter_rows(~held))
    run_training_job(app_context, FMConfig())
    catalog = get_dishes(app_context)
    rows, _ = catalog.find_rows(list(map(compute_dish_key, table.dish_ids)))
    tastes = {
        diner.account.user_id: build_taste_profile(app_context, diner, {})
        for diner, _ in app_context.diners.iter_all()
    }
    default_taste = replace(next(iter(tastes.values())), events=())
    return np.stack(
        [tastes.get(user, default_taste).score_dishes(catalog, rows) for user in table.user_ids]
    )


def compute_als_scores(had):
    from implicit.als import AlternatingLeastSquares

    model = AlternatingLeastSquares(factors=128, regularization=100, alpha=10, random_state=0)
    model.compute_means(sparse.csr_matrix(had, dtype=np.float32), show_progress=False)
    return model.user_factors @ model.item_factors.T


def compute_recall(scores, had, relevant):
    top = np.argpartition(-np.where(had, -np.inf, scores), 10, axis=1)[:, :10]
    asked = relevant.any(axis=1)
    return np.mean(
        np.take_along_axis(relevant, top, axis=1).sum(axis=1)[asked] / relevant[asked].sum(axis=1)
    )


def split_ratings(path, fold):
    """Return the table, the held-out mask, and the training and held-out user-dish matrices."""
    table = read_ratings(path, RatingsReadOptions())
    (held,) = CrossValidator.from_table(
        table, np.ones(len(table.ratings), bool), fold, 0
    ).held_out.values()
    return (
        table,
        held,
        *(table.ratings.select(p).to_user_dish_matrix().toarray() for p in (~held, held)),
    )


if __name__ == "__main__":
    table, held, had, relevant = split_ratings(
        Path(sys.argv[1]), int(sys.argv[3]) if sys.argv[3:] else 0
    )
    with TemporaryDirectory() as directory:
        ours = compute_served_scores(table, held, Path(sys.argv[2]), directory)
    for name, scores in (
        ("Palate", ours),
        ("ALS", compute_als_scores(had)),
        ("popularity", had.sum(0)),
    ):
        print(f"{name:11} {compute_recall(scores, had, relevant):.4f}")
